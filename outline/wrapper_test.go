package outline_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/ir/binary"
	"wasm-outline/ir/text"
	"wasm-outline/outline"
)

func TestAssemblyKeepsItsBytes(t *testing.T) {
	module := func(export string) []byte {
		const body = "(result i32) i32.const 6 i32.const 7 i32.mul"
		m, err := text.Parse([]byte(`(func $named (export "` + export + `") ` + body + ")"))
		require.NoError(t, err)
		return binary.Encode(m)
	}
	opts := outline.Options{Level: outline.Smallest, Debug: outline.DebugOptions{StripDebug: true}}
	for export, stays := range map[string]bool{"webcilVersion": true, "version": false} {
		result, err := outline.Run(t.Context(), module(export), opts)
		require.NoError(t, err)
		assert.Equal(t, stays, string(result.Module) == string(module(export)), export)
		assert.Len(t, result.Module, result.After.File)
		assert.Positive(t, result.After.Gzip)
	}

	opts.Fit = len(module("webcilVersion")) - 1
	_, err := outline.Run(t.Context(), module("webcilVersion"), opts)
	assert.Equal(t, &outline.FitError{Wanted: opts.Fit, Smallest: opts.Fit + 1}, err)
}
