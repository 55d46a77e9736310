package cost

// Charges: the part of a raw saving that is no real gain.
//
// A compressor stores a copy of some code as one match, whatever its length, so what a
// site saves after compression hardly grows with the repeat. It pays for the call, and
// for each operand, which is a literal. A helper's code and header are literals too. And
// where some copies stay, as hot ones do, the compressor has to store the code twice.

import (
	"math/bits"

	"wasm-outline/ir"
)

// Charges come off the bytes that a change saves.
type Charges struct {
	PerSite, PerOperand Score
	// These are in bytes.
	PerHelper, Global int
	// These are percentages of a helper's code: once, and for each copy that stays beside one that goes.
	BodyPercent, LeftoverPercent int
}

// Site returns the charge on a site that hands over so many values.
func (c *Charges) Site(operands int) Score { return c.PerSite + c.PerOperand*Score(operands) }

// Helper returns the charge on a helper with so many bytes of code.
func (c *Charges) Helper(bytes int) Score { return Bytes(c.PerHelper) + Bytes(bytes*c.BodyPercent)/100 }

// Leftovers returns the charge for leaving some copies of a helper's code in place.
func (c *Charges) Leftovers(bytes, copies int) Score {
	return Bytes(bytes*copies*c.LeftoverPercent) / 100
}

// downloadCharges take a site that costs a little after compression, if it saves many raw bytes.
func downloadCharges() Charges {
	return Charges{PerSite: 4, PerOperand: 11, PerHelper: 8, Global: 12, BodyPercent: 1, LeftoverPercent: 36}
}

// objectiveCharges take only what pays after compression.
func objectiveCharges(by Metric, codeBytes int) Charges {
	c := downloadCharges()
	// In a small module the compressor has fewer matches to lose.
	mostPerHelper := c.PerHelper + codeBytes/200
	c.PerHelper, c.BodyPercent, c.Global = min(100, mostPerHelper), 20, 50
	if by == Brotli { // it finds more matches than gzip, so less pays
		c.PerHelper, c.BodyPercent = min(200, mostPerHelper), 50
	}
	return c
}

// bonuses are negative charges, under which every change pays and the longest repeat pays best.
func bonuses() Charges {
	return Charges{PerSite: -Bytes(256), PerHelper: -1000, Global: -1000, BodyPercent: -10_000_000}
}

// codePerCharge is the bytes of code for which each helper is charged one more byte. An engine
// takes a fixed time to compile a helper, and prices are relative to the module's size.
const codePerCharge = 150_000

func (g *Goal) charges(codeBytes int) (c Charges) {
	switch {
	case g.Exhaustive:
		return bonuses()
	case g.Retreat == SaveRawBytes:
		return downloadCharges()
	case g.ForDownload():
		c = downloadCharges()
	}
	if !g.Smallest {
		c.PerHelper += codeBytes / codePerCharge
	}
	if g.Objective != Raw {
		least := c.PerHelper
		c = objectiveCharges(g.Objective, codeBytes)
		c.PerHelper = max(c.PerHelper, least)
	}
	c.PerHelper = max(c.PerHelper, HelperRAM*g.RAMPercent/100)
	c.Global = max(c.Global, GlobalRAM*g.RAMPercent/100)
	if g.HelperCharge != nil {
		c.PerHelper = min(*g.HelperCharge, ir.MaxModuleBytes)
	}
	switch g.Retreat {
	case FewerRepeats:
		return raised(c)
	case LongestRepeats:
		return raised(raised(c))
	}
	return c
}

// raised returns the charges for code on which c was too low.
func raised(c Charges) Charges {
	c.PerSite, c.BodyPercent = 2*c.PerSite, 2*c.BodyPercent
	c.PerHelper, c.LeftoverPercent = 4*c.PerHelper, 4*c.LeftoverPercent
	c.Global *= 16
	return c
}

// LogScale is the number of Log2's units in a doubling.
const LogScale = 64

// Log2 is exact at powers of two and linear between them, and the same on any machine.
func Log2(n int) int {
	n = max(n, 1)
	whole := bits.Len(uint(n)) - 1
	return whole*LogScale + (n-1<<whole)*LogScale>>whole
}
