package previous

// Each function's skeleton, as package pairing defines it, with the old module's helpers expanded.

import (
	"slices"

	"wasm-outline/internal/callgraph"
	"wasm-outline/internal/pairing"
	"wasm-outline/ir"
)

type skeleton struct {
	tokens []token
	// callees has, by token, the function that a call names.
	callees []uint32
	// hash is of the tokens and the signature.
	hash uint64
	// sites are where helpers were expanded, with the tokens counted from 0.
	sites []site
	// helper is nil unless it is one.
	helper *Helper
}

func (t token) isCall() bool { return ir.Opcode(t) == ir.OpCall }

// signatureOf tells most signatures apart. References are all alike, since the indices of types shift.
func signatureOf(t *ir.Type) token {
	var tokens []token
	for _, v := range slices.Concat(t.Params, []ir.ValType{0}, t.Results) {
		if v.IsRef() {
			v = 1
		}
		tokens = append(tokens, token(v))
	}
	return token(hashOf(tokens)>>48) << 16 // above any opcode
}

// A side is one module's skeletons, by function.
type side struct {
	*ir.Module
	signatures []token // by type
	skeletons  []skeleton
}

func newSide(m *ir.Module) *side {
	s := &side{Module: m, skeletons: make([]skeleton, len(m.Funcs))}
	for i := range m.Types {
		s.signatures = append(s.signatures, signatureOf(&m.Types[i]))
	}
	return s
}

// read makes the skeleton of a function. It expands the callees that are known to be
// helpers, as long as the skeleton stays within so many tokens.
func (s *side) read(index uint32, room int) *skeleton {
	k := &s.skeletons[index]
	for _, in := range s.Funcs[index].Instrs {
		switch {
		case !pairing.InSkeleton(in.Op):
		case in.Op != ir.OpCall:
			k.tokens, k.callees = append(k.tokens, token(in.Op)), append(k.callees, 0)
		case s.skeletons[in.Imm].helper != nil && pairing.IsAdder(s.Funcs[in.Imm].Instrs):
		case s.skeletons[in.Imm].helper != nil && k.size()+s.skeletons[in.Imm].size() < room:
			k.expand(&s.skeletons[in.Imm])
		default:
			k.tokens = append(k.tokens, token(in.Op)|s.signatures[s.Funcs[in.Imm].Type])
			k.callees = append(k.callees, in.Index())
		}
	}
	k.hash = hashOf(k.tokens) + uint64(s.signatures[s.Funcs[index].Type])
	return k
}

func (k *skeleton) size() int { return len(k.tokens) + len(k.sites) }

func (k *skeleton) expand(callee *skeleton) {
	start := int32(len(k.tokens))
	k.tokens, k.callees = append(k.tokens, callee.tokens...), append(k.callees, callee.callees...)
	for _, inner := range callee.sites {
		k.sites = append(k.sites, inner.shifted(start))
	}
	k.sites = append(k.sites, site{Span{start, int32(len(k.tokens))}, callee.helper})
}

// telling is the length of a run of tokens that seldom occurs twice by chance.
const telling = 12

// readOld makes the old skeletons, callees first. Nothing marks a helper. But only calls reach it, it is no
// function of the new module, and its code occurs there more than once. Where a function is known
// to be a helper or not, that takes the place of the last two tests.
func readOld(m *ir.Module, current *side, known map[uint32]bool) *side {
	whole, occurrences, tokens := map[uint64]int{}, map[uint64]uint8{}, 0
	for _, k := range current.skeletons {
		whole[k.hash]++
		tokens += len(k.tokens)
		for _, hash := range runs(k.tokens, telling) {
			occurrences[hash] = min(occurrences[hash]+1, 2)
		}
	}
	repeats := func(k *skeleton) bool {
		const slack = 8 // an edit may have touched every copy
		rare := 0
		for _, hash := range runs(k.tokens, telling) {
			if occurrences[hash] < 2 {
				rare++
			}
		}
		return rare*slack <= len(k.tokens)
	}

	old, graph := newSide(m), callgraph.New(m)
	exported := map[uint32]bool{}
	for _, e := range m.Exports {
		exported[e.Index] = exported[e.Index] || e.Kind == ir.ExternFunc
	}
	room := 8 * tokens // nested helpers could otherwise grow without bound
	for _, f := range graph.BottomUp() {
		if int(f) >= len(m.Funcs) || m.Funcs[f].Imported() {
			continue
		}
		k := old.read(f, room)
		room -= k.size()
		whole[k.hash]--
		isHelper, isKnown := known[f]
		if !isKnown {
			isHelper = whole[k.hash] < 0 && repeats(k)
		}
		if !isHelper || exported[f] || graph.AddressTaken(f) {
			continue
		}
		k.helper = &Helper{Signature: Signature{len(m.FuncType(f).Params), len(m.FuncType(f).Results)}, index: f}
		for _, s := range k.sites {
			k.helper.Inner = append(k.helper.Inner, s.helper)
		}
	}
	return old
}
