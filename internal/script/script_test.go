package script

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/slice"
	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir/binary"
)

// moduleOf returns one of a given size. It has every byte, and many that need care side by side.
func moduleOf(size int, seed uint64) []byte {
	const header, tricky = binary.Magic + "\x01\x00\x00\x00\x00", "\x00\x0017${</!\n\r`'\"\\\xff"
	contents, random := make([]byte, size-len(header)-2), rand.New(rand.NewPCG(seed, 0))
	for i := range contents {
		if contents[i] = byte(i); i > 255 {
			contents[i] = tricky[random.IntN(len(tricky))]
		}
	}
	return binary.AppendBytes([]byte(header), contents)
}

// characters spells a module in a string, with the given escapes.
func characters(quote string, escapes ...string) func([]byte) string {
	return func(module []byte) string {
		var text []rune
		for _, c := range module {
			text = append(text, rune(c))
		}
		escape := strings.NewReplacer(append(escapes, `\`, `\\`, quote, `\`+quote, "\r", `\r`)...)
		return "Buffer.from(" + quote + escape.Replace(string(text)) + quote + `, "latin1")`
	}
}

// forms returns ways to write a module, as expressions that give its bytes in Node.js.
func forms() map[string]func([]byte) string {
	in := func(format string, encoding *base64.Encoding) func([]byte) string {
		return func(module []byte) string { return fmt.Sprintf(format, encoding.EncodeToString(module)) }
	}
	ascii := []string{"\x001", `\x001`, "\x007", `\u00007`, "\x00", `\0`, "${", `\${`, "</", `<\/`}
	for c := rune(0x7f); c <= 0xff; c++ {
		ascii = append(ascii, string(c), fmt.Sprintf(`\x%X`, c))
	}
	return map[string]func([]byte) string{
		"base64":     in(`Buffer.from("%s", "base64")`, base64.StdEncoding),
		"base64url":  in("Buffer.from(`%s`, 'base64url')", base64.RawURLEncoding),
		"URL":        in(`Buffer.from('data:application/x-any;base64,%s'.slice(30), "base64")`, base64.StdEncoding),
		"no type":    in(`Buffer.from("data:;base64,%s".slice(13), "base64")`, base64.StdEncoding),
		"nested":     in(`eval("Buffer.from(\"%s\", 'base64')")`, base64.StdEncoding),
		"Emscripten": characters("'", "\n", `\n`),
		"esbuild":    characters("`", ascii...),
	}
}

func replaced(t *testing.T, text string, module []byte, keepPositions bool) string {
	literals := Find([]byte(text))
	require.Len(t, literals, 1)
	require.NoError(t, literals[0].Err)
	literals[0].Module = module
	got, _, err := Replace([]byte(text), literals, keepPositions)
	require.NoError(t, err)
	return string(got)
}

func TestNewModulesTakeThePlaceOfTheOld(t *testing.T) {
	old, next := moduleOf(2000, 1), moduleOf(1501, 2)
	position := func(text string) [2]int {
		before, _, _ := strings.Cut(text, "marker")
		lines := strings.Split(before, "\n")
		return [2]int{len(lines), len([]rune(lines[len(lines)-1]))}
	}
	for name, form := range forms() {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			text := strings.ReplaceAll("\ufeff// é\nuse("+form(old)+", marker)\n", "\n", lineEnd)
			assert.Equal(t, [][]byte{old}, Modules([]byte(text)), name)
			short, padded := replaced(t, text, next, false), replaced(t, text, next, true)
			assert.Equal(t, [][]byte{next, next}, Modules([]byte(short+padded)), name)
			assert.Less(t, len(short), len(text), name)
			assert.Equal(t, position(text), position(padded), name)
			assert.NotRegexp(t, `</|<!`, short, name)
			assert.Equal(t, strings.Contains(text, "ÿ"), strings.Contains(short, "ÿ"), name)
		}
	}
}

func TestNodeReadsTheNewModules(t *testing.T) {
	var program, want string
	for _, form := range forms() {
		for seed := range uint64(6) {
			next := moduleOf(1500+int(seed), seed)
			program += "console.log(" + replaced(t, form(moduleOf(2000, 9)), next, seed%2 == 0) + ".toString('hex'));\n"
			want += fmt.Sprintf("%x\n", next)
		}
	}
	node := exec.Command(testenv.Node(t), "--input-type=module")
	node.Stdin = strings.NewReader(program)
	got, err := node.Output()
	require.NoError(t, err)
	assert.True(t, want == string(got))
}

func TestPaddingIsNotGuessed(t *testing.T) {
	for size := 1500; size < 1503; size++ {
		next := moduleOf(size, 2)
		text := replaced(t, forms()["base64"](moduleOf(2001, 1)), next, false)
		assert.NotContains(t, text, "=")
		require.Len(t, Modules([]byte(text)), 1)
		assert.Equal(t, next, Modules([]byte(text))[0][:size])
	}
}

func TestWhatIsPassedOver(t *testing.T) {
	digits := base64.StdEncoding.EncodeToString(moduleOf(2000, 1))
	for text, want := range map[string]error{
		`"` + digits[:1000] + `" + "` + digits[1000:] + `"`: ErrPartial,
		"`" + digits[:76] + "\n" + digits[76:] + "`":        ErrPartial,
		`"` + digits: ErrPartial, `"\0asm`: ErrPartial, `'\0asm\1\0\0\0'`: ErrPartial, `"\0asm€"`: ErrPartial,
		`atob("AGFzbQEAAAA=")`: ErrProbe,
	} {
		found := Find([]byte(text))
		require.Len(t, found, 1)
		assert.Equal(t, want, found[0].Err)
	}
	assert.Empty(t, Find([]byte(`"use asm"; x = "A`+digits+`"`)))
}

func TestLongerStringIsRefusedWherePositionsCount(t *testing.T) {
	text := []byte(forms()["URL"](moduleOf(1000, 1)))
	literals := Find(text)
	literals[0].Module = moduleOf(1010, 1)
	got, _, err := Replace(text, literals, true)
	assert.Equal(t, ErrLonger, err)
	assert.Equal(t, text, got)
}

func TestRecordedLengths(t *testing.T) {
	for number, recorded := range map[string]bool{
		"3000": true, "3e3": true, "0xbb8": true, "3_000": true, "3000n": true, "4000": true,
		"30000": false, "x3000": false, "2999": false,
	} {
		text := []byte("f(" + number + ", " + forms()["base64"](moduleOf(3000, 1)) + ")")
		assert.Equal(t, recorded, CheckLengths(text, Find(text))[0] != nil, number)
	}
	unpadded := []byte("f(3000, " + forms()["base64"](moduleOf(2999, 1)) + ")")
	assert.Error(t, CheckLengths(unpadded, Find(unpadded))[0])
}

func FuzzFind(f *testing.F) {
	for _, form := range forms() {
		f.Add([]byte(form(moduleOf(600, 1))))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		literals := Find(text)
		CheckLengths(text, literals)
		literals = slice.Filter(literals, func(l Literal) bool { return l.Err == nil })
		again, _, err := Replace(text, literals, false)
		require.NoError(t, err)
		require.Equal(t, Modules(text), Modules(again))
	})
}
