package outline_test

// From one release to the next, with the previous one and without.

import (
	"bytes"
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/compress"
	"wasm-outline/internal/testing/gen"
	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/walk"
	"wasm-outline/outline"
)

var adviceSeeds = flag.Int("advice-seeds", 30, "how many generated programs are outlined with wrong advice")

// release returns the sample, stripped as a release is, after some edits.
func release(t *testing.T, edits ...func(*ir.Module)) []byte {
	m := decode(t, sample(t))
	m.Customs = nil
	for _, edit := range edits {
		edit(m)
	}
	return binary.Encode(m)
}

// addIf edits the largest function.
func addIf(m *ir.Module) {
	f := &m.Funcs[0]
	for i := range m.Funcs {
		if len(m.Funcs[i].Instrs) > len(f.Instrs) {
			f = &m.Funcs[i]
		}
	}
	f.Instrs = slices.Insert(f.Instrs, 0,
		ir.New(ir.OpMemorySize, 0), ir.Instr{Op: ir.OpI32Eqz}, ir.New(ir.OpIf, 0),
		ir.Instr{Op: ir.OpUnreachable}, ir.Instr{Op: ir.OpEnd})
}

// addFunction gives every defined function another index, as a linker does.
func addFunction(m *ir.Module) {
	first := m.NumImported(ir.ExternFunc)
	walk.FuncIndices(m, func(f uint32) uint32 {
		if int(f) >= first {
			f++
		}
		return f
	})
	code := ir.Code{Instrs: []ir.Instr{{Op: ir.OpUnreachable}, {Op: ir.OpEnd}}}
	m.Funcs = slices.Insert(m.Funcs, first, ir.Func{Code: code})
}

// shiftAddresses moves the constants in a range where each keeps its size.
func shiftAddresses(m *ir.Module) {
	for _, f := range m.Funcs {
		for i, in := range f.Instrs {
			if in.Op == ir.OpI32Const && 1100 < in.Imm && in.Imm < 8000 && in.Imm%256 != 0 {
				f.Instrs[i].Imm += 8
			}
		}
	}
}

// respelt counts the functions whose code differs in more than its i32 constants, or that are new.
func respelt(t *testing.T, before, after []byte) (count int) {
	same := func(a, b ir.Instr) bool { return a.Op == b.Op && (a.Imm == b.Imm || a.Op == ir.OpI32Const) }
	old := decode(t, before).Funcs
	for i, f := range decode(t, after).Funcs {
		if i >= len(old) || !slices.EqualFunc(f.Instrs, old[i].Instrs, same) {
			count++
		}
	}
	return count
}

func notes(r *outline.Result) string { return strings.Join(r.Notes, "\n") }

func TestTheSameCodeWithOtherDataGivesTheSameCode(t *testing.T) {
	t.Parallel()
	otherText := func(m *ir.Module) { m.Datas[0].Bytes = bytes.ToUpper(m.Datas[0].Bytes) }
	before := run(t, release(t), outline.Options{}).Module
	assert.Zero(t, respelt(t, before, run(t, release(t, otherText), outline.Options{}).Module))
	assert.Zero(t, respelt(t, before, run(t, release(t, shiftAddresses), outline.Options{}).Module))
}

func TestAnUpdateSpellsUnchangedCodeAsBefore(t *testing.T) {
	t.Parallel()
	for name, opts := range map[string]outline.Options{
		"default":  {},
		"renumber": {Renumber: true},
		"gzip":     {Objective: outline.Gzip, Renumber: true},
		"Oz":       {Level: outline.Smallest, Renumber: true},
		"embedded": {Target: outline.Embedded, MaxRAM: new(3000)},
		"contract": {Target: outline.Contract},
		"fit":      {Target: outline.Embedded, Fit: len(release(t)) - 6000},
	} {
		t.Run(name, func(t *testing.T) {
			edits := []func(*ir.Module){addIf, shiftAddresses}
			if opts.Renumber {
				edits = append(edits, addFunction)
			}
			fresh := run(t, release(t, edits...), opts)
			opts.Previous = run(t, release(t), opts).Module
			update := run(t, release(t, edits...), opts)
			assert.NotContains(t, notes(update), "previous")
			most := 3
			if opts.Level == outline.Smallest { // whose helpers nest too deeply for all to be made again alike
				most = len(update.Helpers) / 10
			}
			assert.LessOrEqual(t, respelt(t, opts.Previous, update.Module), most)
			assert.InEpsilon(t, fresh.After.File, update.After.File, 0.01)
			assert.InEpsilon(t, fresh.After.Gzip, update.After.Gzip, 0.01)
			assert.Less(t, update.Update, compress.Patch(release(t), release(t, edits...))*5/4)
			assert.Less(t, run(t, release(t, addIf), opts).Update, 500)
		})
	}
}

// In this Rust program, many functions are also parts of others, and so pass for helpers.
func TestAnUnchangedLargeModuleGivesASmallUpdate(t *testing.T) {
	t.Parallel()
	module := testenv.Corpus(t, "dprint-json.oz")
	shipped := run(t, module, outline.Options{}).Module
	assert.Less(t, run(t, module, outline.Options{Previous: shipped}).Update, 1100)
}

func TestAPreviousReleaseThatDoesNotSuitGivesANoteAndAFreshOutput(t *testing.T) {
	t.Parallel()
	module := release(t)
	opts := outline.Options{Renumber: true}
	fresh := run(t, module, opts).Module
	for want, previous := range map[string][]byte{
		"was not used":            fresh[:len(fresh)/2],
		"has little of this code": run(t, assemble(t, families()), opts).Module,
		"it is not outlined":      module,
		"other options":           run(t, module, outline.Options{MaxHelpers: new(1)}).Module,
	} {
		opts.Previous = previous
		r := run(t, module, opts)
		assert.Contains(t, notes(r), want)
		assert.True(t, bytes.Equal(fresh, r.Module), want)
	}
}

func TestAFileThatFitsMattersMoreThanASmallUpdate(t *testing.T) {
	t.Parallel()
	module := release(t)
	wanted := run(t, module, outline.Options{Level: outline.Smallest}).After.File
	previous := run(t, module, outline.Options{}).Module
	assert.LessOrEqual(t, run(t, module, outline.Options{Fit: wanted, Previous: previous}).After.File, wanted)
}

// Run proves each output. The damage leaves the old module valid and alike, so its wrong advice is followed.
func TestNoAdviceMakesAWrongOutput(t *testing.T) {
	t.Parallel()
	for seed := range uint64(*adviceSeeds) {
		module := binary.Encode(gen.Module(seed, gen.All))
		opts := variantOf(seed).Options
		old := decode(t, run(t, module, opts).Module)
		for f := range old.Funcs {
			swapLocals(old, &old.Funcs[f], seed+uint64(f))
		}
		for _, opts.Previous = range [][]byte{binary.Encode(old), module, binary.Encode(gen.Module(seed+1, gen.All))} {
			_, err := outline.Run(t.Context(), module, opts)
			require.NoError(t, err, "seed %d", seed)
		}
	}
}

// swapLocals points some accesses to another local of the same type, if that has a default.
func swapLocals(m *ir.Module, f *ir.Func, seed uint64) {
	types := m.LocalTypes(f, nil)
	for i, in := range f.Instrs {
		if !in.Op.IsLocal() {
			continue
		}
		other := (in.Imm + seed%3) % uint64(len(types))
		if types[other] == types[in.Imm] && types[other].Defaultable() {
			f.Instrs[i].Imm = other
		}
	}
}
