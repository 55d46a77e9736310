// Package unittest makes units from text, for the tests of the passes.
package unittest

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"wasm-outline/internal/debuginfo"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/text"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/equivalence"
	"wasm-outline/outline/internal/input"
	"wasm-outline/outline/internal/unit"
)

// Parse returns a module that was written as text.
func Parse(t *testing.T, source string) *ir.Module {
	t.Helper()
	m, err := text.Parse([]byte(source))
	require.NoError(t, err)
	return m
}

// New returns a unit that no pass has changed.
func New(t *testing.T, m *ir.Module, goal cost.Goal) *unit.Unit {
	t.Helper()
	in, err := input.Open(t.Context(), binary.Encode(m), debuginfo.Options{StripDebug: true}, nil)
	require.NoError(t, err)
	u, err := unit.New(t.Context(), in, in.Model(goal), goal.Allowance())
	require.NoError(t, err)
	return u
}

// Check proves that a unit still does what its input did.
func Check(t *testing.T, u *unit.Unit) {
	t.Helper()
	require.NoError(t, equivalence.Check(t.Context(), u.Input.File, binary.Encode(u.Module), u.Witness))
}

// Code returns a function's instructions as words, without the final end. It shows
// only the first immediate of each.
func Code(u *unit.Unit, index int) string {
	var words []string
	instrs := u.Module.Funcs[index].Instrs
	for _, in := range instrs[:len(instrs)-1] {
		words = append(words, in.Op.String())
		if kind := in.Op.Info().Imm; kind != ir.ImmNone && kind != ir.ImmBlock {
			words = append(words, strconv.FormatUint(in.Imm, 10))
		}
	}
	return strings.Join(words, " ")
}
