package wast

import (
	"context"
	"errors"

	"wasm-outline/ir"
	"wasm-outline/ir/interp"
)

// exports finds what a registered module has under a name, or nil.
type exports func(name string) interp.Extern

// spectest makes the host module that every script may import. Its functions print nothing.
// https://github.com/WebAssembly/spec/tree/main/interpreter#spectest-host-module
func spectest(store *interp.Store) (exports, error) {
	printer := func(params ...ir.ValType) *interp.Func {
		return store.NewFunc(params, nil, func(context.Context, []interp.Value) ([]interp.Value, error) { return nil, nil })
	}
	global := func(v interp.Value) *interp.Global { return store.NewGlobal(v.Type, false, v) }
	var failure error
	table := func(is64 bool) *interp.Table {
		t, err := store.NewTable(ir.Limits{Min: 10, Max: 20, HasMax: true, Is64: is64}, ir.FuncRef, interp.Value{})
		failure = errors.Join(failure, err)
		return t
	}
	memory := func(shared bool) *interp.Memory {
		m, err := store.NewMemory(ir.Memory{Limits: ir.Limits{Min: 1, Max: 2, HasMax: true}, Shared: shared})
		failure = errors.Join(failure, err)
		return m
	}
	all := map[string]interp.Extern{
		"print": printer(), "print_i32": printer(ir.I32), "print_i64": printer(ir.I64),
		"print_f32": printer(ir.F32), "print_f64": printer(ir.F64),
		"print_i32_f32": printer(ir.I32, ir.F32), "print_f64_f64": printer(ir.F64, ir.F64),
		"global_i32": global(interp.I32(666)), "global_i64": global(interp.I64(666)),
		"global_f32": global(interp.F32(666.6)), "global_f64": global(interp.F64(666.6)),
		"table": table(false), "table64": table(true),
		"memory": memory(false), "shared_memory": memory(true),
	}
	return func(name string) interp.Extern { return all[name] }, failure
}
