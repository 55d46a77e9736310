package retrace

// From a place in the output to the same place in the input. With its helpers
// expanded, a function has the input's calls and traps in their order, so counting
// those that come before a place finds it again.

import (
	"slices"

	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/pairing"
	"wasm-outline/ir"
)

// A modulePair is a core module before and after outlining.
type modulePair struct {
	in, out *module
	funcs   *pairing.Pairing
	lines   *debuginfo.Lines    // of the input; may be nil
	byName  map[string][]uint32 // the output's functions

	totals map[classIn]int
	ends   map[uint32]bool // whether a helper never returns
}

// A class is the instructions with one opcode, or all marks.
type class int

const marks class = -1

type classIn struct {
	class    class
	function uint32 // of the output
}

// The special values of a position's instruction.
const (
	unknown = -1 // the trace gives no offset
	entry   = -2 // before the first, where an engine finds the stack exhausted
)

// A position is a function of the output, and the index of an instruction in it.
type position struct {
	function uint32
	instr    int
}

// maxCandidates bounds the places that are given for a frame whose offset is unknown.
const maxCandidates = 8

// positionAt returns the position of an offset in the output.
func (p *modulePair) positionAt(wide uint64) (_ position, ok bool) {
	offset := uint32(min(wide, ir.MaxModuleBytes))
	index := p.out.FuncAt(offset)
	if index == len(p.out.Funcs) || offset < p.out.Funcs[index].Body {
		return position{}, false
	}
	f := p.out.body(uint32(index))
	instr := f.InstrAt(offset)
	if instr < 0 {
		return position{uint32(index), entry}, true
	}
	return position{uint32(index), instr}, f.Instrs[instr].Pos == offset
}

// mayStopAt reports whether a frame can be at a position: where code calls, traps or is interrupted.
func (p *modulePair) mayStopAt(at position) bool {
	if at.instr == entry {
		return true
	}
	op := p.out.code(at.function)[at.instr].Op
	return pairing.IsMark(op) || op == ir.OpUnreachable || op == ir.OpLoop
}

func (p *modulePair) isHelper(function uint32) bool { return p.funcs.Back[function] == pairing.Helper }

// offsets returns where the input would be, given a function's position and those
// of the helpers under it, each called by the one before. Where a position is
// unknown there may be several answers, or none; mayStop then says which
// instructions the last function can be at. It also reports whether there are more.
func (p *modulePair) offsets(chain []position, mayStop func(ir.Instr) bool) (offsets []uint32, more bool) {
	f := p.funcs.Back[chain[0].function]
	if len(chain) == 1 && chain[0].instr == entry {
		return []uint32{p.in.Funcs[f].Body}, false
	}
	paths := [][]position{nil}
	for level, at := range chain {
		fits := func(in ir.Instr) bool { return !callsHelper(p.funcs, in) && mayStop(in) }
		if level+1 < len(chain) {
			fits = func(in ir.Instr) bool { return callsHelper(p.funcs, in) && in.Index() == chain[level+1].function }
		}
		var longer [][]position
		for _, path := range paths {
			for _, instr := range p.candidates(at, fits) {
				longer = append(longer, append(slices.Clip(path), position{at.function, instr}))
			}
		}
		paths, more = longer[:min(len(longer), maxCandidates)], more || len(longer) > maxCandidates
	}
	for _, path := range paths {
		offsets = append(offsets, p.in.code(f)[p.inputInstr(f, path)].Pos)
	}
	return slices.Compact(offsets), more
}

// candidates returns a position's instruction or, if that is unknown, those that fit.
func (p *modulePair) candidates(at position, fits func(ir.Instr) bool) (instrs []int) {
	if at.instr != unknown {
		return []int{max(at.instr, 0)}
	}
	code := p.out.code(at.function)
	for i, in := range code {
		if fits(in) && !p.isDead(code, i, true) && len(instrs) <= maxCandidates {
			instrs = append(instrs, i)
		}
	}
	return instrs
}

// inputInstr returns the index in f of the instruction at the end of a path.
func (p *modulePair) inputInstr(f uint32, path []position) int {
	if p.isAlone() {
		return path[0].instr
	}
	last := path[len(path)-1]
	in, code := p.out.code(last.function)[last.instr], p.in.code(f)
	allMarks, marksBefore := p.members(code, marks), p.countBefore(path, marks)
	marksBefore = min(marksBefore, len(allMarks))
	if pairing.IsMark(in.Op) && marksBefore < len(allMarks) {
		return allMarks[marksBefore]
	}
	// An unreachable or a loop is found in the same way, if none has come or gone.
	alike := p.members(code, class(in.Op))
	before, inAll := p.countBefore(path, class(in.Op)), p.total(path[0].function, class(in.Op))
	if before < len(alike) && len(alike) == inAll {
		return alike[before]
	}
	from, to := 0, len(code)
	if marksBefore > 0 {
		from = allMarks[marksBefore-1] + 1
	}
	if marksBefore < len(allMarks) {
		to = allMarks[marksBefore]
	}
	if i, _ := slices.BinarySearch(alike, from); i < len(alike) && alike[i] < to {
		return alike[i]
	}
	return from
}

func (c class) has(op ir.Opcode) bool { return c == class(op) || c == marks && pairing.IsMark(op) }

// members returns the indices of a class's instructions in code of the input.
func (p *modulePair) members(code []ir.Instr, c class) (indices []int) {
	for i, in := range code {
		if c.has(in.Op) && !p.isDead(code, i, false) {
			indices = append(indices, i)
		}
	}
	return indices
}

// countBefore counts a class's instructions before the end of a path, with helpers expanded.
func (p *modulePair) countBefore(path []position, c class) (count int) {
	for _, at := range path {
		code := p.out.code(at.function)
		for i, in := range code[:at.instr] {
			if callsHelper(p.funcs, in) {
				count += p.total(in.Index(), c)
			} else if c.has(in.Op) && !p.isDead(code, i, true) {
				count++
			}
		}
	}
	return count
}

// total counts them in all of a function. Pairing has found that helpers do not recur.
func (p *modulePair) total(function uint32, c class) int {
	count, found := p.totals[classIn{c, function}]
	if !found {
		count = p.countBefore([]position{{function, len(p.out.code(function))}}, c)
		p.totals[classIn{c, function}] = count
	}
	return count
}

// isDead reports whether the i-th instruction is an unreachable right after
// something that never goes on. Those that outlining adds or removes are all of this kind.
func (p *modulePair) isDead(code []ir.Instr, i int, inOutput bool) bool {
	return code[i].Op == ir.OpUnreachable && p.isAfterEnding(code, i, inOutput)
}

// isAfterEnding reports whether what comes before the i-th instruction never goes on to it.
func (p *modulePair) isAfterEnding(code []ir.Instr, i int, inOutput bool) bool {
	if i == 0 {
		return false
	}
	if code[i-1].Op == ir.OpEnd && i > 1 && code[i-2].Op.Has(ir.EffectEnds) && closesLoop(code, i-1) {
		return true
	}
	last := code[i-1]
	return last.Op.Has(ir.EffectEnds) || inOutput && callsHelper(p.funcs, last) && p.neverReturns(last.Index())
}

// closesLoop reports whether the end at an index is a loop's.
func closesLoop(code []ir.Instr, end int) bool {
	depth := 0
	for _, in := range slices.Backward(code[:end+1]) {
		if in.Op.Closes() {
			depth++
		} else if in.Op.Opens() {
			depth--
		}
		if depth == 0 {
			return in.Op == ir.OpLoop
		}
	}
	return false
}

// neverReturns reports whether nothing in a helper leads to its end.
func (p *modulePair) neverReturns(helper uint32) bool {
	never, found := p.ends[helper]
	if found {
		return never
	}
	p.ends[helper] = false // A function that only has the name of a helper may call itself.
	body := p.out.body(helper)
	code, depth := body.Instrs, uint32(0)
	never = p.isAfterEnding(code, len(code)-1, true)
	for _, in := range code {
		never = never && !in.Op.Has(ir.EffectReturn)
		if in.Op != ir.OpDelegate {
			never = never && !slices.Contains(slices.Collect(body.Labels(in)), depth)
		}
		if in.Op.Opens() {
			depth++
		} else if in.Op.Closes() {
			depth--
		}
	}
	p.ends[helper] = never
	return never
}
