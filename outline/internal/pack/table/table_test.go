package table

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheExampleOfThePackage(t *testing.T) {
	rows := []byte{0x10, 0x40, 1, 0x18, 0x40, 0, 0x20, 0x40, 1}
	table := Table{Rows: 3, Width: 3, Differences: []Field{{0, 2}}}
	assert.Equal(t, []byte{0x10, 0x40, 1, 8, 0, 0, 8, 0, 1}, table.Stored(rows))
	table.ByColumns = true
	assert.Equal(t, []byte{0x10, 8, 8, 0x40, 0, 0, 1, 0, 1}, table.Stored(rows))
}

func letters(r *rand.Rand, n int) (b []byte) {
	for range n {
		b = append(b, byte('a'+r.IntN(26)))
	}
	return b
}

// records each begin with a rising 32-bit address. Their other bytes each have a few values of their own.
func records(r *rand.Rand, rows, width int) (b []byte) {
	address := uint32(0x10400)
	for range rows {
		address += 1 + r.Uint32N(6)
		b = binary.LittleEndian.AppendUint32(b, address)
		for column := 4; column < width; column++ {
			b = append(b, byte(37*column+r.IntN(2)))
		}
	}
	return b
}

func find(t *testing.T, data []byte) []Table {
	tables, err := Find(t.Context(), [][]byte{data}, Options{CallBytes: 6, MaxColumnBytes: 1 << 16})
	require.NoError(t, err)
	return tables
}

func TestATableIsFoundWithItsBoundsAndWidth(t *testing.T) {
	const start, rows = 1500, 400
	for _, width := range []int{4, 8, 12, 20, 28} {
		r := rand.New(rand.NewPCG(uint64(width), 0))
		tables := find(t, slices.Concat(letters(r, start), records(r, rows, width), letters(r, 1000)))
		require.Len(t, tables, 1, "width %d", width)
		assert.Equal(t, width, tables[0].Width)
		assert.InDelta(t, start, tables[0].Start, float64(width))
		assert.InDelta(t, start+rows*width, tables[0].end(), float64(width))
		assert.NotEmpty(t, tables[0].Differences)
	}
}

func TestTextHasNoTables(t *testing.T) {
	assert.Empty(t, find(t, letters(rand.New(rand.NewPCG(1, 0)), 20_000)))
}

func TestATableThatIsCopiedLaterStaysAsItIs(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	table := records(r, 400, 8)
	assert.Empty(t, find(t, slices.Concat(table, letters(r, 1000), table)))
}

func TestAnEditLeavesOtherTablesAsTheyWere(t *testing.T) {
	const inserted = 36
	r := rand.New(rand.NewPCG(2, 0))
	data := letters(r, 1000)
	for _, width := range []int{4, 12, 8, 16, 20, 24} {
		data = slices.Concat(data, records(r, 50+r.IntN(200), width), letters(r, 4*r.IntN(100)))
	}
	want := find(t, data)
	require.Greater(t, len(want), 3)
	for i := range want {
		want[i].Start += inserted
	}
	assert.Equal(t, want, find(t, slices.Insert(data, 100, letters(r, inserted)...)))
}
