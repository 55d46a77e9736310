package outline

// Helpers: their signatures and their bodies.
//
//	plain       stack operands; code; outputs
//	joinExit    block; stack operands; code; end; outputs       (no block without outputs)
//	flagExit    block; stack operands; code; 0; outputs; return; end; 1; outputs

import (
	"cmp"
	"slices"

	"wasm-outline/ir"
	"wasm-outline/ir/build"
)

// A helper is the design of a new function, and of the calls to it.
type helper struct {
	plan
	window window
	index  uint32
	places []int32 // the first is the one whose code it copies

	paramTypes, resultTypes []ir.ValType
	own                     []ir.Locals
	local                   []int8  // by offset: the local that an access or an operand becomes, or -1
	arguments               []int32 // offsets that give the parameters after those from the stack
	outs                    []output
}

// An output is a local that sites may have to write back.
type output struct {
	slot    slots
	offset  int32 // of an access to it
	local   uint32
	typ     ir.ValType
	spilled bool
	global  uint32
}

// design lays out the helper for a plan.
func (p *planner) design(w *window, pl *plan, places []int32) *helper {
	h := &helper{plan: *pl, window: *w, places: places, local: make([]int8, w.length)}
	h.paramTypes, h.resultTypes = p.stackTypes(w, pl.exit, places[0])

	// Sorting by type lets more helpers share a signature, and declarations be short.
	order := make([]int, w.numSlots)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(pl.params>>b&1, pl.params>>a&1), cmp.Compare(p.slot[b].typ, p.slot[a].typ))
	})
	var local [maxSlots]int8
	for i, slot := range order {
		s := p.slot[slot]
		if local[slot] = int8(w.stackIn() + i); pl.params>>slot&1 != 0 {
			h.paramTypes, h.arguments = append(h.paramTypes, s.typ), append(h.arguments, s.first)
		} else {
			h.own = ir.AppendLocal(h.own, s.typ)
		}
	}
	for at, step := range p.steps[:w.length] {
		if h.local[at] = -1; step.slot >= 0 {
			h.local[at] = local[step.slot]
		}
	}
	// The output written last comes first, where tidying can often leave it on the stack.
	var seen slots
	for _, at := range slices.Backward(p.writes[:w.numWrites]) {
		slot := p.steps[at].slot
		if bit := slots(1) << slot; pl.outputs&^seen&bit != 0 {
			o := output{slot: bit, offset: at, local: uint32(local[slot]), typ: p.slot[slot].typ, spilled: pl.spilled&bit != 0}
			if seen, h.outs = seen|bit, append(h.outs, o); !o.spilled {
				h.resultTypes = append(h.resultTypes, o.typ)
			}
		}
	}
	return h
}

// stackTypes returns what a helper takes from the stack, and its results before the outputs.
func (p *planner) stackTypes(w *window, exit exitForm, site int32) (in, out []ir.ValType) {
	for place := site; place < site+w.length; place++ {
		k := p.kindAt(place)
		missing := max(len(k.In)-len(out), 0)
		in = slices.Insert(in, 0, k.In[:missing]...)
		if out = append(out[:len(out)+missing-len(k.In)], k.Out...); k.Op.Has(ir.EffectOpens) {
			place += int32(p.reach[place]) - 1
		}
	}
	switch {
	case exit == flagExit:
		return in, []ir.ValType{ir.I32}
	case exit == joinExit:
		return in, slices.Clone(p.kindAt(site + w.exit).In[:w.exitArity])
	case w.dead:
		return in, nil
	}
	return in, out
}

// add gives a helper its index, and its outputs their scratch globals.
func (r *round) add(h *helper) {
	h.index = r.addHelper(h.paramTypes, h.resultTypes, function{round: r.number, sites: len(h.places), saving: h.bytes, layer: r.layer, exit: h.exit, wrapped: h.wrapped()})
	r.predicted += h.bytes
	used := map[ir.ValType]int{}
	for i := range h.outs {
		if o := &h.outs[i]; o.spilled {
			if used[o.typ] == len(r.scratch[o.typ]) {
				zero := ir.Instr{Op: ir.OpI32Const + ir.Opcode(ir.I32-o.typ)}
				r.scratch[o.typ] = append(r.scratch[o.typ], r.addGlobal(zero, true))
				r.predicted -= constantBytes(constant{op: zero.Op}) + 3
			}
			o.global = r.scratch[o.typ][used[o.typ]]
			used[o.typ]++
		}
	}
	r.helpers = append(r.helpers, h)
	r.indices.add(len(h.places))
	r.helperBytes = r.nameBytes()
}

// buildHelper writes a helper's body. The sites must not have been rewritten yet.
func (r *round) buildHelper(b *build.Builder, h *helper) error {
	w := &h.window
	function, start := r.code.locate(h.places[0])
	from := &r.m.Funcs[function].Code
	epilogue := func() {
		for _, o := range h.outs {
			if b.Index(ir.OpLocalGet, o.local); o.spilled {
				b.Index(ir.OpGlobalSet, o.global)
			}
		}
	}
	// The equivalence check follows the wrapper and the flags only where they stand.
	pin := func(op ir.Opcode, imm uint32) { b.Add(ir.Instr{Op: op, Imm: uint64(imm), Pos: pinned}) }

	b.Begin(h.paramTypes, h.own, h.resultTypes)
	if h.wrapped() {
		var t ir.BlockType
		if w.exitArity > 0 {
			t = ir.BlockResult(h.resultTypes[0])
		}
		pin(ir.OpBlock, uint32(t))
	}
	for i := range uint32(w.stackIn()) {
		b.Index(ir.OpLocalGet, i)
	}
	prologue, outer := len(b.Code().Instrs), b.Types().Depth()
	for at, in := range from.Instrs[start:][:w.length] {
		switch in.Pos = 0; {
		case h.local[at] >= 0 && in.Op.IsLocal():
			in.Imm = uint64(h.local[at])
		case h.local[at] >= 0:
			in = ir.New(ir.OpLocalGet, uint32(h.local[at]))
		case !isExit(in.Op) || int(r.code.back[h.places[0]+int32(at)]) <= at:
		case in.Op == ir.OpBrIf:
			in.Imm = uint64(b.Types().Depth() - outer)
		case h.wrapped():
			in = ir.New(ir.OpBr, uint32(b.Types().Depth()-outer))
		default:
			in = ir.Instr{Op: ir.OpReturn}
		}
		b.Copy(from, in)
	}
	if h.exit == flagExit {
		pin(ir.OpI32Const, 0)
		epilogue()
		b.Op(ir.OpReturn)
		b.End()
		pin(ir.OpI32Const, 1)
	} else if h.wrapped() {
		b.End()
	}
	epilogue()
	f := &r.m.Funcs[h.index]
	if err := b.Finish(f); err != nil {
		return err
	}
	if r.code.prices != nil {
		r.funcs[h.index].prices = r.helperPrices(h, prologue, len(f.Instrs))
	}
	return nil
}

// helperPrices adds up how often the sites run each instruction, so that later
// rounds pay for nesting.
func (r *round) helperPrices(h *helper, prologue, length int) []price {
	prices := make([]price, length)
	body := prices[prologue:][:h.window.length]
	for _, place := range h.places {
		for at, p := range r.code.prices[place:][:len(body)] {
			body[at] = body[at].plus(p)
		}
	}
	for i := range prices {
		if i < prologue || i >= prologue+len(body) {
			prices[i] = body[0]
		}
	}
	return prices
}
