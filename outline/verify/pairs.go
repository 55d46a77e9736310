package verify

// Which function of the second module is which of the first.
//
// Imports, exports, the start function and stored functions are paired by their
// places. The rest are paired by a given map, or by their indices, or by their
// callers. A wrong pair would show a difference that is none, so there is no guessing.

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/hashicorp/go-set/v3"

	"wasm-outline/internal/pairing"
	"wasm-outline/ir"
)

const (
	unpaired = pairing.Unpaired
	isHelper = pairing.Helper
)

// Damage makes a few pairs mismatch, and at most one in so many. More mean that
// some other tool was at work.
const (
	fewMismatches = 2
	mismatchOneIn = 16
)

type (
	funcPair = [2]uint32
	place    = pairing.Place
)

// A modulePair is two modules, with what corresponds in them.
type modulePair struct {
	*pairing.Pairing
	a, b     *module
	outlined bool // b extends a
	places   []place
	// visible are the pairs that the host can get hold of. An optimiser that
	// merges functions leaves one function in several of them.
	visible    []funcPair
	visibleSet *set.Set[funcPair]
}

func pair(a, b *module, given []uint32) (*modulePair, error) {
	p := &modulePair{Pairing: pairing.New(a.Side, b.Side), a: a, b: b, outlined: b.extends(a)}
	p.places, p.visible, _ = p.Anchor()
	p.visibleSet = set.New[funcPair](len(p.visible))
	p.visible = slices.DeleteFunc(p.visible, func(pair funcPair) bool { return !p.visibleSet.Insert(pair) })
	switch {
	case given != nil:
		return p, p.adopt(given)
	case p.outlined:
		p.OfferStart()
		p.search()
	case a.Start != nil && b.Start != nil:
		p.Offer(*a.Start, *b.Start)
	}
	return p, nil
}

// search pairs functions by index or by inference, whichever explains more.
func (p *modulePair) search() {
	byIndex, indexFailures := p.ByIndex()
	if byIndex != nil && p.bodyMoved() {
		byIndex = nil
	}
	if byIndex != nil && indexFailures == 0 {
		p.Pairing = byIndex
		return
	}
	inferred := p.Clone()
	switch pairs, failed := inferred.Infer(nil); {
	case byIndex != nil && (indexFailures <= len(failed) || len(failed) > 0 && byIndex.Includes(inferred)):
		p.Pairing = byIndex
	case len(failed) > fewMismatches+pairs/mismatchOneIn:
		p.outlined = false
	default:
		p.Pairing = inferred
	}
}

// bodyMoved reports whether a function that differs at its index is found unchanged at another.
func (p *modulePair) bodyMoved() bool {
	changed := set.New[string](0)
	differs := func(f uint32) bool { return !bytes.Equal(p.a.body(f), p.b.body(f)) }
	for f := range uint32(len(p.Forth)) {
		if differs(f) && p.Forth[f] == unpaired {
			changed.Insert(string(p.a.body(f)))
		}
	}
	for g := range uint32(len(p.Forth)) {
		if differs(g) && changed.Contains(string(p.b.body(g))) {
			return true
		}
	}
	return false
}

// adopt replaces the pairs by a whole map.
func (p *modulePair) adopt(funcs []uint32) error {
	p.Forth = funcs
	p.Back = slices.Repeat([]uint32{isHelper}, len(p.b.Funcs))
	for f, g := range funcs {
		if uint64(g) >= uint64(len(p.Back)) || p.Back[g] != isHelper || !p.outlined || !p.SameType(uint32(f), g) {
			return fmt.Errorf("%w: function %d of %s cannot be function %d of %s", ErrFuncs, f, p.a.name, g, p.b.name)
		}
		p.Back[g] = uint32(f)
	}
	for _, s := range p.places {
		if f, g := s.Index[0], s.Index[1]; s.Kind == ir.ExternFunc && s.Exported && funcs[f] != g {
			return fmt.Errorf("%w: the export %q is function %d of %s, not %d", ErrFuncs, s.Name, g, p.b.name, funcs[f])
		}
	}
	return nil
}
