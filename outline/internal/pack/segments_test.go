package pack_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/host"
	"wasm-outline/outline/internal/pack"
)

// layout lists the segments: each as its address and length, or as its passive bytes.
func layout(m *ir.Module) string {
	var list []string
	for _, d := range m.Datas {
		if d.Mode == ir.Active {
			list = append(list, fmt.Sprintf("%d+%d", d.Offset.Instrs[0].Imm, len(d.Bytes)))
		} else {
			list = append(list, fmt.Sprintf("%q", d.Bytes))
		}
	}
	return strings.Join(list, " ")
}

func TestSegments(t *testing.T) {
	const own, abc = `(memory 1)`, `(data (i32.const 0) "a") (data (i32.const 1) "b") (data (i32.const 2) "c")`
	one, gap := []byte{1}, make([]byte, 100)
	sparse, overwritten := []ir.Data{at(0, gap, one, gap, one, gap)}, []ir.Data{at(0, one, one), at(1, gap)}
	check := func(name, want, fields string, segments []ir.Data, opts pack.Options) {
		assert.Equal(t, want, layout(rewrite(t, module(t, fields, segments...), opts).module), name)
	}
	var usual pack.Options
	check("zeros go", "100+1 201+1", own, sparse, usual)
	check("only at the end", "0+202", own, sparse, pack.Options{EndsOnly: true})
	check("only in long runs", "100+102", own, sparse, pack.Options{SegmentCharge: 100})
	check("not from a reused memory", "0+302", own, sparse, pack.Options{ReusedMemory: true})
	check("imported zeros stay", "0+302", imported, sparse, usual)
	check("unless the user says so", "100+1 201+1", imported, sparse, pack.Options{ZeroFilledMemory: true})
	check("but not in registers", "0+160 201+1", imported, sparse,
		pack.Options{ZeroFilledMemory: true, Host: host.WASM4()})
	check("a guess at the host gives no leave", "0+302", imported, sparse, pack.Options{Host: host.WASM4()})
	check("near ones join", "0+4", own, []ir.Data{at(3, one), at(0, one)}, usual)
	check("not over the host's", "0+2 3+1", imported, []ir.Data{at(3, one), at(0, one), at(1, one)}, usual)
	check("the later one wins", "0+1", own, overwritten, usual)
	check("its zeros are writes", "0+2 1+100", own, overwritten, pack.Options{EndsOnly: true})
	check("far apart", "0+1 4294967096+1", `(memory 65536)`, []ir.Data{at(0, one, gap), at(-200, one, gap)}, usual)
	check("passive ones keep their indices", `0+3 "" "" "p"`, own+abc+`(data "p")`, nil, usual)
	check("so do those that code names", `0+3 ""`, own+`(func (data.drop 1))`+abc, nil, usual)
}

func TestNewSegmentsGoToTheLongestGapsWithinTheBudget(t *testing.T) {
	one, gap := []byte{1}, make([]byte, 50)
	m := module(t, `(memory 1)`, at(0, one, gap, one, gap, gap, gap, one, gap, gap, one, gap))
	for want, budget := range map[string]pack.Budget{
		"0+1 51+1 202+1 303+1": {Room: cost.NoLimits()},
		"0+52 202+1 303+1":     {Room: cost.NoLimits(), NewSegmentCharge: 56},
		"0+52 202+102":         {Room: cost.Segments(1)},
		"0+304":                {Room: cost.NoLimits(), NoNewSegments: true},
	} {
		assert.Equal(t, want, layout(rewriteWithin(t, m, pack.Options{}, budget).module))
	}
}

// The fewest bytes are found again by trying every last segment.
func TestSegmentsTakeTheFewestBytes(t *testing.T) {
	for seed := range uint64(200) {
		r := seeded(seed)
		start := []int{0, 8000}[r.IntN(2)]
		var data []byte
		for range 1 + r.IntN(12) {
			data = append(data, bytes.Repeat([]byte{7}, 1+r.IntN(70))...)
			data = append(data, make([]byte, r.IntN(10))...)
		}
		fewest := make([]int, len(data)+1) // for each prefix
		for end := 1; end <= len(data); end++ {
			fewest[end] = fewest[end-1]
			if data[end-1] == 0 {
				continue
			}
			fewest[end] = 1 << 30
			for from := range end {
				header := 3 + len(binary.AppendInt(nil, int64(start+from))) + binary.UintSize(end-from)
				fewest[end] = min(fewest[end], fewest[from]+header+end-from)
			}
		}
		got := rewrite(t, module(t, `(memory 1)`, at(start, data, make([]byte, 50))), pack.Options{})
		skimmed, err := binary.Skim(binary.Encode(got.module))
		require.NoError(t, err)
		total := 0
		for _, d := range skimmed.Datas {
			total += d.Span.Len()
		}
		require.Equal(t, fewest[len(data)], total, "seed %d", seed)
	}
}

func TestSegmentsStayFewEnoughForEngines(t *testing.T) {
	record := append([]byte{1}, make([]byte, 11)...)
	m := module(t, `(memory 30)`, at(0, bytes.Repeat(record, ir.MaxDataSegments+10), make([]byte, 5000), record))
	assert.LessOrEqual(t, len(rewrite(t, m, pack.Options{}).module.Datas), ir.MaxDataSegments)
}
