package validate

// Blocks, branches, calls and exceptions.

import (
	"slices"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
)

func (c *Checker) structure(code *ir.Code, in ir.Instr) {
	if in.Op.Opens() {
		c.block(code, in)
		return
	}
	if !in.Op.MayFollow(slice.Last(c.frames).op) {
		c.fail("%s is out of place", in.Op)
		return
	}
	switch f := c.close(); in.Op {
	case ir.OpElse:
		c.open(in.Op, f.params, f.results, f.params)
	case ir.OpCatch:
		c.open(in.Op, f.params, f.results, c.tagParams(in.Index()))
	case ir.OpCatchAll:
		c.open(in.Op, f.params, f.results, nil)
	default:
		if in.Op == ir.OpDelegate {
			c.LabelTypes(in.Index())
		} else if f.op == ir.OpIf {
			c.requireAll(f.params, f.results) // what the missing else does
		}
		c.pushAll(f.results)
	}
}

func (c *Checker) block(code *ir.Code, in ir.Instr) {
	bt := code.BlockType(in)
	if index, ok := bt.Index(); ok {
		c.definedType(index, ir.FuncKind)
	} else if t, ok := bt.Result(); ok {
		c.valType(t)
	}
	if c.err != nil {
		return
	}
	switch in.Op {
	case ir.OpIf:
		c.pop(ir.I32)
	case ir.OpTryTable:
		for k := range code.Catches(in) {
			var payload []ir.ValType
			if !k.All {
				payload = c.tagParams(k.Tag)
			}
			if k.Ref {
				payload = append(slices.Clip(payload), ir.Ref(ir.HeapExn, false))
			}
			c.requireAll(payload, c.LabelTypes(k.Label))
		}
	}
	params, results := c.m.BlockSignature(bt)
	c.popAll(params...)
	c.open(in.Op, params, results, params)
}

func (c *Checker) call(in ir.Instr) {
	var t *ir.Type
	switch in.Op.Info().Imm {
	case ir.ImmFunc:
		t = c.funcType(in.Index())
	case ir.ImmTypeTable:
		table := c.table(in.Index2())
		t = c.definedType(in.Index(), ir.FuncKind)
		c.require(table.Elem, ir.FuncRef)
		c.pop(table.AddrType())
	default:
		t = c.definedType(in.Index(), ir.FuncKind)
		c.pop(ir.RefTo(in.Index(), true))
	}
	c.popAll(t.Params...)
	if in.Op.Has(ir.EffectReturn) {
		c.requireAll(t.Results, c.frames[0].results)
		c.die()
	} else {
		c.pushAll(t.Results)
	}
}

func (c *Checker) branch(code *ir.Code, in ir.Instr) {
	switch label := in.Index(); in.Op {
	case ir.OpBr:
		c.popAll(c.LabelTypes(label)...)
	case ir.OpBrIf:
		c.pop(ir.I32)
		c.pass(c.LabelTypes(label))
	case ir.OpBrTable:
		c.brTable(code.Wide(in))
	case ir.OpBrOnNull:
		t := c.popRef()
		c.pass(c.LabelTypes(label))
		c.push(ir.Ref(t.Heap(), false))
	case ir.OpBrOnNonNull:
		c.passWith(label, ir.Ref(c.popRef().Heap(), false))
	case ir.OpBrOnCast, ir.OpBrOnCastFail:
		cast := code.Cast(in)
		if !c.valType(cast.From) || !c.valType(cast.To) {
			return
		}
		c.require(cast.To, cast.From)
		c.pop(cast.From)
		taken, stays := cast.To, ir.Ref(cast.From.Heap(), cast.From.Nullable() && !cast.To.Nullable())
		if in.Op == ir.OpBrOnCastFail {
			taken, stays = stays, taken
		}
		c.passWith(cast.Label, taken)
		c.push(stays)
	case ir.OpReturn:
		c.popAll(c.frames[0].results...)
	case ir.OpThrow:
		c.popAll(c.tagParams(in.Index())...)
	case ir.OpThrowRef:
		c.pop(ir.ExnRef)
	case ir.OpRethrow:
		if c.known("label", label, len(c.frames)) {
			if op := c.frames[len(c.frames)-1-int(label)].op; op != ir.OpCatch && op != ir.OpCatchAll {
				c.fail("invalid rethrow label")
			}
		}
	}
	if in.Op.Has(ir.EffectEnds) {
		c.die()
	}
}

// pass checks the values of a conditional branch, which stay if it is not taken.
func (c *Checker) pass(types []ir.ValType) {
	c.popAll(types...)
	c.pushAll(types)
}

// passWith is pass for a branch that adds one last value if it is taken.
func (c *Checker) passWith(label uint32, last ir.ValType) {
	types := c.LabelTypes(label)
	if len(types) == 0 {
		c.fail("type mismatch: the label must take a reference")
		return
	}
	c.require(last, types[len(types)-1])
	c.pass(types[:len(types)-1])
}

func (c *Checker) brTable(labels []uint32) {
	c.pop(ir.I32)
	values := make([]ir.ValType, len(c.LabelTypes(labels[len(labels)-1])))
	for i := range slices.Backward(values) {
		values[i] = c.popAny()
	}
	for _, label := range labels {
		c.requireAll(values, c.LabelTypes(label))
	}
}
