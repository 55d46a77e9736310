package heat

// Go's functions. So that a goroutine can be resumed, each begins
//
//	global.get SP  local.set  block  block  loop  block*  local.get 0  br_table
//
// and then jumps by `i32.const K  local.set 0  br` to that one loop. Taken at
// its word, such a function is all one loop around a switch, with an exit after
// each call. This file restores the graph that the compiler had.

import "wasm-outline/ir"

// looksLikeGo reports whether three quarters of the functions have the one signature that Go
// gives them. Elsewhere, a function that begins this way has a real switch.
func looksLikeGo(m *ir.Module) bool {
	i32, n := []ir.ValType{ir.I32}, 0
	for i := range m.Funcs {
		if m.Types[m.Funcs[i].Type].SameSignature(i32, i32) {
			n++
		}
	}
	return 4*n > 3*len(m.Funcs)
}

// threadGoJumps changes nothing in a function that does not begin that way.
// Afterwards the edges no longer follow the rules of flow.Graph: one may lead
// backwards to any block.
func (g *cfg) threadGoJumps() {
	code := g.f.Instrs
	if code[0].Op != ir.OpGlobalGet || code[1].Op != ir.OpLocalSet {
		return
	}
	opened := 0
	for code[2+opened].Op == ir.OpBlock || code[2+opened].Op == ir.OpLoop {
		opened++
	}
	at := 2 + opened
	if code[at].Op != ir.OpLocalGet || code[at].Index() != 0 || code[at+1].Op != ir.OpBrTable {
		return
	}
	dispatch := int32(0)
	for int(g.Start(dispatch+1)) <= at {
		dispatch++
	}
	// Labels are numbered as they open, from the function's own.
	table := g.f.Wide(code[at+1])
	target := func(k uint32) int32 { return g.Label(opened - int(table[min(k, uint32(len(table)-1))])) }

	// A call starts at 0. The other labels resume.
	for i := range g.Successors(dispatch) {
		g.Successors(dispatch)[i] = target(0)
	}
	for b := dispatch + 1; b < g.Exit(); b++ {
		block, successors := g.Instrs(b), g.Successors(b)
		k := len(block) - 3
		if k >= 0 && block[k+2].Op == ir.OpBr && successors[0] == dispatch &&
			block[k+1].Op == ir.OpLocalSet && block[k+1].Index() == 0 && block[k].Op == ir.OpI32Const {
			successors[0] = target(block[k].Index())
		}
		// The result 1 unwinds the stack for a switch of goroutines, which is rare.
		if len(successors) == 2 && g.Last(b).Op == ir.OpBrIf && successors[1] == g.Label(min(1, opened)) {
			unwind := g.Instrs(successors[1])
			if len(unwind) == 2 && unwind[0].Op == ir.OpI32Const && unwind[0].Imm == 1 {
				successors[1] = successors[0]
			}
		}
	}
}
