package ir_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"wasm-outline/ir"
)

func TestTextIsUTF8WithoutAMark(t *testing.T) {
	for _, n := range []int{0, 1, 31, 32, 33, 10_000} { // around the library's first buffer
		want := strings.Repeat("é\r\n", n)
		files := []string{want, "\ufeff" + want}
		for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
			file, err := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String("\ufeff" + want)
			require.NoError(t, err)
			files = append(files, file)
		}
		for _, file := range files {
			data := []byte(file)
			got := ir.Text(data)
			assert.Equal(t, want, string(got))
			assert.Equal(t, file, string(data), "the input stays")
		}
	}
}

func TestPlainTextIsNotCopied(t *testing.T) {
	data := bytes.Repeat([]byte("(nop) é\xff"), 1000)
	text := ir.Text(data)
	assert.Len(t, text, len(data))
	assert.Same(t, &data[0], &text[0])
}

func TestPrintable(t *testing.T) {
	for s, want := range map[string]string{
		`a::b<"é">`: `a::b<"é">`,
		"\x1b[2J\n": `\x1b[2J\n`,
		"a\u202eb":  `a\u202eb`,
		"\xff":      `\xff`,
	} {
		assert.Equal(t, want, ir.Printable(s))
	}
}

func TestTextReplacesMalformedUTF16(t *testing.T) {
	for _, file := range []string{"\xff\xfea\x00b", "\xff\xfea\x00\x00\xd8", "\xfe\xff\x00a\xdc\x00"} {
		assert.Equal(t, "a\ufffd", string(ir.Text([]byte(file))))
	}
}
