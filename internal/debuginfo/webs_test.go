package debuginfo_test

// A renaming of webs that keeps what a program does, and the variables of programs so renamed.

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/debuginfo/debugtest"
	"wasm-outline/internal/testing/gen"
	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/flow"
)

func TestVariablesFollowTheirWebs(t *testing.T) {
	testenv.Tool(t, "llvm-dwarfdump")
	allKept, all := 0, 0
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			module := debugtest.WithEveryLocal(t, binary.Encode(gen.Module(seed, gen.All)))
			c := trace(t, module, renameWebs(seed))
			assert.Empty(t, c.Notes)
			kept, total := c.SameVariables(t)
			allKept, all = allKept+kept, all+total
		})
	}
	assert.Greater(t, allKept, all*3/4, "saying nothing would be true, too")
}

// A frame base or a variable with one local for all of its scope gets a list.
func TestCompiledVariablesFollowTheirWebs(t *testing.T) {
	for seed, c := range []struct{ source, level, version string }{
		{"program.c", "-O0", "-gdwarf-5"},
		{"program.c", "-Os", "-gdwarf-3"},
		{"program.cpp", "-Os", "-gdwarf-5"},
	} {
		t.Run(c.source+c.level+c.version, func(t *testing.T) {
			t.Parallel()
			module := debugtest.CompileC(t, "../../outline/testdata/debug/"+c.source, c.level, c.version)
			change := trace(t, module, renameWebs(uint64(seed)))
			require.Greater(t, change.SamePlaces(t, debugtest.GoPlaces), 2000)
			assert.Greater(t, len(change.New.Custom(".debug_abbrev").Data),
				len(change.Old.Custom(".debug_abbrev").Data))
			change.NothingNewToVerify(t)
			kept, total := change.SameVariables(t)
			assert.Greater(t, kept, total*95/100)
		})
	}
}

// renameWebs gives each web a random free slot, drops dead writes, and swaps operands.
func renameWebs(seed uint64) func(*ir.Module) debuginfo.Map {
	return func(m *ir.Module) debuginfo.Map {
		random := rand.New(rand.NewPCG(seed, 1))
		moved := debuginfo.Map{Accesses: make([][]uint32, len(m.Funcs))}
		for i := m.NumImported(ir.ExternFunc); i < len(m.Funcs); i++ {
			f := &m.Funcs[i]
			swapOperands(f.Instrs)
			moved.Accesses[i] = assignSlots(random, m, f, findWebs(m, f))
		}
		return moved
	}
}

// swapOperands exchanges the operands of an addition where both are reads or constants.
func swapOperands(code []ir.Instr) {
	isLeaf := func(in ir.Instr) bool { return in.Op == ir.OpLocalGet || in.Op.IsNumberConst() }
	for i := 2; i < len(code); i++ {
		if code[i].Op == ir.OpI32Add && isLeaf(code[i-1]) && isLeaf(code[i-2]) {
			code[i-2], code[i-1] = code[i-1], code[i-2]
			code[i-1].Pos = code[i-2].Pos
		}
	}
}

// A web is the accesses to a local from first to last. Its first is negative if it
// begins with the local's first value.
type web struct {
	local       uint32
	first, last int
}

// findWebs drops the dead writes, and returns the webs by their start.
func findWebs(m *ir.Module, f *ir.Func) []web {
	types := m.LocalTypes(f, nil)
	// A write of each local stands for its first value.
	code := ir.Code{Words: f.Words}
	for local := range types {
		code.Instrs = append(code.Instrs, ir.New(ir.OpLocalSet, uint32(local)))
	}
	code.Instrs = append(code.Instrs, f.Instrs...)
	reach, links := make([]flow.Reach, len(code.Instrs)), code.Links(nil)
	new(flow.Liveness).Analyze(&code, len(types), make([]uint32, len(code.Instrs)), reach)

	var webs []web
	for i, in := range code.Instrs {
		if !in.Op.IsLocal() {
			continue
		}
		w := web{in.Index(), i, i + reach[i].Distance()}
		switch isFirst := i < len(types); {
		case !types[w.local].Defaultable():
			w.first, w.last = 0, len(code.Instrs)
		case in.Op == ir.OpLocalSet && reach[i].Dead():
			if !isFirst {
				f.Instrs[i-len(types)] = ir.Instr{Op: ir.OpDrop, Pos: in.Pos}
			}
			continue
		case isFirst:
			w.first = 0
		}
		// A value may be carried around any loop that ends within its reach.
		for end := i; end <= min(w.last, len(code.Instrs)-2); end++ {
			if code.Instrs[end].Op == ir.OpEnd && code.Instrs[links[end]].Op == ir.OpLoop {
				w.first = min(w.first, int(links[end]))
			}
		}
		webs = append(webs, web{w.local, w.first - len(types), w.last - len(types)})
	}
	slices.SortStableFunc(webs, func(a, b web) int { return a.first - b.first })
	var joined []web
	latest := map[uint32]int{}
	for _, w := range webs {
		if i, found := latest[w.local]; found && w.first <= joined[i].last {
			joined[i].last = max(joined[i].last, w.last)
		} else {
			latest[w.local], joined = len(joined), append(joined, w)
		}
	}
	return joined
}

// assignSlots declares new locals, renames the accesses, and returns their old locals.
func assignSlots(random *rand.Rand, m *ir.Module, f *ir.Func, webs []web) []uint32 {
	types, params := m.LocalTypes(f, nil), len(m.Types[f.Type].Params)
	slots := slices.Clone(types[:params])
	// Half of the functions get indices of two bytes.
	slots = append(slots, slices.Repeat([]ir.ValType{ir.V128}, 127*random.IntN(2))...)
	busyUntil := map[int]int{}
	for _, w := range webs {
		if w.first < 0 && int(w.local) < params {
			busyUntil[int(w.local)] = w.last
		}
	}
	old := slices.Clone(f.Instrs)
	for _, w := range webs {
		var free []int
		for slot, t := range slots {
			if until, used := busyUntil[slot]; t == types[w.local] && w.first >= 0 && (!used || until < w.first) {
				free = append(free, slot)
			}
		}
		slot := len(slots)
		switch {
		case w.first < 0 && int(w.local) < params:
			slot = int(w.local)
		case len(free) > 0 && random.IntN(3) > 0:
			slot = free[random.IntN(len(free))]
		default:
			slots = append(slots, types[w.local])
		}
		busyUntil[slot] = w.last
		for i := max(w.first, 0); i <= min(w.last, len(old)-1); i++ {
			if old[i].Op.IsLocal() && old[i].Index() == w.local {
				f.Instrs[i].Imm = uint64(slot)
			}
		}
	}
	f.Locals = nil
	for _, t := range slots[params:] {
		f.Locals = ir.AppendLocal(f.Locals, t)
	}
	accesses := []uint32{}
	for _, in := range old {
		if in.Op.IsLocal() {
			accesses = append(accesses, in.Index())
		}
	}
	return accesses
}
