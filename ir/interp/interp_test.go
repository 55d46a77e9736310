package interp_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/interp"
	"wasm-outline/ir/text"
	"wasm-outline/ir/validate"
)

func parse(t testing.TB, source string) *ir.Module {
	t.Helper()
	m, err := text.Parse([]byte(source))
	require.NoError(t, err)
	return m
}

func instantiate(t testing.TB, s *interp.Store, source string, imports ...interp.Extern) *interp.Instance {
	t.Helper()
	inst, err := s.Instantiate(t.Context(), parse(t, source), func(ir.Import) (e interp.Extern) {
		e = imports[0]
		imports = imports[1:]
		return e
	})
	require.NoError(t, err)
	return inst
}

// call calls an export that takes i32s and gives one.
func call(t testing.TB, inst *interp.Instance, name string, args ...int32) int32 {
	t.Helper()
	var values []interp.Value
	for _, n := range args {
		values = append(values, interp.I32(n))
	}
	results, err := inst.Invoke(t.Context(), name, values...)
	require.NoError(t, err, name)
	return int32(results[0].Bits)
}

func TestLimits(t *testing.T) {
	fuel := interp.Limits{Fuel: 1_000_000}
	for name, c := range map[string]struct {
		limits interp.Limits
		body   string
		want   error
	}{
		"loop":       {fuel, `(loop (br 0))`, interp.ErrFuel},
		"table loop": {fuel, `(loop (br_table 0 0 (i32.const 5)))`, interp.ErrFuel},
		"tail calls": {fuel, `(return_call $f)`, interp.ErrFuel},
		"throws":     {fuel, `(loop (try_table (catch_all 0) (throw $e)))`, interp.ErrFuel},
		"one long fill": {
			interp.Limits{Fuel: 1000}, `(memory.fill (i32.const 0) (i32.const 0) (i32.const 65536))`, interp.ErrFuel,
		},
		"recursion":   {interp.Limits{}, `(call $f)`, interp.ErrStack},
		"huge frames": {interp.Limits{}, "(local" + strings.Repeat(" v128", 40_000) + ") (call $f)", interp.ErrStack},
		"huge array":  {interp.Limits{}, `(drop (array.new_default $a (i32.const -1)))`, interp.ErrMemory},
		"endless list": {
			interp.Limits{Heap: 1 << 20}, `(local anyref) ` +
				`(loop (local.set 0 (array.new_fixed $a 1 (local.get 0))) (br 0))`, interp.ErrMemory,
		},
		"wait": {fuel, `(drop (memory.atomic.wait32 (i32.const 0) (i32.const 0) (i64.const -1)))`, interp.ErrDeadlock},
	} {
		source := `(type $a (array anyref)) (memory 1 1 shared) (tag $e) (func $f (export "f") ` + c.body + ")"
		inst := instantiate(t, interp.NewStore(c.limits), source)
		for range 2 { // and the store stays usable
			_, err := inst.Invoke(t.Context(), "f")
			assert.Equal(t, c.want, err, name)
		}
	}
}

func TestMemoryAndTablesShareOneLimit(t *testing.T) {
	inst := instantiate(t, interp.NewStore(interp.Limits{Memory: 3<<16 + 80}), `(memory 1) (table 0 funcref)
		(func (export "memory") (param i32) (result i32) (memory.grow (local.get 0)))
		(func (export "table") (param i32) (result i32) (table.grow (ref.null func) (local.get 0)))`)
	assert.Equal(t, []int32{-1, 1, -1, 0},
		[]int32{call(t, inst, "memory", 3), call(t, inst, "memory", 2), call(t, inst, "table", 11),
			call(t, inst, "table", 10)})
	for _, huge := range []string{`(memory i64 0x1000000000000)`, `(table i64 0xffffffffffffffff funcref)`} {
		_, err := interp.NewStore(interp.Limits{}).Instantiate(t.Context(), parse(t, huge), nil)
		assert.Equal(t, interp.ErrMemory, err)
	}
}

func TestFuelCountsInstructions(t *testing.T) {
	s := interp.NewStore(interp.Limits{})
	inst := instantiate(t, s, `(func (export "f") (param i32) (result i32)
		(loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1))))) (local.get 0))`)
	call(t, inst, "f", 1_000_000) // across several looks at the context
	assert.InDelta(t, 2_000_000, s.FuelUsed(), 10)
}

func TestContextStopsARun(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s := interp.NewStore(interp.Limits{})
	stop := s.NewFunc(nil, nil, func(context.Context, []interp.Value) ([]interp.Value, error) {
		cancel()
		return nil, nil
	})
	endless := `(import "" "" (func)) (func (export "f") (call 0) (loop (br 0)))`
	_, err := instantiate(t, s, endless, stop).Invoke(ctx, "f")
	assert.ErrorIs(t, err, context.Canceled)
}

func TestDepth(t *testing.T) {
	const countdown = `(func $f (export "f") (param i32) (result i32)
		(if (result i32) (local.get 0) (then (%s $f (i32.sub (local.get 0) (i32.const 1)))) (else (i32.const 7))))`
	oneFrame := instantiate(t, interp.NewStore(interp.Limits{Depth: 1}), fmt.Sprintf(countdown, "return_call"))
	assert.EqualValues(t, 7, call(t, oneFrame, "f", 1_000_000))
	inst := instantiate(t, interp.NewStore(interp.Limits{Depth: 500_000}), fmt.Sprintf(countdown, "call"))
	assert.EqualValues(t, 7, call(t, inst, "f", 499_999))
	_, err := inst.Invoke(t.Context(), "f", interp.I32(500_000))
	assert.Equal(t, interp.ErrStack, err)
}

func TestDeepAndWideCode(t *testing.T) {
	const n = 100_000
	many := strings.Repeat(" i32", 20)
	inst := instantiate(t, interp.NewStore(interp.Limits{}),
		`(func (export "deep") (result i32)`+strings.Repeat(" block (result i32)", n)+
			fmt.Sprintf(" i32.const 3 br %d", n/2)+strings.Repeat(" end", n)+")"+
			`(func (export "tall") (param i32) (result i32)`+
			strings.Repeat(" local.get 0 i32.const 1 local.set 0", n)+strings.Repeat(" i32.add", n-1)+")"+
			`(func (export "wide") (param i32) (result i32) (block (result`+many+`) i32.const 1000`+
			strings.Repeat(" local.get 0 i32.const 2", 10)+" local.get 0 br_if 0 unreachable)"+
			strings.Repeat(" i32.add", 19)+")")
	assert.EqualValues(t, 3, call(t, inst, "deep"))
	assert.EqualValues(t, n+4, call(t, inst, "tall", 5))
	assert.EqualValues(t, 70, call(t, inst, "wide", 5))
}

func TestGarbageIsFreedAndTheRestKept(t *testing.T) {
	s := interp.NewStore(interp.Limits{Heap: 1 << 16})
	inst := instantiate(t, s, `(type $box (struct (field i32) (field (ref null $box))))
		(global $g (mut (ref null $box)) (ref.null $box)) (table 1 (ref null $box)) (tag $e (param (ref $box)))
		(func $box (export "box") (param i32) (result (ref $box))
			(struct.new $box (i32.const 0) (struct.new $box (local.get 0) (ref.null $box))))
		(func $open (export "open") (param (ref null $box)) (result i32)
			(struct.get $box 0 (struct.get $box 1 (local.get 0))))
		(func $churn (local i32) (loop (drop (call $box (i32.const -1)))
			(br_if 0 (i32.lt_u (local.tee 0 (i32.add (local.get 0) (i32.const 1))) (i32.const 10000)))))
		(func (export "f") (result i32) (local (ref $box))
			(global.set $g (call $box (i32.const 1))) (table.set (i32.const 0) (call $box (i32.const 2)))
				(local.set 0 (call $box (i32.const 4)))
			(call $box (i32.const 8))
			try (result (ref $box)) try (throw $e (call $box (i32.const 16))) catch_all
				(call $churn) rethrow 0 end unreachable catch $e end
			(call $open) (local.set 0 (struct.new $box (local.get 0))) (call $open)
			(i32.add (struct.get $box 0 (local.get 0))) (i32.add (call $open (struct.get $box 1 (local.get 0))))
			(i32.add (call $open (global.get $g))) (i32.add (call $open (table.get (i32.const 0)))))`)
	held, err := inst.Invoke(t.Context(), "box", interp.I32(32))
	require.NoError(t, err)
	assert.EqualValues(t, 31, call(t, inst, "f"))
	opened, err := inst.Invoke(t.Context(), "open", held...)
	require.NoError(t, err)
	assert.Equal(t, interp.I32(32), opened[0])
}

func TestHostFunctions(t *testing.T) {
	s, i32 := interp.NewStore(interp.Limits{}), []ir.ValType{ir.I32}
	tag, broken := s.NewTag(i32), errors.New("broken")
	var inst *interp.Instance
	host := s.NewFunc(i32, i32, func(ctx context.Context, args []interp.Value) ([]interp.Value, error) {
		switch args[0].Bits {
		case 0:
			return nil, &interp.Exception{Tag: tag, Values: []interp.Value{interp.I32(40)}}
		case 1:
			return inst.Invoke(ctx, "tail", interp.I32(0))
		case 2:
			return inst.Invoke(ctx, "catch", args...)
		case 3:
			return nil, broken
		}
		return []interp.Value{interp.I64(0)}, nil
	})
	inst = instantiate(t, s, `(import "" "" (func $host (param i32) (result i32))) (import "" "" (tag $e (param i32)))
		(func (export "tail") (param i32) (result i32)
			(try_table (result i32) (catch $e 0) (return_call $host (local.get 0))))
		(func (export "catch") (param i32) (result i32)
			(try_table (result i32) (catch $e 0) (call $host (local.get 0))))`, host, tag)
	assert.EqualValues(t, 40, call(t, inst, "catch", 0))
	assert.EqualValues(t, 40, call(t, inst, "catch", 1), "thrown through the host")
	invoke := func(name string, args ...interp.Value) error {
		_, err := inst.Invoke(t.Context(), name, args...)
		return err
	}
	assert.Equal(t, &interp.Exception{Tag: tag, Values: []interp.Value{interp.I32(40)}}, invoke("tail", interp.I32(0)))
	assert.Equal(t, interp.ErrStack, invoke("catch", interp.I32(2)))
	assert.Equal(t, broken, invoke("catch", interp.I32(3)))
	assert.EqualError(t, invoke("catch", interp.I32(4)),
		"the answer of a host function: expected i32, found (i64.const 0)")
	assert.EqualError(t, invoke("catch"), "arguments: expected 1 values, found 0")
	assert.EqualError(t, invoke("other"), `no function is exported as "other"`)
}

func TestValuesOfAnotherStoreAreRefused(t *testing.T) {
	const source = `(type $s (struct)) (func (export "new") (result anyref) (struct.new $s)) ` +
		`(func (export "take") (param anyref))`
	foreign, err := instantiate(t, interp.NewStore(interp.Limits{}), source).Invoke(t.Context(), "new")
	require.NoError(t, err)
	inst := instantiate(t, interp.NewStore(interp.Limits{}), source)
	for _, v := range []interp.Value{foreign[0], {Type: ir.AnyRef, Bits: 12345}} {
		_, err = inst.Invoke(t.Context(), "take", v)
		assert.ErrorContains(t, err, "arguments")
	}
}

func TestFunctionsAreReadOnTheirFirstCall(t *testing.T) {
	m := parse(t, `(func (export "good") (result i32) (i32.const 1)) (func (export "bad") (result i32) (i32.const 1))`)
	m.Funcs[1].Instrs[0].Op = ir.OpI64Const
	file := binary.Encode(m)
	skimmed, err := binary.Skim(file)
	require.NoError(t, err)
	inst, err := interp.NewStore(interp.Limits{}).Load(skimmed, file)
	require.NoError(t, err)
	require.NoError(t, inst.Link(t.Context(), nil))
	assert.EqualValues(t, 1, call(t, inst, "good"))
	_, err = inst.Invoke(t.Context(), "bad")
	assert.ErrorAs(t, err, new(*validate.Error))
}

func TestRollback(t *testing.T) {
	s := interp.NewStore(interp.Limits{})
	inst := instantiate(t, s, `(type $box (struct (field (mut i32))))
		(memory 1) (table 1 funcref) (data (i32.const 4090) "0123456789") (data $d "x") (elem $s func $change)
		(global $n (mut i32) (i32.const 5)) (global $box (ref $box) (struct.new $box (i32.const 7)))
		(func $change (export "change") (result i32)
			(i64.store (i32.const 4092) (i64.const -1))
			(drop (memory.grow (i32.const 1)))
			(i32.store (i32.const 70000) (i32.add (i32.load (i32.const 70000)) (i32.const 1)))
			(memory.init $d (i32.const 9000) (i32.const 0) (i32.const 1)) (data.drop $d)
			(table.init $s (i32.const 0) (i32.const 0) (i32.const 1)) (elem.drop $s)
			(drop (table.grow (ref.null func) (i32.const 3)))
			(global.set $n (i32.add (global.get $n) (i32.const 1)))
			(struct.set $box 0 (global.get $box) (i32.add (struct.get $box 0 (global.get $box)) (i32.const 1)))
			(struct.set $box 0 (struct.new_default $box) (i32.const 1))
			(i32.add (i32.add (global.get $n) (i32.load (i32.const 70000))) (struct.get $box 0 (global.get $box))))
		(func (export "idle"))`)
	memory, table := inst.Memories[0], inst.Tables[0]
	before := slices.Clone(memory.Bytes())
	s.Checkpoint()
	for range 3 {
		assert.EqualValues(t, 6+1+8, call(t, inst, "change"))
		var chunks []uint64
		for address := range memory.Changed() {
			chunks = append(chunks, address/interp.ChunkSize)
		}
		assert.Equal(t, []uint64{0, 1, 17, 2}, chunks)
		assert.True(t, table.Changed())
		assert.Equal(t, inst.Funcs[:1], s.Entered())
		assert.Equal(t, []interp.Value{inst.Globals[1].Get()}, slices.Collect(s.ChangedObjects()))

		s.Rollback()
		assert.True(t, slices.Equal(before, memory.Bytes()))
		assert.False(t, table.Changed())
		assert.Equal(t, 1, table.Len())
		assert.Equal(t, interp.RefNull, table.Get(0).Kind())
		assert.Empty(t, s.Entered())
	}
}

func TestTrackBlocks(t *testing.T) {
	s := interp.NewStore(interp.Limits{})
	s.TrackBlocks()
	inst := instantiate(t, s, `(func (export "f") (param i32) (result i32)
		(block (block (br_table 0 1 (local.get 0))) (return (i32.const 1)))
		(if (result i32) (i32.eq (local.get 0) (i32.const 1)) (then (i32.const 2)) (else (i32.const 3))))`)
	for _, c := range []struct{ arg, result, seen int32 }{{0, 1, 1}, {0, 1, 1}, {1, 2, 3}, {2, 3, 4}} {
		assert.False(t, inst.Funcs[0].Explored())
		assert.Equal(t, c.result, call(t, inst, "f", c.arg))
		assert.EqualValues(t, c.seen, s.BlocksSeen())
	}
	assert.True(t, inst.Funcs[0].Explored())
}

func TestForgetBlocks(t *testing.T) {
	s := interp.NewStore(interp.Limits{})
	s.TrackBlocks()
	inst := instantiate(t, s, `(func (export "f") (param i32) (result i32) `+
		`(if (result i32) (local.get 0) (then (i32.const 2)) (else (i32.const 3))))`)
	s.Checkpoint()
	for _, isNew := range []bool{true, false} {
		call(t, inst, "f", 1)
		assert.Equal(t, 1, s.BlocksSeen())
		assert.Equal(t, isNew, s.ForgetBlocks())
		assert.Zero(t, s.BlocksSeen())
	}
}

func TestChangedGlobals(t *testing.T) {
	s := interp.NewStore(interp.Limits{})
	inst := instantiate(t, s, `(global (mut i32) (i32.const 1)) (global (mut i32) (i32.const 2)) `+
		`(global i32 (i32.const 3))
		(func (export "f") (result i32) (global.set 1 (i32.const 7)) (global.set 1 (global.get 2)) (global.get 1))`)
	s.Checkpoint()
	for range 2 {
		require.Error(t, inst.Globals[2].Set(interp.I64(4)))
		require.NoError(t, inst.Globals[2].Set(interp.I32(4)))
		assert.EqualValues(t, 4, call(t, inst, "f"))
		want := map[*interp.Global]interp.Value{inst.Globals[1]: interp.I32(2), inst.Globals[2]: interp.I32(3)}
		assert.Equal(t, want, maps.Collect(s.ChangedGlobals()))
		s.Rollback()
		assert.Empty(t, maps.Collect(s.ChangedGlobals()))
	}
}

func TestTrace(t *testing.T) {
	s := interp.NewStore(interp.Limits{})
	inst := instantiate(t, s, `(memory 1) (data (i32.const 12) "\05")
		(func (export "f") (param i32) (result i32) (i32.lt_u (i32.const 3) (i32.load offset=4 (local.get 0))))`)
	s.Checkpoint()
	for range 2 {
		var events []interp.Event
		s.Trace(func(e interp.Event) { events = append(events, e) })
		assert.EqualValues(t, 1, call(t, inst, "f", 8))
		s.Rollback()
		assert.EqualValues(t, 0, call(t, inst, "f", 0))
		s.Rollback()
		for i := range events {
			events[i].Pos = 0
		}
		assert.Equal(t, []interp.Event{{Op: ir.OpI32Load, X: 8, Y: 4}, {Op: ir.OpI32LtU, X: 3, Y: 5}}, events)
	}
}

// Any module that decodes must end in results or an error, within its limits.
func FuzzRun(f *testing.F) {
	for _, name := range []string{"compute", "untyped"} {
		f.Add(binary.Encode(parseFile(f, "testdata/"+name+".wat")))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		m, err := binary.Decode(t.Context(), file)
		if err != nil {
			return
		}
		s := interp.NewStore(interp.Limits{Fuel: 10_000, Memory: 1 << 20, Heap: 1 << 12})
		inst, err := s.Instantiate(t.Context(), m, nil)
		if err != nil {
			return
		}
		for _, f := range inst.Funcs {
			var args []interp.Value
			for _, p := range f.Params() {
				args = append(args, interp.Value{Type: p})
			}
			results, err := f.Call(t.Context(), args...)
			for i, v := range results {
				require.True(t, err == nil && s.Matches(v, f.Results()[i]))
			}
		}
	})
}
