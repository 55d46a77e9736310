package retrace

// Reading two core modules, and pairing their functions.

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"wasm-outline/internal/pairing"
	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// A module is one core module of a file.
type module struct {
	*pairing.Side
	start       uint32 // its offset in a component, or 0
	names       *binary.Names
	exportNames binary.NameMap      // the first of each function
	bodies      map[uint32]*ir.Func // those that have been needed
}

func readModule(ctx context.Context, file []byte, start int) (*module, error) {
	side, err := pairing.Read(ctx, file, func(uint32, []ir.Instr) {})
	if err != nil {
		return nil, err
	}
	names, _ := binary.DecodeNames(side.Module) // as engines do, take what is readable
	exportNames := binary.NameMap{}
	for _, e := range slices.Backward(side.Exports) {
		if e.Kind == ir.ExternFunc {
			exportNames[e.Index] = e.Name
		}
	}
	return &module{side, uint32(start), names, exportNames, map[uint32]*ir.Func{}}, nil
}

// code returns the instructions of a function, which are none for an import.
func (m *module) code(index uint32) []ir.Instr { return m.body(index).Instrs }

func (m *module) body(index uint32) *ir.Func {
	if m.bodies[index] == nil {
		m.bodies[index] = new(ir.Func)
		if !m.Funcs[index].Imported() {
			_ = binary.DecodeBody(m.File, m.Module, index, m.bodies[index]) // readModule has decoded it once
		}
	}
	return m.bodies[index]
}

// pairsPerFailure is the fewest pairs for each that does not match, after a guess.
const pairsPerFailure = 4

// pairFunctions pairs all the functions that can run.
func pairFunctions(in, out *module) (*pairing.Pairing, error) {
	p := pairing.New(in.Side, out.Side)
	if len(out.Funcs) < len(in.Funcs) {
		return nil, errors.New("it has fewer functions, so the two may be the wrong way round")
	}
	fails := func(pair [2]uint32) bool { return p.Forth[pair[0]] != pair[1] || !p.SameType(pair[0], pair[1]) }
	if _, anchors, whole := p.Anchor(); !whole || slices.ContainsFunc(anchors, fails) {
		return nil, errors.New("it has other imports, exports or elements")
	}
	pairByName(p, in.names.Funcs, out.names.Funcs)
	p.OfferStart()
	if same, failures := p.ByIndex(); same != nil && failures == 0 {
		return same, nil
	}
	guessed := false
	pairs, failed := p.Infer(func(f, g uint32) bool {
		guessed = true
		return isLike(p, in, out, f, g)
	})
	// A wrong guess costs the few functions that it touches.
	if len(failed) > 0 && (!guessed || len(failed)*pairsPerFailure > pairs) {
		return nil, fmt.Errorf("it has other code for function %d", failed[0])
	}
	for _, f := range failed {
		if g := p.Forth[f]; g != pairing.Unpaired {
			p.Forth[f], p.Back[g] = pairing.Unpaired, pairing.Unpaired
		}
	}
	return p, nil
}

// pairByName pairs the functions whose name each module has once.
func pairByName(p *pairing.Pairing, before, after binary.NameMap) {
	inB := indexNames(after, len(p.Back))
	for name, f := range indexNames(before, len(p.Forth)) {
		if g := inB[name]; len(f) == 1 && len(g) == 1 {
			p.Offer(f[0], g[0])
		}
	}
}

// indexNames returns the functions, of so many, that have each name.
func indexNames(names binary.NameMap, count int) map[string][]uint32 {
	funcs := make(map[string][]uint32, len(names))
	for index := range uint32(count) {
		if name := names[index]; name != "" {
			funcs[name] = append(funcs[name], index)
		}
	}
	return funcs
}

// isLike reports whether g, with its helpers, computes about what f does. A rewrite
// may fold some operations away, but has little reason to add any.
func isLike(p *pairing.Pairing, in, out *module, f, g uint32) bool {
	const foldedShare = 4 // at most one operation in so many
	left, total := map[ir.Opcode]int{}, 0
	for _, instr := range in.code(f) {
		if op := pairing.Operation(instr.Op); op != ir.OpNop {
			left[op]++
			total++
		}
	}
	missing := total
	// The steps bound a nest of helpers that compute nothing.
	steps := maxExpansion * len(in.code(f))
	for work := []uint32{g}; len(work) > 0; {
		code := out.code(slice.Pop(&work))
		steps -= len(code)
		for _, instr := range code {
			if op := pairing.Operation(instr.Op); op != ir.OpNop {
				left[op]--
				missing--
			} else if callsHelper(p, instr) && !pairing.IsAdder(out.code(instr.Index())) {
				work = append(work, instr.Index())
			}
			if steps < 0 || left[pairing.Operation(instr.Op)] < 0 {
				return false
			}
		}
	}
	return missing*foldedShare <= total
}

// maxExpansion bounds a function with its helpers expanded, as a multiple of the input's.
const maxExpansion = 64

func callsHelper(p *pairing.Pairing, in ir.Instr) bool {
	return in.Op.IsDirectCall() && p.Back[in.Index()] == pairing.Helper
}
