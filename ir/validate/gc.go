package validate

// Structs, arrays and casts.

import (
	"slices"

	"wasm-outline/ir"
)

func (c *Checker) gc(in ir.Instr) {
	switch in.Op {
	case ir.OpRefTest, ir.OpRefTestNull, ir.OpRefCast, ir.OpRefCastNull:
		t := ir.RefTo(in.Index(), in.Op == ir.OpRefCastNull)
		if !c.valType(t) {
			return
		}
		c.pop(ir.Ref(c.env.registry.Top(c.env.ids.Canonical(t).Heap()), true))
		if in.Op == ir.OpRefTest || in.Op == ir.OpRefTestNull {
			t = ir.I32
		}
		c.push(t)
	case ir.OpAnyConvertExtern:
		c.convert(ir.ExternRef, ir.HeapAny)
	case ir.OpExternConvertAny:
		c.convert(ir.AnyRef, ir.HeapExtern)
	case ir.OpRefI31:
		c.pop(ir.I32)
		c.push(ir.Ref(ir.HeapI31, false))
	case ir.OpStructNew, ir.OpStructNewDefault:
		for _, f := range slices.Backward(c.definedType(in.Index(), ir.StructKind).Fields) {
			if in.Op == ir.OpStructNew {
				c.pop(f.Type.Unpacked())
			} else {
				c.defaultable(f)
			}
		}
		c.push(ir.RefTo(in.Index(), false))
	case ir.OpStructGet, ir.OpStructGetS, ir.OpStructGetU, ir.OpStructSet:
		f := *entry(c, "field", c.definedType(in.Index(), ir.StructKind).Fields, in.Index2())
		if ref := ir.RefTo(in.Index(), true); in.Op == ir.OpStructSet {
			c.popAll(ref, c.writable(f))
		} else {
			c.pop(ref)
			c.read(f, in.Op != ir.OpStructGet)
		}
	default:
		c.array(in)
	}
}

func (c *Checker) convert(from ir.ValType, to ir.HeapType) {
	t := c.popAny()
	c.require(t, from)
	c.push(ir.Ref(to, t.Nullable()))
}

func (c *Checker) array(in ir.Instr) {
	f := c.definedType(in.Index(), ir.ArrayKind).Fields[0]
	ref := ir.RefTo(in.Index(), true)
	switch in.Op.Info().Imm {
	case ir.ImmTypeData:
		c.known("data segment", in.Index2(), len(c.m.Datas))
		if f.Type.IsRef() {
			c.fail("array type is not numeric or vector")
		}
	case ir.ImmTypeElem:
		c.require(c.elemType(in.Index2()), f.Type)
	}
	switch in.Op {
	case ir.OpArrayGet, ir.OpArrayGetS, ir.OpArrayGetU:
		c.popAll(ref, ir.I32)
		c.read(f, in.Op != ir.OpArrayGet)
	case ir.OpArraySet:
		c.popAll(ref, ir.I32, c.writable(f))
	case ir.OpArrayFill:
		c.popAll(ref, ir.I32, c.writable(f), ir.I32)
	case ir.OpArrayCopy:
		c.writable(f)
		c.require(c.definedType(in.Index2(), ir.ArrayKind).Fields[0].Type, f.Type)
		c.popAll(ref, ir.I32, ir.RefTo(in.Index2(), true), ir.I32, ir.I32)
	case ir.OpArrayInitData, ir.OpArrayInitElem:
		c.writable(f)
		c.popAll(ref, ir.I32, ir.I32, ir.I32)
	default:
		c.newArray(in, f)
		c.push(ir.Ref(ref.Heap(), false))
	}
}

func (c *Checker) newArray(in ir.Instr, f ir.Field) {
	switch in.Op {
	case ir.OpArrayNew:
		c.popAll(f.Type.Unpacked(), ir.I32)
	case ir.OpArrayNewDefault:
		c.defaultable(f)
		c.pop(ir.I32)
	case ir.OpArrayNewFixed:
		if in.Index2() > ir.MaxFields {
			c.fail("array.new_fixed has more than %d operands", ir.MaxFields)
			return
		}
		for range in.Index2() {
			c.pop(f.Type.Unpacked())
		}
	default:
		c.popAll(ir.I32, ir.I32)
	}
}

func (c *Checker) defaultable(f ir.Field) {
	if !f.Type.Defaultable() {
		c.fail("type mismatch: %s has no default value", f.Type)
	}
}

func (c *Checker) writable(f ir.Field) ir.ValType {
	if !f.Mutable {
		c.fail("immutable field or array")
	}
	return f.Type.Unpacked()
}

func (c *Checker) read(f ir.Field, extends bool) {
	if packed := f.Type != f.Type.Unpacked(); packed != extends {
		c.fail("type mismatch: a packed field, and no other, is read with _s or _u")
	}
	c.push(f.Type.Unpacked())
}
