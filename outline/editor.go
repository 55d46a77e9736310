package outline

import "wasm-outline/ir"

// An editor writes a new version of a function's instructions, and their prices.
type editor struct {
	f         *ir.Func
	meta      *function
	instrs    []ir.Instr
	newPrices []price
}

func (e *editor) begin(p *program, index uint32) {
	e.f, e.meta, e.instrs, e.newPrices = &p.m.Funcs[index], &p.funcs[index], e.instrs[:0], e.newPrices[:0]
}

// keep copies a stretch of the old instructions.
func (e *editor) keep(from, to int) {
	e.instrs = append(e.instrs, e.f.Instrs[from:to]...)
	if e.meta.prices != nil {
		e.newPrices = append(e.newPrices, e.meta.prices[from:to]...)
	}
}

// add writes an instruction that stands for the old one at an index.
func (e *editor) add(in ir.Instr, at int) {
	in.Pos = e.f.Instrs[at].Pos
	e.instrs = append(e.instrs, in)
	if e.meta.prices != nil {
		e.newPrices = append(e.newPrices, e.meta.prices[at])
	}
}

// truncate takes back all but the first n new instructions.
func (e *editor) truncate(n int) {
	e.instrs, e.newPrices = e.instrs[:n], e.newPrices[:min(n, len(e.newPrices))]
}

// commit replaces the old instructions, in their own storage where it suffices.
func (e *editor) commit() {
	e.f.Instrs = append(e.f.Instrs[:0], e.instrs...)
	if e.meta.prices != nil {
		e.meta.prices = append(e.meta.prices[:0], e.newPrices...)
	}
}
