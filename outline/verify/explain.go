package verify

// From the trial that found a difference to a short way of bringing it about.

import (
	"errors"
	"fmt"
	"slices"

	"wasm-outline/internal/pairing"
	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/interp"
)

const (
	wordBytes    = 4
	shownAnswers = 16 // of imports
	shownGlobals = 16
	// Simplifying may take one part in so many of the budget, on top of it.
	simplifyShare = 4
)

// simplify drops from a plan whatever the difference does not need, and describes the rest.
func (r *run) simplify(p plan, fuel int64, end end, d *Difference) *Difference {
	counts, limit := *r.report, r.spent()+r.budget/simplifyShare
	p.steps = p.steps[:len(end.args)]
	// try keeps a change to the plan if the modules still differ at its last call.
	try := func(change func(*plan)) bool {
		if r.spent() > limit {
			return false
		}
		simpler := p
		simpler.steps, simpler.arena = slices.Clone(p.steps), slices.Clone(p.arena)
		simpler.patches, simpler.globals = slices.Clone(p.patches), slices.Clone(p.globals)
		change(&simpler)
		again, err := r.play(simpler, attempt{fuel: fuel, final: true})
		r.rollback()
		other, differs := errors.AsType[*Difference](err)
		if !differs || len(again.args) < len(simpler.steps) {
			return false
		}
		p, end, d = simpler, again, other
		return true
	}
	for i := len(p.steps) - 2; i >= 0; i-- {
		try(func(p *plan) { p.steps = slices.Delete(p.steps, i, i+1) })
	}
	for i := range slices.Backward(p.patches) {
		try(func(p *plan) { p.patches = slices.Delete(p.patches, i, i+1) })
	}
	for i := range slices.Backward(p.globals) {
		try(func(p *plan) { p.globals = slices.Delete(p.globals, i, i+1) })
	}
	try(func(p *plan) { p.mayThrow = false })
	try(func(p *plan) { slice.Last(p.steps).answers.mix = onlyZeros })
	for i := range slice.Last(p.steps).args {
		for _, plain := range []mix{onlyZeros, onlySmall} {
			if try(func(p *plan) {
				from := slice.Last(p.steps).args[i]
				from.mix, from.isExact = plain, false
				p.setArg(i, from)
			}) {
				break
			}
		}
	}
	if !try(func(p *plan) { p.arena = nil }) {
		for size := len(p.arena) / 2; size >= wordBytes; size /= 2 {
			for at := 0; at+size <= len(p.arena); at += size {
				if !isZero(p.arena[at : at+size]) {
					try(func(p *plan) { clear(p.arena[at : at+size]) })
				}
			}
		}
	}
	*r.report = counts
	r.describe(d, p, end)
	return d
}

func (r *run) callOf(t *target, args []interp.Value) Call {
	c := Call{Export: t.export, Funcs: t.funcs, Args: args}
	if t.export == nil {
		names, _ := binary.DecodeNames(r.a.Module) // a malformed section still gives some
		c.Name = names.Funcs[t.funcs[0]]
	}
	return c
}

// describe adds to a difference the calls that lead to it, and what they rest on.
func (r *run) describe(d *Difference, p plan, end end) {
	d.Calls = slices.Clone(r.startup)
	for i, args := range end.args {
		call := r.callOf(p.steps[i].target, args)
		if i == 0 {
			call.Setup = slices.Concat(r.globalsText(p), r.arenaText(p.arena), slice.Map(p.patches, patch.text))
		}
		call.Setup = append(call.Setup, answersText(end.imports[i])...)
		d.Calls = append(d.Calls, call)
	}
}

// arenaText spells out how the arena differs from memory at the checkpoint.
func (r *run) arenaText(arena []byte) (lines []string) {
	if arena == nil {
		return nil
	}
	address := r.planner.arena
	old := r.a.inst.Memories[0].Bytes()[address:]
	differs := func(at int) bool {
		end := min(at+wordBytes, len(arena))
		return at < end && !slices.Equal(arena[at:end], old[at:end])
	}
	for at := 0; at < len(arena); at += wordBytes {
		start := at
		for differs(at) {
			at += wordBytes
		}
		if at > start {
			lines = append(lines, bytesText(address+uint64(start), arena[start:min(at, len(arena))]))
		}
	}
	return lines
}

func bytesText(address uint64, b []byte) string {
	return fmt.Sprintf("memory 0 at %#x has been given the bytes %x", address, b)
}

func (p patch) text() string { return bytesText(p.address, p.put(make([]byte, p.width))) }

// globalsText gives the imported numbers that are not zero as a plan begins.
func (r *run) globalsText(p plan) (lines []string) {
	r.a.prepare(plan{globals: p.globals}, 0)
	defer r.a.store.Rollback()
	for _, imp := range r.a.Imports {
		if imp.Kind != ir.ExternGlobal {
			continue
		}
		v := r.a.inst.Globals[imp.Index].Get()
		isPlanned := slices.ContainsFunc(p.globals, func(g globalValue) bool { return g.index[0] == imp.Index })
		if !v.Type.IsRef() && v.Bits|v.High != 0 && (isPlanned || len(lines) < shownGlobals) {
			lines = append(lines, fmt.Sprintf("the imported global %s holds %s", pairing.ImportName(imp), v))
		}
	}
	return lines
}

func answersText(calls []importCall) (lines []string) {
	for i, call := range calls {
		switch {
		case len(lines) == shownAnswers:
			return append(lines, "later import calls get seeded answers too")
		case call.threw:
			lines = append(lines, fmt.Sprintf("import call %d, of %s, throws %v", i, call.name, call.answer))
		case slices.ContainsFunc(call.answer, func(v interp.Value) bool { return v.Bits|v.High != 0 }):
			lines = append(lines, fmt.Sprintf("import call %d, of %s, answers %v", i, call.name, call.answer))
		}
	}
	return lines
}
