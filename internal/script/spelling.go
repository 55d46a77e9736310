package script

// The two ways to spell a module in a string. Each reader returns the module, or nil, and where it stopped.

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"
	"unicode/utf8"

	"wasm-outline/ir/binary"
)

const base64Magic = "AGFzbQ"

func isBase64(c byte) bool {
	isLetter := 'a' <= c|0x20 && c|0x20 <= 'z'
	return isLetter || '0' <= c && c <= '9' || c == '+' || c == '/' || c == '=' || c == '-' || c == '_'
}

func readBase64(text []byte, start int, isURL bool) (module []byte, end int, _ speller) {
	for end = start; end < len(text) && isBase64(text[end]); {
		end++
	}
	digits := text[start:end]
	// The quote is escaped if the script is itself in a string, as an inlined worker is.
	rest := bytes.TrimLeft(text[end:], `\`)
	if len(rest) == 0 || !isQuote(rest[0]) {
		return nil, end, nil
	}
	quote := text[end : len(text)-len(rest)+1]

	encoding := base64.StdEncoding
	if bytes.ContainsAny(digits, "-_") {
		encoding = base64.URLEncoding
	}
	if len(digits)%4 != 0 {
		encoding = encoding.WithPadding(base64.NoPadding)
	}
	module, err := encoding.AppendDecode(nil, digits)
	if err != nil {
		return nil, end, nil
	}
	// Three bytes make four digits. If none were left over, nothing shows whether the decoder expects padding.
	mayNotPad := len(module)%3 == 0 && !isURL
	return module, end + len(quote), func(module []byte) []byte {
		if mayNotPad {
			module = toMultipleOfThree(module)
		}
		return append(encoding.AppendEncode(nil, module), quote...)
	}
}

// toMultipleOfThree appends a custom section without a name, if that is needed.
func toMultipleOfThree(module []byte) []byte {
	if len(module)%3 == 0 {
		return module
	}
	const customSection = 0
	contents := make([]byte, 1+3-len(module)%3) // With the id and the size, its name's length makes three.
	return binary.AppendBytes(append(bytes.Clone(module), customSection), contents)
}

func hasMagic(text []byte) bool {
	first, size := readCharacter(text)
	return first == 0 && size > 0 && bytes.HasPrefix(text[size:], []byte(binary.Magic[1:]))
}

// readCharacter returns the first character of a JavaScript string and the size of its spelling,
// which is 0 if it is not understood.
func readCharacter(text []byte) (_ rune, size int) {
	switch {
	case bytes.HasPrefix(text, []byte("\r\n")): // A template has \n for any line end.
		return '\n', 2
	case len(text) < 2:
		return 0, 0
	case text[0] == '\r':
		return '\n', 1
	case text[0] != '\\':
		return utf8.DecodeRune(text)
	}
	for _, prefix := range []string{`\x`, `\u00`} {
		if digits, ok := bytes.CutPrefix(text, []byte(prefix)); ok && len(digits) >= 2 {
			var value [1]byte
			n, _ := hex.Decode(value[:], digits[:2])
			return rune(value[0]), n * (len(prefix) + 2)
		}
	}
	const escapes, meanings = "0btnvfr\\'\"`$/!{", "\x00\b\t\n\v\f\r\\'\"`$/!{"
	isOctal := text[1] == '0' && len(text) > 2 && isDigit(text[2])
	if i := strings.IndexByte(escapes, text[1]); i >= 0 && !isOctal {
		return rune(meanings[i]), 2
	}
	return 0, 0
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// readCharacters learns the shortest spelling of each byte. So a new string keeps to ASCII if the old one did.
func readCharacters(text []byte, start int) (module []byte, end int, _ speller) {
	var spellings [256][]byte
	quote := text[start-1]
	for end = start; end == len(text) || text[end] != quote; {
		c, size := readCharacter(text[end:])
		if size == 0 || int(c) >= len(spellings) {
			return nil, end, nil
		}
		spelling, known := text[end:end+size], spellings[c]
		if isLineEnd := spelling[0] == '\n' || spelling[0] == '\r'; !isLineEnd && (known == nil || size < len(known)) {
			spellings[c] = spelling
		}
		module, end = append(module, byte(c)), end+size
	}
	spellings['\n'] = []byte(`\n`)
	return module, end + 1, func(module []byte) (spelt []byte) {
		for i, c := range module {
			if spellings[c] == nil || i > 0 && clashes(spellings[module[i-1]], c, quote) {
				spelt = fmt.Appendf(spelt, `\x%02x`, c)
			} else {
				spelt = append(spelt, spellings[c]...)
			}
		}
		return append(spelt, quote)
	}
}

// clashes reports whether c would take on a meaning after the spelling before it: as an octal
// escape, as a template's substitution, or as a tag or comment in the page around the script.
func clashes(before []byte, c, quote byte) bool {
	switch string(before) {
	case `\0`:
		return isDigit(c)
	case "$":
		return c == '{' && quote == '`'
	case "<":
		return c == '/' || c == '!'
	}
	return false
}
