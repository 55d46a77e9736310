package gen

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"wasm-outline/ir"
	"wasm-outline/ir/interp"
)

// traceFuel is many times what the longest call of any program takes.
const traceFuel = 20_000_000

// Arguments returns what [Trace] passes: it calls each exported function with
// the first, then each with the second, and so on.
func Arguments() []int32 { return []int32{1, -1640531527, 6, 0} }

// Answer returns what an import answers, given its last answer (at first 0) and
// its argument. The last answer of all thus stands for the whole sequence of calls.
func Answer(last, argument int32) int32 { return last*31 + argument + 1 }

// Trace runs a program in the interpreter, or any other module that imports only
// functions. It returns a line for each call, with how it ended and the imports'
// last answer, and then one for each exported global and memory. A trap's cause
// follows " # ", since engines word it differently. A call that does not end is an error.
func Trace(ctx context.Context, m *ir.Module) ([]string, error) {
	var answer int32
	inst, err := interp.NewStore(interp.Limits{Fuel: traceFuel}).Load(m, nil)
	if err != nil {
		return nil, err
	}
	err = inst.Link(ctx, func(i ir.Import) interp.Extern {
		if i.Kind != ir.ExternFunc {
			return nil
		}
		stub := func(_ context.Context, args []interp.Value) ([]interp.Value, error) {
			for _, v := range args {
				answer = Answer(answer, digest(v))
			}
			return Values(inst.Funcs[i.Index].Results(), answer), nil
		}
		return inst.NewFunc(m.Funcs[i.Index].Type, stub)
	})
	if err == nil {
		err = inst.Start(ctx)
	}
	if trap, ok := errors.AsType[interp.Trap](err); ok {
		return []string{"no instance # " + string(trap)}, nil
	} else if err != nil {
		return nil, err
	}
	var lines []string
	for _, argument := range Arguments() {
		for _, e := range m.Exports {
			if e.Kind != ir.ExternFunc || slices.ContainsFunc(m.FuncType(e.Index).Params, needsObject) {
				continue
			}
			end, cause, err := call(ctx, inst.Funcs[e.Index], argument)
			if err != nil {
				return nil, fmt.Errorf("%s(%d): %w", e.Name, argument, err)
			}
			lines = append(lines, fmt.Sprintf("%s(%d): %s, imports %d%s", e.Name, argument, end, answer, cause))
		}
	}
	for _, e := range m.Exports {
		switch e.Kind {
		case ir.ExternGlobal:
			lines = append(lines, fmt.Sprintf("%s: %d", e.Name, digest(inst.Globals[e.Index].Get())))
		case ir.ExternMemory:
			lines = append(lines, fmt.Sprintf("%s: %d", e.Name, crc32.ChecksumIEEE(inst.Memories[e.Index].Bytes())))
		}
	}
	return lines, nil
}

func call(ctx context.Context, f *interp.Func, argument int32) (end, cause string, err error) {
	results, err := f.Call(ctx, Values(f.Params(), argument)...)
	switch err.(type) { //nolint:errorlint // Call wraps neither.
	case interp.Trap:
		return "trap", " # " + err.Error(), nil
	case *interp.Exception:
		return "exception", "", nil
	}
	for _, v := range results {
		end += fmt.Sprint(digest(v))
	}
	return end, "", err
}

func needsObject(t ir.ValType) bool { return !t.Defaultable() }

// Values makes numbers that have the bits of n, and nulls.
func Values(types []ir.ValType, n int32) []interp.Value {
	list := make([]interp.Value, len(types))
	for i, t := range types {
		list[i].Type = t
		if !t.IsRef() {
			list[i].Bits = uint64(uint32(n))
		}
	}
	return list
}

// digest returns an i32 as it is, and any other value folded into one.
func digest(v interp.Value) int32 {
	if v.Type.IsRef() {
		return int32(v.Kind())
	}
	bits := v.Bits + 3*v.High
	return int32(bits) + 5*int32(bits>>32)
}
