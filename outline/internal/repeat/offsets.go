package repeat

// Memory offsets that differ between sites by a common amount.
//
//	local.get $p  i64.load offset=8   ...  local.get $p  i32.load offset=16
//	local.get $q  i64.load offset=40  ...  local.get $q  i32.load offset=48
//
// The local that gives the address is the base. Each site passes a displacement, here 0
// and 32, and the helper adds it to the base once. An offset traps where a sum would wrap, so
// the sum saturates: the highest address is out of bounds for an access that ends past it.

import (
	"math"
	"slices"

	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/outline/internal/cost"
)

const (
	// displaceBytes is a helper's code for one base: two reads, a call to the adder and a write.
	displaceBytes = 3*cost.AccessBytes + 3
	// adderCost is the time that the adder's code takes, in plain instructions.
	adderCost = 3
	// AdderBytes is the size of the function that adds a displacement to a base.
	AdderBytes = cost.EmptyFuncBytes + 15
)

// displacementCost returns the time that one displacement takes.
func (p *Planner) displacementCost() int { return p.terms.Model.CallCost + adderCost }

// AdderType returns the type of that function.
func AdderType() (params, results []ir.ValType) {
	return []ir.ValType{ir.I32, ir.I32}, []ir.ValType{ir.I32}
}

// A baseFinder follows which instruction left each value on the stack.
type baseFinder struct{ producers []int32 }

// step takes the instruction at an index. For an access that may be displaced it returns the
// distance back to the read of its base, and otherwise 0.
func (b *baseFinder) step(x *Index, instrs []ir.Instr, start, at int32) (distance uint32) {
	k, in := x.kindAt(start+at), instrs[at]
	below := len(b.producers) - len(k.In)
	fixed := k.Op != in.Op && !in.Op.IsNumberConst() // so that its kind says nothing of the stack
	if below < 0 || fixed || in.Op.Has(ir.EffectStructure|ir.EffectBranch|ir.EffectEnds) {
		b.producers, below = b.producers[:0], 0
	} else if k.AnyOffset && instrs[b.producers[below]].Op == ir.OpLocalGet && in.Imm+uint64(in.Op.Info().Width) > 1 {
		distance = uint32(at - b.producers[below])
	}
	b.producers = b.producers[:below]
	if !in.Op.Opens() {
		for range k.Out {
			b.producers = append(b.producers, at)
		}
	}
	return distance
}

func (x *Index) offset(place int32) uint32 { return uint32(x.reach[place]) }

// offsetBytes returns what an access takes beyond the size of its kind.
func (x *Index) offsetBytes(place int32) int { return binary.UintSize(x.offset(place)) - 1 }

func (x *Index) sameOffset(sites []int32, at int32) bool {
	first := x.offset(sites[0] + at)
	return !slices.ContainsFunc(sites[1:], func(s int32) bool { return x.offset(s+at) != first })
}

// base returns the slot of the base of a site's access at an offset, or -1 if it has
// none that the window can displace.
func (t *tracer) base(w *window, site, at int32) int8 {
	distance := int32(t.code.back[site+at])
	if distance == 0 || distance > at {
		return -1
	}
	if slot := t.steps[at-distance].slot; slot >= 0 && !w.written.has(int(slot)) {
		return slot
	}
	return -1
}

// access takes the window's last instruction, whose offsets may differ between the sites.
func (t *tracer) access(w *window, site int32, differs bool) Reason {
	at := w.length - 1
	base := t.base(w, site, at)
	if base < 0 || !differs && !w.displaced.has(int(base)) {
		w.bytes += int32(t.code.offsetBytes(site + at))
		return Accepted
	}
	if !w.displaced.has(int(base)) {
		w.displaced |= 1 << base
		t.slot[base].anchor = at
	}
	t.displaced = append(t.displaced[:w.numDisplaced], displacedAccess{at, base})
	w.numDisplaced++
	if w.operands() > cost.MaxParams {
		return TooManyLocals
	}
	return Accepted
}

type displacedAccess struct {
	at   int32
	base int8
}

// sameOffsets is sameShape for an access. Where its base is displaced, the key is how far the
// offset lies from that of the base's first displaced access.
func (f *finder) sameOffsets(sites []int32, w *window) bool {
	const relative = 1 << 32
	keys := slices.Grow(f.split.keys[:0], len(sites))[:len(sites)]
	x, trace, differences := f.code, &f.planner.trace, uint64(0)
	for i, s := range sites {
		offset := x.offset(s + w.length)
		keys[i] = uint64(offset)
		if w.displaced != 0 {
			if base := trace.base(w, s, w.length); base >= 0 && w.displaced.has(int(base)) {
				keys[i] = relative | uint64(offset-x.offset(s+trace.slot[base].anchor))
			}
		}
		differences |= keys[i] ^ keys[0]
	}
	f.split.keys = keys
	return differences == 0
}

// splitByOffset goes on with the sites of each key, and with all those that could begin to displace a base here.
func (f *finder) splitByOffset(sites []int32, w *window, forked forks) {
	split, trace := &f.split, &f.planner.trace
	together := f.spareRoom(len(sites))
	if w.length > 0 && forked.n < maxForks {
		operands := f.planner.costOfOperands(w.arguments()+1, w.displaced.count()+1)
		for _, s := range sites {
			base := trace.base(w, s, w.length)
			if base >= 0 && !w.displaced.has(int(base)) && f.code.promised(s, operands) > 0 {
				together = append(together, s)
			}
		}
	}
	mark := len(split.classes)
	split.classify()
	split.permute(mark, sites)
	if len(together) > 1 {
		f.fork(together, w, forked)
	}
	for i := mark; i < len(split.classes); i++ {
		size := split.classes[i].size
		f.descend(sites[:size], w, forked, false)
		sites = sites[size:]
	}
	split.classes = split.classes[:mark]
}

// findLowest finds, for each displaced base, the site with the lowest offsets. The helper takes
// those, and it returns their bytes beyond one each.
func (p *Planner) findLowest(w *window, sites []int32) (bytes int) {
	for rest := w.displaced; rest != 0; rest &= rest - 1 {
		base, least := rest.first(), uint32(math.MaxUint32)
		for _, s := range sites {
			if offset := p.code.offset(s + p.trace.slot[base].anchor); offset <= least {
				p.lowest[base], least = s, offset
			}
		}
	}
	for _, a := range p.trace.displaced[:w.numDisplaced] {
		bytes += p.code.offsetBytes(p.lowest[a.base] + a.at)
	}
	return bytes
}

// displacementBytes returns what a site's offsets take beyond one byte each, less what its displacements do.
func (p *Planner) displacementBytes(w *window, site int32) (bytes int) {
	for _, a := range p.trace.displaced[:w.numDisplaced] {
		bytes += p.code.offsetBytes(site + a.at)
	}
	for rest := w.displaced; rest != 0; rest &= rest - 1 {
		anchor := p.trace.slot[rest.first()].anchor
		by := p.code.offset(site+anchor) - p.code.offset(p.lowest[rest.first()]+anchor)
		bytes -= cost.Constant{Op: ir.OpI32Const, Bits: uint64(by)}.Bytes() - cost.AccessBytes
	}
	return bytes
}

// A Displacement is a parameter that the helper adds to a base, and that then holds the sum.
type Displacement struct {
	Base, Local uint32
	// A site passes the offset of its access at Anchor, less Lowest.
	Anchor int32
	Lowest uint32
}

// displace adds the displacements to a design, as the parameters from first on.
func (p *Planner) displace(d *Design, w *window, locals *[maxSlots]Role, first int) {
	if w.displaced == 0 {
		return
	}
	for rest := w.displaced; rest != 0; rest &= rest - 1 {
		base := rest.first()
		anchor := p.trace.slot[base].anchor
		d.Displacements = append(d.Displacements, Displacement{
			Base: uint32(locals[base]), Local: uint32(first + len(d.Displacements)),
			Anchor: anchor, Lowest: p.code.offset(p.lowest[base] + anchor),
		})
		d.Params = append(d.Params, ir.I32)
	}
	for _, a := range p.trace.displaced[:w.numDisplaced] {
		place := p.lowest[a.base] + a.at
		d.Roles[a.at] = Displaced
		d.Roles[a.at-int32(p.code.back[place])] = Role(first + (w.displaced & (1<<a.base - 1)).count())
		d.Offsets = append(d.Offsets, p.code.offset(place))
	}
}
