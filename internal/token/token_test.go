package token_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"wasm-outline/internal/token"
)

func Example() {
	s := token.NewScanner([]byte(`( func (; two ;) $"a b" (@ignored x) 0x1f "\u{41}\00")`))
	for s.Tok.Kind != token.EOF {
		fmt.Println(s.Next())
	}
	// Output:
	// "(func"
	// "$a b"
	// "0x1f"
	// the string "A\x00"
	// ")"
}

func TestLiteralsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width := rapid.SampledFrom([]int{32, 64}).Draw(t, "width")
		exponent, _ := token.FloatBits(width)
		bits := rapid.Uint64().Draw(t, "bits")>>(64-width) | rapid.SampledFrom([]uint64{0, exponent}).Draw(t,
			"exponent")
		data, name := rapid.SliceOf(rapid.Byte()).Draw(t, "data"), rapid.String().Draw(t, "name")

		src := append(token.AppendName(nil, name), ' ')
		src = append(token.AppendFloat(src, bits, width), ' ')
		s := token.NewScanner(token.AppendBytes(src, data))
		assert.Equal(t, name, s.Name())
		assert.Equal(t, bits, s.Float(width))
		assert.Equal(t, string(data), string(s.Bytes()))
		require.NoError(t, s.Err())
	})
}

func TestNamesCannotActOnATerminal(t *testing.T) {
	assert.Equal(t, `"é\1b[2J\e2\80\ae\ff"`, string(token.AppendName(nil, "é\x1b[2J\u202e\xff")))
}

func TestErrorsCountCharactersAndEveryKindOfLineEnd(t *testing.T) {
	s := token.NewScanner([]byte("a\nb\r\nc\r\"éé\" \x01"))
	for s.Tok.Kind != token.EOF {
		s.Next()
	}
	assert.EqualError(t, s.Err(), `4:6: illegal character '\x01'`)
}
