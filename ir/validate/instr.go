package validate

// The instructions that the opcode table types, and those on variables,
// memories and tables.

import (
	"math"
	"slices"

	"wasm-outline/ir"
)

func (c *Checker) instr(code *ir.Code, in ir.Instr) {
	switch info := in.Op.Info(); {
	case in.Op.IsLocal():
		c.local(in)
	case info.Fixed:
		c.fixed(code, in, info)
	case info.Effects&ir.EffectStructure != 0:
		c.structure(code, in)
	case info.Effects&ir.EffectCall != 0:
		c.call(in)
	case info.Effects&(ir.EffectBranch|ir.EffectEnds) != 0:
		c.branch(code, in)
	case info.Features&ir.FeatureGC != 0:
		c.gc(in)
	default:
		c.other(code, in)
	}
}

func (c *Checker) local(in ir.Instr) {
	index := in.Index()
	if !c.known("local", index, len(c.locals)) {
		return
	}
	t := c.locals[index]
	if !t.Defaultable() && int(index) >= c.params {
		c.written = append(c.written, make([]bool, max(0, len(c.locals)-len(c.written)))...)
		switch {
		case c.written[index]:
		case in.Op == ir.OpLocalGet:
			c.fail("uninitialized local %d", index)
		default:
			c.written[index] = true
			c.writes = append(c.writes, index)
		}
	}
	if in.Op != ir.OpLocalGet {
		c.pop(t)
	}
	if in.Op != ir.OpLocalSet {
		c.push(t)
	}
}

func (c *Checker) fixed(code *ir.Code, in ir.Instr, info *ir.OpInfo) {
	var addr ir.ValType
	switch info.Imm {
	case ir.ImmMemory:
		addr = c.addr(in.Index())
	case ir.ImmMem, ir.ImmMemLane:
		a := in.MemArg()
		addr = c.addr(a.Memory)
		switch align := uint32(1) << a.Align; {
		case align > uint32(info.Width):
			c.fail("alignment must not be larger than natural")
		case align < uint32(info.Width) && info.Features&ir.FeatureThreads != 0:
			c.fail("atomic alignment must be natural")
		case addr == ir.I32 && a.Offset > math.MaxUint32:
			c.fail("offset out of range")
		case a.Lane*uint32(info.Width) >= 16:
			c.fail("invalid lane index")
		}
	case ir.ImmLane:
		if in.Imm*uint64(info.Width) >= 16 {
			c.fail("invalid lane index")
		}
	case ir.ImmShuffle:
		if lanes := code.V128(in); slices.Max(lanes[:]) >= 32 {
			c.fail("invalid lane index")
		}
	}
	for _, t := range slices.Backward(info.In) {
		if t == ir.Addr {
			t = addr
		}
		c.pop(t)
	}
	for _, t := range info.Out {
		if t == ir.Addr {
			t = addr
		}
		c.push(t)
	}
}

func (c *Checker) other(code *ir.Code, in ir.Instr) {
	switch index := in.Index(); in.Op {
	case ir.OpDrop:
		c.popAny()
	case ir.OpSelect:
		c.pop(ir.I32)
		a, b := c.popAny(), c.popAny()
		if a.IsRef() || b.IsRef() || a != b && a != unknown && b != unknown {
			c.fail("type mismatch: select between %s and %s", b, a)
		}
		c.push(max(a, b))
	case ir.OpSelectTyped:
		if types := code.Wide(in); len(types) != 1 {
			c.fail("invalid result arity")
		} else if t := ir.ValType(types[0]); c.valType(t) {
			c.popAll(t, t, ir.I32)
			c.push(t)
		}
	case ir.OpGlobalGet:
		c.push(entry(c, "global", c.m.Globals, index).Type)
	case ir.OpGlobalSet:
		g := entry(c, "global", c.m.Globals, index)
		if !g.Mutable {
			c.fail("immutable global %d", index)
		}
		c.pop(g.Type)
	case ir.OpRefNull:
		if t := ir.RefTo(index, true); c.valType(t) {
			c.push(t)
		}
	case ir.OpRefIsNull:
		c.popRef()
		c.push(ir.I32)
	case ir.OpRefAsNonNull:
		c.push(ir.Ref(c.popRef().Heap(), false))
	case ir.OpRefFunc:
		if !c.known("function", index, len(c.m.Funcs)) {
			return
		}
		if int(index) >= len(c.env.declared) || !c.env.declared[index] {
			c.fail("undeclared function reference %d", index)
		}
		c.push(ir.RefTo(c.m.Funcs[index].Type, false))
	case ir.OpMemoryInit:
		c.popAll(c.addr(in.Index2()), ir.I32, ir.I32)
		c.known("data segment", index, len(c.m.Datas))
	case ir.OpDataDrop:
		c.known("data segment", index, len(c.m.Datas))
	case ir.OpMemoryCopy:
		c.popCopy(c.addr(index), c.addr(in.Index2()))
	case ir.OpElemDrop:
		c.elemType(index)
	case ir.OpTableInit:
		t := c.table(in.Index2())
		c.require(c.elemType(index), t.Elem)
		c.popAll(t.AddrType(), ir.I32, ir.I32)
	default:
		c.tableInstr(in)
	}
}

func (c *Checker) tableInstr(in ir.Instr) {
	t := c.table(in.Index())
	switch addr := t.AddrType(); in.Op {
	case ir.OpTableGet:
		c.pop(addr)
		c.push(t.Elem)
	case ir.OpTableSet:
		c.popAll(addr, t.Elem)
	case ir.OpTableSize:
		c.push(addr)
	case ir.OpTableGrow:
		c.popAll(t.Elem, addr)
		c.push(addr)
	case ir.OpTableFill:
		c.popAll(addr, t.Elem, addr)
	case ir.OpTableCopy:
		from := c.table(in.Index2())
		c.require(from.Elem, t.Elem)
		c.popCopy(addr, from.AddrType())
	default:
		c.fail("no typing rule for %s", in.Op)
	}
}

// popCopy pops two addresses and a length of the narrower type.
func (c *Checker) popCopy(to, from ir.ValType) {
	if to == from {
		c.popAll(to, from, to)
	} else {
		c.popAll(to, from, ir.I32)
	}
}
