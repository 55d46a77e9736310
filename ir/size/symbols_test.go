package size

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"wasm-outline/ir/binary"
)

func utf16(t testing.TB, data []byte) []byte {
	t.Helper()
	encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(data)
	require.NoError(t, err)
	return encoded
}

func TestSymbolMaps(t *testing.T) {
	const clean = "0:main\n1:a::b(int,\\20char)\n"
	for _, text := range []string{
		clean, "\ufeff0:main\r\n\r\n1:a::b(int, char)", "1: a::b(int, char) \r0:main\r",
		string(utf16(t, []byte(clean))),
	} {
		s, err := ReadSymbols([]byte(text))
		require.NoError(t, err)
		assert.Equal(t, binary.NameMap{0: "main", 1: "a::b(int, char)"}, s.Funcs)
	}
	for text, want := range map[string]string{
		"":                        "empty",
		"0:a\nmain\n":             `line 2: "main" is not index:name`,
		"0:a\n0:b":                "line 2: function 0 is named a second time",
		"99999999999:a":           "line 1",
		"\x00asm\x01\x00\x00\x00": "names no functions",
	} {
		_, err := ReadSymbols([]byte(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestSymbolsMustBelongToTheModule(t *testing.T) {
	const source = `(memory 1) (func $one (export "f") (param i32)) (func $two) (func $three) (data $text "x")`
	twin := assemble(t, source)
	with := func(symbols []byte, module string, outlined ...Outlined) (*Report, error) {
		s, err := ReadSymbols(symbols)
		require.NoError(t, err)
		return Analyze(t.Context(), strip(t, assemble(t, module)), Options{Symbols: s, Outlined: outlined})
	}
	r, err := with(twin, source)
	require.NoError(t, err)
	assert.Equal(t, []string{"one", "two", "three", "text"}, append(names(r.Largest()), r.Data[0].Name))

	r, err = with(twin, source+`(func nop)`)
	require.NoError(t, err, "a helper was appended")
	assert.Equal(t, []string{"func[3]", "one", "two", "three"}, names(r.Largest()))

	const renumbered = `(func) (func nop) (func (export "f") (param i32)) (func)`
	for _, symbols := range [][]byte{twin, []byte("0:one\n1:two\n2:three"), []byte("0:three\n2:one\n3:two")} {
		r, err = with(symbols, renumbered, Outlined{Funcs: []uint32{2, 3, 0}, Helpers: []uint32{1}})
		require.NoError(t, err)
		assert.Equal(t, []string{"three", "one", "two"}, names(r.Largest())[1:])
	}

	for _, other := range []string{
		`(func (export "f") (param i32)) (func)`, `(func (export "f") (param i64)) (func) (func)`, renumbered,
		`(func (param i32)) (func (export "f")) (func)`, source + `(func (export "g"))`,
	} {
		_, err = with(twin, other)
		assert.ErrorContains(t, err, "the symbols are from another build", other)
	}
	_, err = with([]byte("3:four"), source)
	assert.ErrorContains(t, err, "they name function 3, and the module has only 3")

	var whole []byte
	for i := range 20 {
		whole = fmt.Appendf(whole, "%d:f%d\n", i, i)
	}
	_, err = with(whole, strings.Repeat("(func)", 20)+`(func (export "new"))`)
	assert.ErrorContains(t, err, "they name 20 functions, and the module has 21")
}

func FuzzReadSymbols(f *testing.F) {
	module := assemble(f, `(func $a (export "a")) (func $b)`)
	f.Add([]byte("0:a\\20b\r\n1:c"))
	f.Add(module)
	f.Fuzz(func(t *testing.T, data []byte) {
		if s, err := ReadSymbols(data); err == nil {
			if r, err := Analyze(t.Context(), module, Options{Symbols: s}); err == nil {
				requireEveryByteOnce(t, r, len(module))
			}
		}
	})
}
