package sourcemap

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const sample = `{ "version": 3, "x_extra": {"mappings": 1},
  "mappings" : "gBAAA,CCEGC,E,o9BDDFD" , "sources": ["a\u003c.ts"] }`

func TestParse(t *testing.T) {
	want := []Segment{{16, 3, [4]int32{}}, {17, 4, [4]int32{1, 2, 3, 1}}, {Offset: 19}, {999, 4, [4]int32{0, 1, 1, 0}}}
	utf16 := []byte{0xff, 0xfe}
	for _, c := range []byte(sample) {
		utf16 = append(utf16, c, 0)
	}
	for input, text := range map[string]string{
		sample: sample, "\ufeff" + sample: sample, string(utf16): sample, ")]}'\r\n" + sample: ")]}'\r\n" + sample,
	} {
		m, err := Parse([]byte(input))
		require.NoError(t, err)
		assert.Equal(t, want, m.Segments)
		assert.Equal(t, text, string(m.Encode(m.Segments, nil)))
	}
}

func TestParseErrors(t *testing.T) {
	for input, cause := range map[string]string{
		``:                                       "not a JSON object",
		`<html>`:                                 "not a JSON object",
		`{"version":3,"mappings":"A"`:            "does not end",
		`{"version":3,"mappings":"A`:             "does not end",
		`{"version":3,"mappings":A}`:             "not JSON",
		`{"version":3}`:                          `no "mappings"`,
		`{"version":2,"mappings":""}`:            "not 3",
		`{"version":3,"mappings":[]}`:            "not a string",
		`{"version":3,"sections":[]}`:            "index map",
		`{"version":3,"mappings":"AAAA;AAAA"}`:   "several lines",
		`{"version":3,"mappings":"A,AA"}`:        "segment 2 of the mappings is incomplete",
		`{"version":3,"mappings":"g"}`:           "incomplete",
		`{"version":3,"mappings":"A!"}`:          "malformed",
		`{"version":3,"mappings":"AAAAAA"}`:      "malformed",
		`{"version":3,"mappings":"gggggggggB"}`:  "malformed",
		`{"version":3,"mappings":"D"}`:           "out of range",
		`{"version":3,"mappings":"+/////D,C,C"}`: "out of range",
	} {
		_, err := Parse([]byte(input))
		assert.ErrorContains(t, err, cause, input)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := Parse(data)
		if err != nil {
			return
		}
		again, err := Parse(m.Encode(m.Segments, nil))
		require.NoError(t, err)
		require.Equal(t, m.Segments, again.Segments)
	})
}
