package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestGeneratedTableIsCurrent(t *testing.T) {
	list, err := os.ReadFile("../../opcodes.txt")
	require.NoError(t, err)
	committed, err := os.ReadFile("../../opcodes_gen.go")
	require.NoError(t, err)
	source, err := generate(string(list))
	require.NoError(t, err)
	require.Equal(t, string(source), string(committed), "run go generate ./ir")
}
