package gen

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"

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

// Trace runs a program, or a rewritten one, in the interpreter. It returns a
// line for each call, with how it ended and the imports' last answer, and then one
// for each exported global and memory. A trap's cause follows " # ", since engines
// word it differently. A call that does not end is an error.
func Trace(ctx context.Context, m *ir.Module) ([]string, error) {
	var answer int32
	store := interp.NewStore(interp.Limits{Fuel: traceFuel})
	host := store.NewFunc(i32, i32, func(_ context.Context, args []interp.Value) ([]interp.Value, error) {
		answer = Answer(answer, int32(args[0].Bits))
		return []interp.Value{interp.I32(answer)}, nil
	})
	inst, err := store.Instantiate(ctx, m, func(ir.Import) interp.Extern { return host })
	if err != nil {
		return nil, err
	}
	var lines []string
	for _, argument := range Arguments() {
		for _, e := range m.Exports {
			if e.Kind != ir.ExternFunc {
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
			lines = append(lines, fmt.Sprintf("%s: %d", e.Name, int32(inst.Globals[e.Index].Get().Bits)))
		case ir.ExternMemory:
			lines = append(lines, fmt.Sprintf("%s: %d", e.Name, crc32.ChecksumIEEE(inst.Memories[e.Index].Bytes())))
		}
	}
	return lines, nil
}

func call(ctx context.Context, f *interp.Func, argument int32) (end, cause string, err error) {
	var args []interp.Value
	for range f.Params() {
		args = append(args, interp.I32(argument))
	}
	results, err := f.Call(ctx, args...)
	if trap, ok := errors.AsType[interp.Trap](err); ok {
		return "trap", " # " + string(trap), nil
	}
	if _, ok := errors.AsType[*interp.Exception](err); ok {
		return "exception", "", nil
	}
	for _, v := range results {
		end += fmt.Sprint(int32(v.Bits))
	}
	return end, "", err
}
