package equivalence_test

import (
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
