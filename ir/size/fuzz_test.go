package size_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"wasm-outline/ir/size"
	"wasm-outline/ir/size/report"
)

// Whatever Read accepts can be compared, rendered, and saved again.
func FuzzRead(f *testing.F) {
	data, err := os.ReadFile("testdata/schema-1.json")
	require.NoError(f, err)
	baseline, err := size.Read(data)
	require.NoError(f, err)
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := size.Read(data)
		if err != nil {
			return
		}
		d, delta := size.Compare(baseline, r), 0
		for _, c := range d.Rows() {
			delta += c.Delta()
		}
		require.Equal(t, r.Bytes-baseline.Bytes, delta)
		for format := range report.HTML + 1 {
			opts := report.Options{Format: format}
			require.NoError(t, report.Size(io.Discard, r, opts))
			require.NoError(t, report.Diff(io.Discard, d, opts))
			if len(r.Functions) > 0 {
				require.NoError(t, report.Why(io.Discard, size.SetOf(r), fmt.Sprint(r.Functions[0].Index), opts))
			}
		}
		var again bytes.Buffer
		require.NoError(t, report.Size(&again, r, report.Options{Format: report.JSON}))
		_, err = size.Read(again.Bytes())
		require.NoError(t, err)
	})
}
