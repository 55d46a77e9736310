package main

import (
	"strings"
	"testing"

	"wasm-outline/internal/infile"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWrapperIsKnownByItsShape(t *testing.T) {
	module := func(instructions, payload int) []byte {
		data, err := infile.AsBinary("a.wat", []byte("(func"+strings.Repeat(" nop", instructions)+`) (data "`+strings.Repeat("x", payload)+`")`))
		require.NoError(t, err)
		return data
	}
	assert.True(t, isWrapper(module(10, 5000), true))
	assert.False(t, isWrapper(module(10, 5000), false), "it was named")
	assert.False(t, isWrapper(module(10, 10), true), "a small program")
	assert.False(t, isWrapper(module(1000, 5000), true), "a program with data")
}
