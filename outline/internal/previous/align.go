package previous

// The code after the rounds, beside the old code as it is.

import (
	"context"
	"slices"

	"wasm-outline/internal/parallel"
	"wasm-outline/ir"
)

// Align finds the old instruction for each of a module's. It pairs the helpers on the way,
// by the calls to them. From here on, instructions may change but not move.
func (a *Advice) Align(ctx context.Context, m *ir.Module) error {
	a.Grow(len(m.Funcs))
	var unread []Pair
	for index, f := range a.Funcs {
		if f.Old != None {
			unread = append(unread, Pair{uint32(index), uint32(f.Old)})
		}
	}
	for len(unread) > 0 {
		err := parallel.Each(ctx, len(unread), func(i int) {
			p := unread[i]
			a.Funcs[p.New].Instrs = alignCode(m.Funcs[p.New].Instrs, a.Old.Funcs[p.Old].Instrs)
		})
		if err != nil {
			return err
		}
		unread = a.callees(m, unread).Winners()
		for _, p := range unread {
			a.join(p)
		}
	}
	return nil
}

// callees counts the calls at which some pairs name two free functions.
func (a *Advice) callees(m *ir.Module, callers []Pair) Votes {
	votes := Votes{}
	for _, caller := range callers {
		for at, in := range m.Funcs[caller.New].Instrs {
			if old, found := a.OldInstr(caller.New, at); found && in.Op == ir.OpCall {
				p := Pair{in.Index(), old.Index()}
				if a.isFree(p) && !m.Funcs[p.New].Imported() && !a.Old.Funcs[p.Old].Imported() {
					votes[p]++
				}
			}
		}
	}
	return votes
}

func alignCode(new, old []ir.Instr) []int32 {
	newTokens, newOwners := spell(new)
	oldTokens, oldOwners := spell(old)
	instrs := slices.Repeat([]int32{None}, len(new))
	for i, j := range withoutScraps(diff(newTokens, oldTokens)) {
		if j != None && instrs[newOwners[i]] == None {
			instrs[newOwners[i]] = oldOwners[j]
		}
	}
	return instrs
}

// spell returns the tokens of some code, and the instruction of each. They leave open what later passes
// decide: whether a constant is read from a global, and whether a write and a read are one local.tee.
func spell(instrs []ir.Instr) (tokens []token, owners []int32) {
	tokens, owners = make([]token, 0, len(instrs)*5/4), make([]int32, 0, len(instrs)*5/4)
	for i, in := range instrs {
		switch {
		case in.Op.IsNumberConst():
			in.Op = ir.OpGlobalGet
		case in.Op == ir.OpLocalTee:
			tokens, owners = append(tokens, token(ir.OpLocalSet)), append(owners, int32(i))
			in.Op = ir.OpLocalGet
		}
		tokens, owners = append(tokens, token(in.Op)), append(owners, int32(i))
	}
	return tokens, owners
}
