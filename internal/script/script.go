// Package script finds the modules that a script or a page holds in strings, and replaces them.
//
//	"AGFzbQEAAAAB..."                               base64
//	"data:application/wasm;base64,AGFzbQEAAAAB..."  the same in a URL of any type
//	'\0asm\x01\0\0\0\x01...'                        a character for each byte, as in Emscripten's SINGLE_FILE
//
// It does not parse JavaScript. A string counts if it decodes to a whole module, which does not happen by chance.
package script

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"wasm-outline/internal/component"
	"wasm-outline/ir/binary"
)

var scriptName = regexp.MustCompile(`(?i)\.([cm]?js|html?)$`)

// HasName reports whether a path is that of a script or a page.
func HasName(path string) bool { return scriptName.MatchString(path) }

// A module below minModuleBytes is taken for a probe, by which a script learns whether the engine
// has a feature. Outlining could fold away the very instruction that it asks about.
const minModuleBytes = 512

// The reasons to pass over a string that begins as a module does.
var (
	ErrProbe   = errors.New("it is so small that it may only detect a feature")
	ErrPartial = errors.New("its string does not hold all of it, or has an unknown encoding")
)

// A Literal is the part of a string that spells a module, with the closing quote.
type Literal struct {
	Start, End int    // offsets in the text
	Module     []byte // nil if Err is ErrPartial
	Err        error
	spell      speller
}

// A speller writes a module as a literal had it, with the closing quote.
type speller func(module []byte) []byte

// Find returns the strings of a text that begin as a module does, in order.
func Find(text []byte) (found []Literal) {
	for at := 1; at < len(text); at++ {
		l, before := Literal{Start: at}, text[at-1]
		switch isURL := before == ',' && bytes.HasSuffix(text[:at], []byte(";base64,")); {
		case !isURL && !isQuote(before):
			continue
		case bytes.HasPrefix(text[at:], []byte(base64Magic)):
			l.Module, l.End, l.spell = readBase64(text, at, isURL)
		case !isURL && hasMagic(text[at:]):
			l.Module, l.End, l.spell = readCharacters(text, at)
		default:
			continue
		}
		if l.Err = judge(l.Module); errors.Is(l.Err, ErrPartial) {
			l.Module = nil
		}
		found, at = append(found, l), l.End
	}
	return found
}

func isQuote(c byte) bool { return c == '"' || c == '\'' || c == '`' }

func judge(module []byte) error {
	_, err := binary.Skim(module)
	if component.Is(module) {
		_, err = component.Modules(module)
	}
	switch {
	case err != nil:
		return ErrPartial
	case isProbe(module):
		return ErrProbe
	}
	return nil
}

// All returns the modules of a text. They pair up with those of the text that [Replace] makes of
// it, which those of [Modules] may not: a module can shrink to the size of a probe.
func All(text []byte) (modules [][]byte) {
	for _, l := range Find(text) {
		if l.Module != nil {
			modules = append(modules, l.Module)
		}
	}
	return modules
}

// Modules returns those of a text, but for probes.
func Modules(text []byte) [][]byte { return slices.DeleteFunc(All(text), isProbe) }

func isProbe(module []byte) bool { return len(module) < minModuleBytes }

// ErrLonger says that a module's new spelling does not fit in the place of the old.
var ErrLonger = errors.New("a new string is longer than the old, which would make the source map wrong")

// Replace returns a text in which each literal spells its Module, which the caller has changed.
//
// With keepPositions, white space after each string keeps all that follows on its line and
// column. Then every source map of the text stays true, wherever it is. Padding is the
// number of those spaces. After an error, the text is returned as it is.
func Replace(text []byte, literals []Literal, keepPositions bool) (replaced []byte, padding int, _ error) {
	done := 0
	for _, l := range literals {
		old, next := text[l.Start:l.End], l.spell(l.Module)
		replaced, done = append(append(replaced, text[done:l.Start]...), next...), l.End
		if !keepPositions {
			continue
		}
		// Only a template has line ends in it, and a new one has none.
		lastLine := bytes.LastIndexAny(old, "\r\n") + 1
		columns := utf8.RuneCount(old[lastLine:])
		if lastLine == 0 {
			columns -= utf8.RuneCount(next)
		}
		if columns < 0 {
			return text, 0, ErrLonger
		}
		replaced = append(replaced, strings.Repeat("\n", len(lineEnd.FindAllIndex(old[:lastLine], -1)))...)
		replaced = append(replaced, strings.Repeat(" ", columns)...)
		padding += columns
	}
	return append(replaced, text[done:]...), padding, nil
}

var (
	lineEnd = regexp.MustCompile(`\r\n?|\n`)
	number  = regexp.MustCompile(`\b(0[xX][[:xdigit:]_]+|\d[\d_]*(e\d+)?)`)
)

// CheckLengths returns an error for each literal whose length is a number elsewhere in the text: in bytes,
// in characters, or in the bytes that so much base64 could hold. The script may allocate or check by it.
func CheckLengths(text []byte, literals []Literal) []error {
	numbers, done := map[int]bool{}, 0
	for _, l := range append(literals[:len(literals):len(literals)], Literal{Start: len(text)}) {
		for _, digits := range number.FindAll(text[done:l.Start], -1) {
			n, err := strconv.ParseInt(string(digits), 0, 0)
			if err != nil { // A minifier writes 12000 as 12e3.
				float, _ := strconv.ParseFloat(string(digits), 64)
				n = int64(float)
			}
			numbers[int(n)] = true
		}
		done = l.End
	}
	errs := make([]error, len(literals))
	for i, l := range literals {
		characters := len(bytes.TrimRight(text[l.Start:l.End], "\\\"'`"))
		for _, length := range []int{len(l.Module), characters, characters / 4 * 3} {
			if l.Err == nil && numbers[length] {
				errs[i] = fmt.Errorf("the script may record its length, %d", length)
			}
		}
	}
	return errs
}
