package heat

// Branch probabilities, by static heuristics: how likely each block is to run, on
// one pass through its function and one iteration of each loop around it.
//
// The entry is certain, and each block divides its probability among its successors
// by the odds below. A loop's header keeps all of its probability for the body, and
// divides it again among the exits, so what follows a loop is as likely as what precedes it.

import (
	"slices"

	"wasm-outline/ir"
)

// certain is the level of the entry's probability.
const certain = 24 * doubling

// plainOdds leaves room for the factors below on both sides.
const plainOdds = 20 * doubling

// The odds of an edge, against a plain one.
const (
	// It can only end in a trap, a throw or a call that never returns; or it leads to a handler.
	oddsDeadEnd = -8 * doubling
	// A branch hint says so, and whoever wrote one knew.
	oddsHinted = 5 * doubling
	// A global that code keeps testing is a flag for something rare, such as
	// Asyncify's unwinding or a pending exception.
	oddsGlobalIsSet = -4 * doubling
	// A value is seldom one given constant, and a negative one is an error code.
	oddsSpecialValue = -2 * doubling
	// The fast path is inlined, and the slow one is a call.
	oddsCall = -2 * doubling
	// A loop is there to repeat.
	oddsRepeat = doubling
)

// odds returns the odds of each edge from b, as plain numbers, reusing w.edges.
func (w *weigher) odds(b int32) []uint64 {
	successors := w.Successors(b)
	w.edges = w.edges[:0]
	for i, s := range successors {
		l := plainOdds
		s = w.beyondJump(b, s)
		switch to := &w.nodes[s]; {
		case w.blocks[s].deadEnd, i > 0 && w.Last(b).Op == ir.OpTryTable:
			l += oddsDeadEnd
		case w.isBackEdge(b, s):
			l += oddsRepeat
		case to.edges > 1:
			// A label that many places jump to is where they give up, and each does so seldom.
			l -= log(uint64(to.edges - 1)).squareRoot()
		case w.blocks[s].calls:
			l += oddsCall
		}
		if i == 0 && len(successors) == 2 {
			l += w.fallsThrough(b)
		}
		w.edges = append(w.edges, l.exp()+1)
	}
	return w.edges
}

// beyondJump returns where an edge really leads, if its target is only a jump.
func (w *weigher) beyondJump(from, to int32) int32 {
	const jumpInstrs = 3 // as Go needs
	next := w.Successors(to)
	if len(next) != 1 || w.nodes[to].edges != 1 || len(w.Instrs(to)) > jumpInstrs || w.blocks[to].calls ||
		w.isBackEdge(from, to) || w.left(to, next[0]) != none {
		return to
	}
	return next[0]
}

// fallsThrough returns what the condition that ends b says about its first edge.
func (w *weigher) fallsThrough(b int32) level {
	code := w.Instrs(b)
	branch := code[len(code)-1]
	if !branch.Op.IsConditional() {
		return 0
	}
	l := condition(code[:len(code)-1])
	if w.hints != nil {
		if likely, ok := w.hints[branch.Pos-w.f.Body]; ok && likely {
			l = oddsHinted
		} else if ok {
			l = -oddsHinted
		}
	}
	if branch.Op == ir.OpBrIf {
		return -l
	}
	return l
}

// condition returns the odds that the value which code leaves is not zero.
func condition(code []ir.Instr) level {
	sign := level(1)
	for i := range slices.Backward(code) {
		switch op := code[i].Op; op {
		case ir.OpI32Eqz, ir.OpI64Eqz:
			sign = -sign
		case ir.OpLocalTee, ir.OpI32WrapI64, ir.OpI64ExtendI32U:
		case ir.OpGlobalGet:
			return sign * oddsGlobalIsSet
		default:
			if i < 2 || !code[i-1].Op.IsNumberConst() {
				return 0
			}
			return sign * comparison(code[i-2].Op, code[i-1].Imm, op)
		}
	}
	return 0
}

// comparison returns the odds that what left gives compares so with a constant.
func comparison(left ir.Opcode, constant uint64, op ir.Opcode) level {
	equal := oddsSpecialValue
	if left == ir.OpGlobalGet && constant != 0 {
		equal = oddsGlobalIsSet
	}
	switch op {
	case ir.OpI32Eq, ir.OpI64Eq:
		return equal
	case ir.OpI32Ne, ir.OpI64Ne:
		return -equal
	case ir.OpI32LtS, ir.OpI32LeS, ir.OpI64LtS, ir.OpI64LeS:
		if constant == 0 {
			return oddsSpecialValue
		}
	case ir.OpI32GtS, ir.OpI32GeS, ir.OpI64GtS, ir.OpI64GeS:
		if constant == 0 {
			return -oddsSpecialValue
		}
	}
	return 0
}

// findDeadEnds marks the blocks from which every path ends in a trap or a throw, given
// those that call a function that never returns. A loop is no dead end: it may be the program's main one.
func (w *weigher) findDeadEnds() {
	for _, b := range slices.Backward(w.order) {
		all := b != w.Exit()
		for _, s := range w.Successors(b) {
			all = all && w.blocks[s].deadEnd && !w.isBackEdge(b, s)
		}
		w.blocks[b].deadEnd = w.blocks[b].deadEnd || all
	}
}

// left returns the outermost loop that a forward edge leaves, or none.
func (w *weigher) left(from, to int32) int32 {
	depth, loop := w.nodes[to].depth, int32(none)
	if w.nodes[to].header {
		depth--
	}
	if w.nodes[from].depth <= depth || w.isBackEdge(from, to) {
		return none
	}
	for l := w.loop(from); l != none && w.nodes[l].depth > depth; l = w.nodes[l].outer {
		loop = l
	}
	return loop
}

// findProbabilities fills in each block's probability.
func (w *weigher) findProbabilities() {
	// The odds of a loop's exits are all added up before any is used.
	for _, b := range w.order {
		if w.nodes[b].depth == 0 || len(w.Successors(b)) < 2 {
			continue
		}
		var odds []uint64
		for i, s := range w.Successors(b) {
			if l := w.left(b, s); l != none {
				if odds == nil {
					odds = w.odds(b)
				}
				w.blocks[l].exitOdds += odds[i]
			}
		}
	}
	w.blocks[0].probability = certain.exp()
	for _, b := range w.order {
		from, successors := &w.blocks[b], w.Successors(b)
		limit := certain.exp()
		if l := w.nodes[b].outer; l != none {
			limit = w.blocks[l].probability
		}
		from.probability = min(from.probability, limit)
		if len(successors) == 1 {
			if !w.isBackEdge(b, successors[0]) {
				w.blocks[successors[0]].probability += from.probability
			}
			continue
		}
		odds, staying := w.odds(b), uint64(0)
		for i, s := range successors {
			if w.left(b, s) == none {
				staying += odds[i]
			}
		}
		for i, s := range successors {
			if l := w.left(b, s); l != none {
				w.blocks[s].probability += w.blocks[l].probability * odds[i] / w.blocks[l].exitOdds
			} else if !w.isBackEdge(b, s) {
				w.blocks[s].probability += from.probability * odds[i] / staying
			}
		}
	}
}
