package equivalence_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/equivalence"
	"wasm-outline/outline/internal/pack"
)

func TestDataMustLeaveTheSameState(t *testing.T) {
	const (
		head = `(import "env" "f" (func $f)) (import "env" "memory" (memory 1))
			(global $g (mut i32) (i32.const 0)) (func $old (data.drop 1)) `
		old = head + `(start $old) (data (i32.const 8) "aaaa\00") (data "passive")`
		// The unpacker copies the one "a" that is stored.
		copies = `(i32.store (i32.const 8) (i32.mul (i32.load8_u (i32.const 11)) (i32.const 0x01010101)))`
		packed = head + `(func $new ` + copies +
			` (call $old)) (start $new) (data (i32.const 11) "a\00") (data "passive")`
	)
	check := func(before, after string, w equivalence.DataWitness) error {
		w.Rewritten = true
		witness := equivalence.Witness{Funcs: []uint32{0, 1}, Data: w}
		return equivalence.Check(t.Context(), assemble(before), assemble(after), witness)
	}
	witness := equivalence.DataWitness{Unpackers: []uint32{2}}
	require.NoError(t, check(old, packed, witness))

	for _, c := range []struct{ from, to, cause string }{
		{`"a\00"`, `"b\00"`, "other bytes"},
		{`"a\00"`, `"a"`, "other bytes"},
		{`"a\00"`, `"a\00\00"`, "other bytes"},
		{`(call $old)`, `(i32.store8 (i32.const 60000) (i32.const 0)) (call $old)`, "other bytes"},
		{`(i32.const 0x01010101)`, `(i32.add (i32.load8_u (i32.const 0)) (i32.const 0x01010100))`, "other bytes"},
		{`"passive"`, `"passivE"`, "passive segment 1"},
		{`(data "passive")`, `(data (i32.const 0) "")`, "passive segment 1"},
		{`(data (i32.const 11)`, `(data (i32.const 65535)`, "out of bounds"},
		{`(call $old)`, ``, "does not end by calling"},
		{`(call $old)`, `(call $f)`, "does not end by calling"},
		{`(call $old)`, `(call $old) (call $old)`, "has the instruction call"},
		{`(call $old)`, `(call $f) (call $old)`, "has the instruction call"},
		{`(call $old)`, `return (call $old)`, "returned early"},
		{`(call $old)`, `(br_if 0 (i32.const 1)) (call $old)`, "returned early"},
		{`(call $old)`, `unreachable (call $old)`, "unreachable"},
		{`(call $old)`, `(loop (br 0)) (call $old)`, "out of fuel"},
		{`(call $old)`, `(global.set $g (i32.const 1)) (call $old)`, "global.set"},
		{`(call $old)`, `(drop (global.get $g)) (call $old)`, "global.get"},
		{`(call $old)`, `(drop (memory.grow (i32.const 1))) (call $old)`, "memory.grow"},
		{`(call $old)`, `(drop (memory.size)) (call $old)`, "memory.size"},
		{`(call $old)`, `(data.drop 1) (call $old)`, "data.drop"},
		{`(call $old)`, `(drop (i32.extend8_s (i32.const 1))) (call $old)`, "extend8_s"},
		{`(start $new)`, `(start $old)`, "not the start function"},
		{`(start $new)`, ``, "not the start function"},
	} {
		require.Contains(t, packed, c.from)
		assert.ErrorContains(t, check(old, strings.Replace(packed, c.from, c.to, 1), witness), c.cause, c.to)
	}

	assert.ErrorContains(t, check(old, packed, equivalence.DataWitness{}), "not the start function")
	assert.ErrorContains(t, check(old, old, equivalence.DataWitness{Unpackers: []uint32{1}}), "not new")
	unclaimed := equivalence.Check(t.Context(), assemble(old), assemble(packed),
		equivalence.Witness{Funcs: []uint32{0, 1}})
	assert.ErrorContains(t, unclaimed, "outside their code")

	trimmed := strings.Replace(old, `aaaa\00`, `aaaa`, 1)
	assert.ErrorContains(t, check(old, trimmed, equivalence.DataWitness{}), "other bytes")
	assert.NoError(t, check(old, trimmed, equivalence.DataWitness{ZeroFilled: true, Registers: 12}))
	lastByteUnknown := equivalence.DataWitness{ZeroFilled: true, Registers: 13}
	assert.ErrorContains(t, check(old, trimmed, lastByteUnknown), "other bytes")

	own := strings.NewReplacer(`(import "env" "memory" (memory 1))`, `(memory 1)`)
	assert.NoError(t, check(own.Replace(old), own.Replace(trimmed), equivalence.DataWitness{}))
	reused := equivalence.DataWitness{Reused: true}
	assert.ErrorContains(t, check(own.Replace(old), own.Replace(trimmed), reused), "other bytes")

	for _, memories := range []string{`(memory 1 1 shared))`, `(memory 1)) (import "env" "other" (memory 1))`} {
		reach := strings.NewReplacer(`(memory 1))`, memories)
		err := check(reach.Replace(old), reach.Replace(trimmed), equivalence.DataWitness{ZeroFilled: true})
		assert.ErrorContains(t, err, "others can reach")
	}
}

func TestDamagedPackingIsRefused(t *testing.T) {
	const line = "The quick brown fox jumps over the lazy dog, and then over another. "
	var words strings.Builder
	for i := range 40 {
		words.WriteString(line[i*7%len(line):])
	}
	for _, memory := range []string{`(memory 1)`, `(import "env" "memory" (memory 1))`} {
		before := assemble(memory + `(data (i32.const 1024) "` + words.String() + `")`)
		m, err := binary.Decode(t.Context(), before)
		require.NoError(t, err)
		plan, err := pack.NewPlan(t.Context(), m, pack.Options{Pack: true})
		require.NoError(t, err)
		packed, _, err := plan.Choose(m, pack.Budget{Room: cost.NoLimits()})
		require.NoError(t, err)
		packed.SetData(m)
		witness := equivalence.Witness{Data: equivalence.DataWitness{Rewritten: true}}
		witness.Data.Unpackers, err = packed.AddUnpacker(m)
		require.NoError(t, err)
		check := func() error { return equivalence.Check(t.Context(), before, binary.Encode(m), witness) }
		require.NoError(t, check())

		// The last bytes of a stream may hold bits that nothing reads.
		stream := slices.Clone(m.Datas[0].Bytes)
		m.Datas[0].Bytes = stream
		for i := 0; i < len(stream)-3; i += 5 {
			stream[i] ^= 1 << (i % 8)
			assert.Error(t, check(), "byte %d", i)
			stream[i] ^= 1 << (i % 8)
		}
		code := m.Funcs[0].Instrs
		for i, in := range code {
			if in.Op == ir.OpI32Add {
				code[i].Op = ir.OpI32Mul
				assert.Error(t, check(), "instruction %d", i)
				code[i] = in
			}
		}
	}
}

// withTables returns a module with records of a rising address and two small numbers, and that with its tables stored.
func withTables(t *testing.T, memory string) (before []byte, after *ir.Module, w equivalence.Witness) {
	var data strings.Builder
	for table, width := range []int{4, 6} {
		for row, address := 0, 0; row < 1200; row++ {
			address += 1 + row*row/7%5
			fmt.Fprintf(&data, `\%02x\%02x`, byte(address), byte(address>>8))
			for column := 2; column < width; column++ {
				fmt.Fprintf(&data, `\%02x`, 50*table+20*column+row*row*row/(11+column)%2)
			}
		}
		data.WriteString(strings.Repeat("text between them ", 200))
	}
	before = assemble(memory + `(data (i32.const 1024) "` + data.String() + `")`)
	after, err := binary.Decode(t.Context(), before)
	require.NoError(t, err)
	plan, err := pack.NewPlan(t.Context(), after, pack.Options{Pack: true, Coder: pack.Gzip})
	require.NoError(t, err)
	layout, notPacked, err := plan.Choose(after, pack.Budget{Room: cost.NoLimits()})
	require.NoError(t, err)
	require.Empty(t, notPacked)
	layout.SetData(after)
	w.Data.Rewritten = true
	w.Data.Unpackers, err = layout.AddUnpacker(after)
	require.NoError(t, err)
	return before, after, w
}

func TestWronglyRestoredTablesAreRefused(t *testing.T) {
	for _, memory := range []string{`(memory 1)`, `(import "env" "memory" (memory 1))`} {
		before, m, witness := withTables(t, memory)
		check := func() error { return equivalence.Check(t.Context(), before, binary.Encode(m), witness) }
		require.NoError(t, check())

		// The arguments of a call are a table's place, its rows, its width and the size of a field.
		start, calls := m.Funcs[*m.Start].Instrs, 0
		for i, in := range start {
			if in.Op != ir.OpCall {
				continue
			}
			calls++
			for at := i - 1; at >= 0 && start[at].Op == ir.OpI32Const; at-- {
				start[at].Imm ^= 8
				assert.Error(t, check(), "the argument at %d", at)
				start[at].Imm ^= 8
			}
		}
		assert.GreaterOrEqual(t, calls, 2)

		// This leaves a table unrestored, or the scratch space uncleared.
		for _, f := range m.Funcs {
			for i, in := range f.Instrs {
				if in.Op == ir.OpBrIf {
					f.Instrs[i] = ir.New(ir.OpDrop, 0)
					assert.ErrorContains(t, check(), "other bytes", "the loop that ends at %d", i)
					f.Instrs[i] = in
				}
			}
		}
	}
}

func TestScratchSpaceMustBeTheModulesOwn(t *testing.T) {
	const imported = `(import "env" "memory" (memory 1))`
	_, own, witness := withTables(t, `(memory 1)`)
	before, host, _ := withTables(t, imported)
	own.Imports, own.Memories = host.Imports, host.Memories
	assert.ErrorContains(t, equivalence.Check(t.Context(), before, binary.Encode(own), witness), "other bytes")
}

func TestTablesMayNotBeRestoredWhereOthersCouldSeeIt(t *testing.T) {
	before, m, witness := withTables(t, `(memory 1 1)`)
	old, err := binary.Decode(t.Context(), before)
	require.NoError(t, err)
	old.Memories[0].Shared, m.Memories[0].Shared = true, true
	err = equivalence.Check(t.Context(), binary.Encode(old), binary.Encode(m), witness)
	assert.ErrorContains(t, err, "others can reach")
}
