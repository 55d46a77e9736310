package host

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/text"
)

func parse(t *testing.T, fields string) *ir.Module {
	t.Helper()
	m, err := text.Parse([]byte("(module " + fields + ")"))
	require.NoError(t, err)
	return m
}

func TestRecognize(t *testing.T) {
	const page = `(import "env" "memory" (memory 1 1))`
	for fields, want := range map[string]string{
		`(func (export "interface_version_8") (export "allocate"))`:   "CosmWasm",
		`(func (export "cosmwasm_vm_version_4") (export "allocate"))`: "CosmWasm",
		`(func (export "allocate"))`:                                  "",

		`(import "env" "value_return" (func (param i64 i64)))`: "NEAR",
		`(import "env" "input" (func (param i64)))`:            "NEAR",
		`(import "env" "input" (func (param i32)))`:            "",
		`(import "env" "input" (func))`:                        "",

		`(@custom "contractenvmetav0" "")`: "Soroban",

		`(import "ic0" "msg_reply" (func))`:        "the Internet Computer",
		`(func (export "canister_query greet"))`:   "the Internet Computer",
		`(@custom "icp:public candid:service" "")`: "the Internet Computer",

		page + `(func (export "update"))`:                             "WASM-4",
		page + `(import "env" "blit" (func)) (func (export "start"))`: "WASM-4",
		page + `(import "env" "now" (func)) (func (export "update"))`: "",
		page: "",
		`(import "env" "memory" (memory 2)) (func (export "update"))`: "",
		`(memory 1) (func (export "update"))`:                         "",
		``:                                                            "",
	} {
		skimmed, err := binary.Skim(binary.Encode(parse(t, fields)))
		require.NoError(t, err)
		got := ""
		if h := Recognize(skimmed); h != nil {
			got = h.Name
		}
		assert.Equal(t, want, got, fields)
	}
}

func TestMeasure(t *testing.T) {
	m := parse(t, `
		(type (func (result i32 i32)))
		(import "env" "f" (func $f (param i32 i32 i32 i32)))
		(import "env" "g" (global i32))
		(global i32 (i32.const 0))
		(memory 1)
		(func (param i32 i64) (local f32 f32 f32)
			block loop end end)
		(func (param i32) (local i32)
			global.get 0 i32.load if local.get 0 local.get 0 i32.store end)`)
	assert.Equal(t, Limits{
		Funcs: 3, DefinedFuncs: 2, Types: 4, Globals: 2,
		Params: 4, Results: 2, TotalParams: 3,
		Locals: 3, TotalLocals: 4, Blocks: 2, TotalBlocks: 3,
		BodyBytes: 19, BodyInstrs: 8, Complexity: 103,
	}, Measure(m))
}

func TestOnlyTheLimitsThatTheInputKeptBind(t *testing.T) {
	kept := cosmWasm.Limits.KeptBy(Limits{Locals: 101, TotalParams: 10_000})
	assert.NoError(t, kept.Check(Limits{Locals: 500, TotalParams: 10_000, Globals: 5_000}))
	assert.EqualError(t, kept.Check(Limits{TotalParams: 10_001}), "10001 parameters in all, where the limit is 10000")
}

func TestEveryLimitIsChecked(t *testing.T) {
	for i := range reflect.TypeFor[Limits]().NumField() {
		var limits, usage Limits
		reflect.ValueOf(&limits).Elem().Field(i).SetInt(1)
		reflect.ValueOf(&usage).Elem().Field(i).SetInt(2)
		assert.Error(t, limits.Check(usage))
		assert.Zero(t, limits.KeptBy(usage))
	}
}

func TestAModuleIsStandaloneIfItImportsWASIAndNoGlue(t *testing.T) {
	write := ir.Import{Module: "wasi_snapshot_preview1", Name: "fd_write"}
	for want, lists := range map[bool][][]ir.Import{
		true: {
			{write}, {{Module: "wasi:cli/stdout@0.2.0", Name: "get-stdout"}},
			{write, {Module: "extism:host/env", Name: "alloc"}}, {write, {Module: "env", Name: "proxy_log"}},
		},
		false: {
			nil, {{Module: "env", Name: "log"}}, {write, {Module: "env", Name: "emscripten_resize_heap"}},
			{write, {Module: "gojs", Name: "syscall/js.valueGet"}}, {write, {Module: "env", Name: "napi_throw"}},
		},
	} {
		for _, imports := range lists {
			assert.Equal(t, want, IsStandalone(&ir.Module{Imports: imports}), imports)
		}
	}
}
