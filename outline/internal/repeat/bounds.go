package repeat

// Bounds that end a search early, from the promise of each site (seeds.go).

import "wasm-outline/outline/internal/cost"

// mayPay reports whether any repeat that extends w could pay, at any of some sites.
// The helper's own code uses up what the best of them gains.
func (p *Planner) mayPay(w *window, sites []int32) bool {
	operands := p.costOfOperands(w.arguments(), w.displaced.count())
	helperBytes := cost.EmptyFuncBytes + cost.AccessBytes*w.operands() + displaceBytes*w.displaced.count()
	need := cost.Bytes(helperBytes) + p.helperCharge()
	var sum, best cost.Score
	for _, s := range sites {
		gain := max(p.code.promised(s, operands), 0)
		sum, best = sum+gain, max(best, gain)
		if sum-best > need || p.code.promise[s] == boundless {
			return true
		}
	}
	return false
}

// An operandCost is what a site pays for its arguments: bytes, and plain instructions at run time.
type operandCost struct {
	bytes        cost.Score
	instructions int
}

func (p *Planner) costOfOperands(arguments, displacements int) operandCost {
	return operandCost{cost.Bytes(cost.AccessBytes * arguments), arguments + displacements*p.displacementCost()}
}

// promised returns the most that a site can be worth, after its operands.
func (x *Index) promised(site int32, operands operandCost) cost.Score {
	most := cost.Score(x.promise[site])
	switch {
	case x.promise[site] == boundless:
		return most
	case x.prices != nil:
		most -= x.leastPrice(site, operands.instructions)
	}
	return most - operands.bytes
}

// fewestBytes returns a length below which no window that extends w pays at so many sites.
func (p *Planner) fewestBytes(w *window, sites int) int32 {
	call, _ := p.terms.Indices.Call(sites)
	perSite := cost.Bytes(call+cost.AccessBytes*w.arguments()) + p.terms.Model.Charges.Site(0)
	need := cost.Score(sites)*perSite + p.helperCharge()
	return int32(need * 100 / cost.Bytes(max(sites-1, 1)*(100-p.terms.Round.SavedLater)))
}

// helperCharge is the least that a helper costs beyond its code.
func (p *Planner) helperCharge() cost.Score {
	return cost.Bytes(p.terms.Round.HelperCharge + p.terms.Model.Charges.PerHelper + p.terms.NameBytes)
}
