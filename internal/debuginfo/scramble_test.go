package debuginfo_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/debuginfo/debugtest"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// scramble changes a module in all the ways that an outliner may, at random and
// with no regard for types: it drops code, replaces code by sites, and permutes
// locals and, if asked, functions.
func scramble(m *ir.Module, seed uint64, renumber bool) debuginfo.Map {
	random := rand.New(rand.NewPCG(seed, 0))
	imported, old := m.NumImported(ir.ExternFunc), len(m.Funcs)
	moved := debuginfo.Map{Renumbered: renumber, Accesses: make([][]uint32, old)}
	const helpers = 2
	for range helpers {
		m.Funcs = append(m.Funcs, ir.Func{Code: ir.Code{Instrs: []ir.Instr{{Op: ir.OpNop}, {Op: ir.OpEnd}}}})
	}
	order := permutation(random, len(m.Funcs), map[bool]int{true: imported, false: len(m.Funcs)}[renumber])
	moved.Funcs, moved.Helpers = order[:old], order[old:]
	funcs := slices.Clone(m.Funcs)
	for i, f := range m.Funcs {
		if imported <= i && i < old {
			locals := permutation(random, m.NumLocals(&f), len(m.Types[f.Type].Params))
			f.Instrs = scrambleCode(random, f.Instrs, locals, order, moved.Helpers)
			for _, in := range f.Instrs {
				if in.Op.IsLocal() {
					moved.Accesses[i] = append(moved.Accesses[i], uint32(slices.Index(locals, in.Index())))
				}
			}
		}
		funcs[order[i]] = f
	}
	m.Funcs = funcs
	return moved
}

// permutation leaves the first indices where they are.
func permutation(random *rand.Rand, n, fixed int) []uint32 {
	p := make([]uint32, n)
	for i := range p {
		p[i] = uint32(i)
	}
	rest := p[fixed:]
	random.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
	return p
}

func scrambleCode(random *rand.Rand, old []ir.Instr, locals, funcs, helpers []uint32) (code []ir.Instr) {
	for len(old) > 0 {
		in, n := old[0], 0
		for limit := 1 + random.IntN(12); n < limit && !old[n].Op.Has(ir.EffectStructure); {
			n++
		}
		switch choice := random.IntN(20); {
		case choice == 0 && n > 0 && !in.Op.Has(ir.EffectCall):
		case choice < 3 && n > 0:
			site := []ir.Instr{
				{Op: ir.OpLocalGet}, ir.New(ir.OpCall, helpers[n%len(helpers)]), {Op: ir.OpLocalSet},
				{Op: ir.OpLocalSet},
			}
			for _, made := range site[random.IntN(2) : 2+random.IntN(3)] {
				made.Pos = in.Pos
				if len(locals) > 0 || !made.Op.IsLocal() {
					code = append(code, made)
				}
			}
			old = old[n-1:]
		case in.Op.IsLocal() && int(in.Index()) < len(locals):
			in.Imm = uint64(locals[in.Index()])
			code = append(code, in)
		case in.Op.Info().Imm == ir.ImmFunc:
			in.Imm = uint64(funcs[in.Index()])
			fallthrough
		default:
			code = append(code, in)
		}
		old = old[1:]
	}
	return code
}

// rewrite opens a module, edits it, and writes it.
func rewrite(t testing.TB, module []byte, opts debuginfo.Options,
	edit func(*ir.Module) debuginfo.Map) *debuginfo.Output {
	t.Helper()
	m := debugtest.Decode(t, module).Module
	info, err := debuginfo.Open(module, m, opts)
	require.NoError(t, err)
	moved := edit(m)
	out, err := info.Write(t.Context(), m, moved)
	require.NoError(t, err)
	again, err := info.Write(t.Context(), m, moved)
	require.NoError(t, err)
	require.Equal(t, out, again)
	return out
}

func scrambler(seed uint64, renumber bool) func(*ir.Module) debuginfo.Map {
	return func(m *ir.Module) debuginfo.Map { return scramble(m, seed, renumber) }
}

func reencode(*ir.Module) debuginfo.Map { return debuginfo.Map{} }

func trace(t testing.TB, module []byte, edit func(*ir.Module) debuginfo.Map) *debugtest.Change {
	t.Helper()
	return debugtest.Trace(t, module, debuginfo.Options{},
		func(module []byte, opts debuginfo.Options) *debuginfo.Output {
			return rewrite(t, module, opts, edit)
		})
}

func fixture(t testing.TB, name string) []byte {
	return debugtest.Read(t, "testdata/"+name+".wasm")
}

// withCustoms returns a module with other custom sections, and its standard ones to the byte.
func withCustoms(t testing.TB, module []byte, edit func([]ir.Custom) []ir.Custom) []byte {
	t.Helper()
	m, err := binary.Skim(slices.Clone(module))
	require.NoError(t, err)
	out := slices.Clone(module[:8])
	for _, s := range m.Sections {
		if s.ID != ir.CustomSection {
			out = append(out, module[s.Start:s.End]...)
		}
	}
	return append(out, binary.Encode(&ir.Module{Customs: edit(m.Customs)})[8:]...)
}

func adding(name string, data []byte) func([]ir.Custom) []ir.Custom {
	return func(customs []ir.Custom) []ir.Custom {
		return append(customs, ir.Custom{Name: name, Data: data, After: ir.DataSection})
	}
}

func customNames(t testing.TB, module []byte) (names []string) {
	t.Helper()
	for _, c := range debugtest.Decode(t, module).Customs {
		names = append(names, c.Name)
	}
	return names
}
