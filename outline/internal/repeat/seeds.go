package repeat

// From the suffix tree to the nodes at which the search starts.

import (
	"context"
	"math"
	"slices"

	"wasm-outline/internal/parallel"
	"wasm-outline/ir"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/suffixtree"
)

// A seed is a node of the suffix tree at which a search starts.
type seed struct {
	sites []int32
	// single says that only repeats of one symbol are wanted: the longer ones
	// have seeds of their own, which spreads the work better.
	single bool
}

type seeder struct {
	code    *Index
	terms   *Terms
	takeAll bool // even where no site could pay
}

// seeds returns the nodes for each pair of symbols, and for each single symbol
// that could pay. It uses up the code's text.
func (s *seeder) seeds(ctx context.Context, tree *suffixtree.Tree) ([]seed, error) {
	if err := s.prune(ctx, tree); err != nil {
		return nil, err
	}
	places, minSites := s.code.Code.Places, s.terms.Model.MinSites
	s.code.Code.Text, s.code.Code.Places = nil, nil

	count := 0
	for _, place := range places {
		if place >= 0 {
			count++
		}
	}
	var seeds []seed
	sites := make([]int32, 0, count)
	add := func(node suffixtree.Node) {
		first := len(sites)
		for _, position := range node.Occurrences() {
			if place := places[position]; place >= 0 {
				sites = append(sites, place)
			}
		}
		if len(sites)-first >= minSites {
			seeds = append(seeds, seed{sites: sites[first:]})
		}
	}
	for top := range tree.Root().Children() {
		first := len(sites)
		if top.Depth() > 1 || top.IsLeaf() {
			add(top)
		} else {
			for child := range top.Children() {
				add(child)
			}
		}
		if all := sites[first:]; len(all) >= minSites && s.mayPayAlone(all[0]) {
			seeds = append(seeds, seed{sites: slices.Clone(all), single: true})
		}
	}
	return seeds, nil
}

// prune crosses out, in the code's Places, those at which no site can begin. It
// works in the order of the text, which is that of memory.
func (s *seeder) prune(ctx context.Context, tree *suffixtree.Tree) error {
	code := s.code.Code
	suffixes, lcp, places := tree.Suffixes(), tree.LCP(), code.Places
	longest := code.Text // becomes the length of the longest repeat at each position, then 0 where that is no use
	err := inChunks(ctx, len(places), func(from, to int) {
		for i := from; i < to; i++ {
			longest[suffixes[i]] = uint32(max(lcp[i], lcp[min(i+1, len(lcp)-1)]))
		}
	})
	if err != nil {
		return err
	}
	s.code.promise = make([]promise, s.code.Len())
	err = inChunks(ctx, len(places), func(from, to int) { s.weigh(longest, from, to) })
	s.code.sizes = nil
	for i, n := range longest {
		if n == 0 {
			places[i] = -1
		}
	}
	return err
}

func inChunks(ctx context.Context, n int, work func(from, to int)) error {
	const chunk = 1 << 16
	return parallel.Each(ctx, (n+chunk-1)/chunk, func(i int) { work(i*chunk, min(i*chunk+chunk, n)) })
}

// A promise is a bound on the Score of any site that begins at some place, before it pays for operands.
type promise uint16

const boundless promise = math.MaxUint16

// weigh gives some positions of the text their promise, from the length of the longest
// repeat at each. It sets that length to 0 where no site can begin.
func (s *seeder) weigh(longest []uint32, from, to int) {
	x, model, places := s.code, s.terms.Model, s.code.Code.Places
	call, _ := s.terms.Indices.Call(x.Len())
	fixed := cost.Bytes(call) + model.Charges.Site(0)
	someUnanalysed := !x.Unanalysed.Empty()
	// The longest repeat ends no earlier than the one before it, so its bytes are a sliding sum.
	end, bytes := from, 0
	for i := from; i < to; i++ {
		place, n := places[i], int(longest[i])
		for end = max(end, i); end < i+n; end++ {
			bytes += x.mostBytes(places[end])
		}
		most := cost.Bytes(bytes)*cost.Score(100-s.terms.Round.SavedLater)/100 - fixed
		if end > i {
			bytes -= x.mostBytes(place)
		}
		if place >= 0 && x.prices != nil {
			most -= x.leastPrice(place, model.CallCost)
		}
		switch {
		case place < 0 || someUnanalysed && x.Unanalysed.Contains(x.Locate(place).Func):
			longest[i] = 0
		case x.isOld(place) && !x.advice.BeganSite(x.spans[place]):
			longest[i] = 0
		case s.takeAll:
			longest[i], x.promise[place] = 1, boundless
		case n == 0 || most <= 0 || s.startsInVain(place, places[i+n-1]):
			longest[i] = 0
		default:
			x.promise[place] = promise(min(most, cost.Score(boundless)))
		}
	}
}

// mostBytes bounds the bytes of the symbol at a place, as far as they matter to a promise.
func (x *Index) mostBytes(place int32) int {
	if size := x.sizes[place]; size < math.MaxUint8 {
		return int(size)
	}
	return int(boundless)
}

// startsInVain reports whether a repeat from one place to the symbol at another begins by
// reading a local that does not come again. The one that starts after the read does as well.
func (s *seeder) startsInVain(first, last int32) bool {
	x := s.code
	if x.isConstant(first) || x.kindAt(first).Op != ir.OpLocalGet {
		return false
	}
	if x.kindAt(last).Op.Opens() {
		last += int32(x.reach[last])
	}
	next := int32(x.reach[first])
	return next == 0 || first+next > last
}

// mayPayAlone reports whether the symbol at a place can be longer than a call.
func (s *seeder) mayPayAlone(place int32) bool {
	k, model := s.code.kindAt(place), s.terms.Model
	call, _ := s.terms.Indices.Call(s.code.Len())
	return k.Op.Opens() || cost.Bytes(int(k.Size)-call) > model.Charges.Site(0)
}
