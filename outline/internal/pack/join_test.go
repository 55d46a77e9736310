package pack

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	wat "wasm-outline/ir/text"
)

func TestJoinFillsTheShortestGapsWithinItsBudget(t *testing.T) {
	const segments = `(data (i32.const 0) "a") (data (i32.const 26) "b")
		(data (i32.const 37) "c") (data (i32.const 5000) "d")`
	for name, c := range map[string]struct {
		fields  string
		budget  int
		lengths []int // nil for no change
	}{
		"no budget":                {`(memory 1)`, 4, nil},
		"the shorter gap":          {`(memory 1)`, 24, []int{1, 12, 1}},
		"both short gaps":          {`(memory 1)`, 1 << 20, []int{38, 1}},
		"an imported memory":       {`(import "a" "b" (memory 1))`, 1 << 20, nil},
		"a passive segment before": {`(memory 1) (data "x")`, 1 << 20, []int{1, 38, 1}},
		"a named segment":          {`(memory 1) (func data.drop 0)`, 1 << 20, []int{38, 1}},
	} {
		m, err := wat.Parse([]byte(c.fields + segments))
		require.NoError(t, err)
		var lengths []int
		if l := Join(m, nil, Options{}, c.budget); l != nil {
			assert.LessOrEqual(t, -l.Saved, c.budget)
			for _, d := range l.datas {
				lengths = append(lengths, len(d.Bytes))
			}
		}
		assert.Equal(t, c.lengths, lengths, name)
	}
}

func TestJoinLeavesPassiveSegmentsAtTheirIndices(t *testing.T) {
	m, err := wat.Parse([]byte(`(memory 1)
		(data (i32.const 0) "a") (data (i32.const 2) "b") (data "x")
		(data (i32.const 4) "c") (data (i32.const 6) "d")`))
	require.NoError(t, err)
	joined := Join(m, nil, Options{}, 1<<20).datas
	require.Len(t, joined, 3)
	assert.Equal(t, "a\x00b\x00c\x00d", string(joined[0].Bytes))
	assert.Equal(t, m.Datas[2], joined[2])
}

func TestJoinStopsBeforeAnEmptySegmentInTheHostsMemory(t *testing.T) {
	m, err := wat.Parse([]byte(`(import "a" "b" (memory 1)) (data (i32.const 0) "a") (data (i32.const 50) "")`))
	require.NoError(t, err)
	assert.Nil(t, Join(m, nil, Options{ZeroFilledMemory: true}, 1<<20))
}
