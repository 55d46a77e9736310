package equivalence_test

// Outlined modules, and their witnesses. Run hands none out, so the pipeline is run here.

import (
	"testing"

	"github.com/stretchr/testify/require"

	"wasm-outline/internal/debuginfo"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/equivalence"
	"wasm-outline/outline/internal/input"
	"wasm-outline/outline/internal/pass"
	"wasm-outline/outline/internal/unit"
)

// A pair is a module and what the outliner made of it.
type pair struct {
	before, after []byte
	old, new      *ir.Module
	helpers       map[uint32]bool
	claim         equivalence.Witness
}

func outlined(t testing.TB, module []byte, goal cost.Goal) *pair {
	in, err := input.Open(t.Context(), module, debuginfo.Options{}, nil)
	require.NoError(t, err)
	goal.MultiValueIfUsed = true
	u, err := unit.New(t.Context(), in, in.Model(goal), goal.Allowance())
	require.NoError(t, err)
	_, err = pass.Run(t.Context(), u, pass.Hooks{})
	require.NoError(t, err)
	p := &pair{before: module, after: binary.Encode(u.Module), helpers: map[uint32]bool{}, claim: u.Witness}
	p.old, p.new = decode(t, p.before), decode(t, p.after)
	for index, f := range u.Funcs {
		p.helpers[uint32(index)] = f.Helper != nil
	}
	require.NoError(t, equivalence.Check(t.Context(), p.before, p.after, p.claim))
	return p
}

func decode(t testing.TB, module []byte) *ir.Module {
	m, err := binary.Decode(t.Context(), module)
	require.NoError(t, err)
	return m
}
