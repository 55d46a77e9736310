package binary_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

func TestSectionsBeginAtTheirID(t *testing.T) {
	m, err := binary.Skim([]byte(binary.Magic + "\x01\x00\x00\x00" + "\x01\x01\x00" + "\x00\x02\x01x"))
	require.NoError(t, err)
	require.Equal(t, []ir.Section{
		{ID: ir.TypeSection, Span: ir.Span{Start: 8, End: 11}, Payload: 10},
		{ID: ir.CustomSection, Name: "x", Span: ir.Span{Start: 11, End: 15}, Payload: 13},
	}, m.Sections)
}
