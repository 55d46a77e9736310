package lower

// Control-flow inputs go through the registers:
//
//	loop (param i32)          local.set $r
//	  ...                     loop
//	  br 0                      local.get $r  ...  local.set $r  br 0
//	end                       end
//
// A br_table, a br_on_* or a catch clause cannot set registers as it goes. A
// loop that one of them targets gets a landing block, which does it for them:
//
//	block  loop  block (result i32)
//	  local.get $r  ...  br 2
//	end  local.set $r  br 0  end  end

import (
	"slices"

	"wasm-outline/ir"
	"wasm-outline/ir/walk"
)

// BlockParams rewrites m so that no block, loop, if, try or try_table takes
// values from the stack. It fails if m is invalid or a function would have too
// many locals, and may then have lowered some functions already.
func BlockParams(m *ir.Module) error {
	p := new(paramsPass)
	return p.run(m, p)
}

type paramsPass struct {
	rewriter
	needsLanding []bool
}

// condition is the register position of a condition that lies on top of inputs.
const condition = -1

func (p *paramsPass) begin(_ *walk.Walker, f *ir.Func) bool {
	found := slices.ContainsFunc(f.Instrs, func(in ir.Instr) bool {
		if !in.Op.Opens() {
			return false
		}
		params, _ := p.m.BlockSignature(f.BlockType(in))
		return len(params) > 0
	})
	if found {
		p.needsLanding = targets(&f.Code, func(op ir.Opcode) bool { return op != ir.OpBr && op != ir.OpBrIf })
	}
	return found
}

func (p *paramsPass) step(c *walk.Cursor) {
	switch in := c.Instr; {
	case in.Op.Opens():
		p.open(c)
	case in.Op.Has(ir.EffectDivides):
		p.divide(in)
	case in.Op.Closes():
		p.close(in)
	case in.Op == ir.OpBr || in.Op == ir.OpBrIf:
		var inputs []ir.ValType
		if f := p.frame(in.Index()); f.op == ir.OpLoop && !f.wrapped {
			inputs = f.params
		}
		p.storeInputs(inputs, in.Op == ir.OpBrIf)
		p.Add(p.relabelled(c.Code, in))
		if in.Op == ir.OpBrIf {
			p.loadInputs(inputs)
		}
	default:
		p.Add(p.relabelled(c.Code, in))
	}
}

func (p *paramsPass) open(c *walk.Cursor) {
	f := frame{op: c.Instr.Op}
	f.params, f.results = p.m.BlockSignature(c.Code.BlockType(c.Instr))
	f.wrapped = f.op == ir.OpLoop && len(f.params) > 0 && p.needsLanding[c.Index]
	p.storeInputs(f.params, f.op == ir.OpIf)
	clauses := catches(c)
	for i := range clauses {
		clauses[i].Label = p.label(clauses[i].Label)
	}
	if f.wrapped {
		p.Open(ir.OpBlock, nil, f.results)
		p.Open(ir.OpLoop, nil, f.results)
		p.Open(ir.OpBlock, nil, f.params)
	} else {
		p.Open(f.op, nil, f.results, clauses...)
	}
	p.enter(f)
	p.loadInputs(f.params)
}

func (p *paramsPass) divide(in ir.Instr) {
	f := p.frame(0)
	f.op = in.Op
	p.Add(in)
	if in.Op == ir.OpElse {
		p.loadInputs(f.params)
	}
}

func (p *paramsPass) close(in ir.Instr) {
	f := *p.frame(0)
	if f.op == ir.OpIf && len(f.params) > 0 {
		p.divide(ir.Instr{Op: ir.OpElse})
	}
	if f.wrapped {
		p.Index(ir.OpBr, 2)
		p.End()
		p.store(f.params)
		p.Index(ir.OpBr, 0)
		p.End()
	}
	p.leave(in)
}

func (p *paramsPass) storeInputs(types []ir.ValType, underCondition bool) {
	if !underCondition || len(types) == 0 {
		p.store(types)
		return
	}
	p.Index(ir.OpLocalSet, p.register(condition, ir.I32))
	p.store(types)
	p.load(condition, ir.I32)
}

func (p *paramsPass) loadInputs(types []ir.ValType) {
	for i, t := range types {
		p.load(i, t)
	}
}
