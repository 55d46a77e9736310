package gen

// Accesses to the fields of one record, which lies elsewhere at each site.

import "wasm-outline/ir"

// A record is reached through a local of a motif.
type record struct {
	base     uint32
	accesses []int // indices in the motif's code
}

// accessFields adds a record to a motif, and reads and writes some of its fields.
func (g *generator) accessFields(m *motif) {
	r := record{base: g.newLocal(ir.I32)}
	access := func(op ir.Opcode) {
		r.accesses = append(r.accesses, len(g.code.Instrs))
		g.emit(ir.NewMem(op, ir.MemArg{Offset: g.offset()}))
	}
	for range g.between(2, 5) {
		g.get(r.base)
		if g.oneIn(2) {
			g.get(r.base)
			access(ir.OpI64Load)
			access(pick(g, ir.OpI64Store, ir.OpI64Store8))
		} else {
			access(pick(g, ir.OpI32Load, ir.OpI32Load8U))
			g.note(ir.I32)
		}
	}
	m.record = &r
}

// placeRecord points a site's base to the record, and returns by how much the site's offsets exceed the motif's.
func (g *generator) placeRecord(base uint32) (shift uint64) {
	if g.oneIn(wildRecordOneIn) {
		g.i32(-8) // with an offset, it traps where an addition would wrap
	} else {
		g.masked(ir.I32, addressMask, 0)
	}
	g.set(base)
	return g.offset()
}

const wildRecordOneIn = 30
