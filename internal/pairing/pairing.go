// Package pairing finds which function of an outlined module is which of its
// input, and which are helpers, from the two modules alone.
//
// A function's marks are its calls and the instructions that may trap or throw.
// They are those of its partner, once the partner's helpers are expanded in place.
package pairing

import "slices"

// In Pairing.Forth and Pairing.Back, where there is no partner.
const (
	Unpaired = ^uint32(0)
	Helper   = Unpaired - 1
)

// A Pairing relates the functions of an input A to those of an output B.
type Pairing struct {
	A, B        *Side
	Forth, Back []uint32 // the partner of each function of A, and of B
}

// New returns a pairing without pairs.
func New(a, b *Side) *Pairing {
	none := []uint32{Unpaired}
	return &Pairing{a, b, slices.Repeat(none, len(a.Funcs)), slices.Repeat(none, len(b.Funcs))}
}

// Clone returns a copy with pairs of its own.
func (p *Pairing) Clone() *Pairing {
	return &Pairing{p.A, p.B, slices.Clone(p.Forth), slices.Clone(p.Back)}
}

// SameType reports whether f of A and g of B have one type.
func (p *Pairing) SameType(f, g uint32) bool { return p.A.Funcs[f].Type == p.B.Funcs[g].Type }

// Offer pairs f and g, unless either has a partner.
func (p *Pairing) Offer(f, g uint32) {
	if p.Forth[f] == Unpaired && p.Back[g] == Unpaired {
		p.join(f, g)
	}
}

// join pairs f and g; f may be Helper.
func (p *Pairing) join(f, g uint32) {
	p.Back[g] = f
	if f != Helper {
		p.Forth[f] = g
	}
}

func (p *Pairing) part(f, g uint32) {
	p.Back[g] = Unpaired
	if f != Helper {
		p.Forth[f] = Unpaired
	}
}

// OfferStart pairs the start functions. That of B may instead be one that unpacks
// data, and whose last call is to the old one.
func (p *Pairing) OfferStart() {
	if p.B.Start == nil || p.Back[*p.B.Start] != Unpaired {
		return
	}
	g := *p.B.Start
	if p.A.Start == nil {
		p.join(Helper, g)
		return
	}
	f, m := *p.A.Start, newMatcher(p)
	if p.Forth[f] == Unpaired && m.fitsAsPair(f, g) {
		p.join(f, g)
		return
	}
	for _, k := range slices.Backward(p.B.marks[g]) {
		callee, ok := k.function()
		bothFree := ok && p.Forth[f] == Unpaired && p.Back[callee] == Unpaired
		if ok && p.Forth[f] == callee || bothFree && m.fitsAsPair(f, callee) {
			p.join(f, callee)
			p.join(Helper, g)
			return
		}
	}
	p.Offer(f, g)
}

// ByIndex returns the pairing of equal indices and how many of its pairs do not
// match, or nil where the types or p's own pairs rule it out.
func (p *Pairing) ByIndex() (_ *Pairing, failures int) {
	if len(p.Back) < len(p.Forth) {
		return nil, 0
	}
	same := New(p.A, p.B)
	for g := range uint32(len(p.Back)) {
		switch {
		case int(g) >= len(p.Forth):
			same.join(Helper, g)
		case p.SameType(g, g):
			same.join(g, g)
		default:
			return nil, 0
		}
	}
	if !same.Includes(p) {
		return nil, 0
	}
	m := newMatcher(same)
	for f := range uint32(len(p.Forth)) {
		if w := m.begin(f, f); m.advance(&w) != matched {
			failures++
		}
	}
	return same, failures
}

// Includes reports whether p has all the pairs that other has.
func (p *Pairing) Includes(other *Pairing) bool {
	for g, f := range other.Back {
		if f != Unpaired && f != Helper && p.Back[g] != f {
			return false
		}
	}
	return true
}
