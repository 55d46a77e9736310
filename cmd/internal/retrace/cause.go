package retrace

// The cause of a trap. Where a frame has no offset, it tells which instructions may have trapped.

import (
	"slices"
	"strings"

	"wasm-outline/internal/pairing"
	"wasm-outline/ir"
)

// causeIn returns in lower case what a line gives as the cause of a trap, in wazero, JavaScript or WAMR.
func causeIn(text string) (cause string, found bool) {
	for _, marker := range []string{"wasm error: ", "RuntimeError: ", wamrError} {
		if _, cause, found = strings.Cut(text, marker); found {
			return strings.ToLower(cause), true
		}
	}
	return "", false
}

// causes has the words that engines begin with, and parts of the names of the opcodes that fit them.
var causes = []struct{ words, opcodes []string }{
	{[]string{"unreachable"}, []string{"unreachable"}},
	{[]string{"integer divide by zero", "division by zero"}, []string{".div_", ".rem_"}},
	{[]string{"integer overflow"}, []string{".div_s", ".trunc_"}},
	{[]string{"invalid conversion to integer", "out of bounds trunc"}, []string{".trunc_"}},
	{[]string{"out of bounds memory access"}, []string{".load", ".store", ".atomic.", "memory."}},
	{
		[]string{
			"invalid table access", "indirect call type mismatch", "call_indirect", "out of bounds call_indirect",
			"undefined element", "uninitialized element",
		},
		[]string{"table.", "_indirect"},
	},
}

// mayCause reports whether an instruction can end a trace whose cause was given as trap, in lower case.
func mayCause(op ir.Opcode, trap string) bool {
	if !pairing.IsMark(op) && op != ir.OpUnreachable {
		return false
	}
	for _, c := range causes {
		if slices.ContainsFunc(c.words, func(words string) bool { return strings.HasPrefix(trap, words) }) {
			return slices.ContainsFunc(c.opcodes, func(part string) bool { return strings.Contains(op.String(), part) })
		}
	}
	return true
}
