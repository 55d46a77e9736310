package report

// JSON with one row to a line, so that a saved report can be read, searched and
// kept under version control.

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// writeJSON breaks compact JSON into lines: one for each member of the document, and one
// for each object in such a member's list. It also escapes the characters that JSON
// allows in a string but a terminal would act on.
func writeJSON[T any](w io.Writer, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	l := editor{text: text, out: bufio.NewWriter(w)}
	depth, inList := 0, false
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = l.scanString(i + 1)
		case '{', '[':
			depth++
			if depth == 1 {
				l.insert(i+1, "\n  ")
			} else if depth == 2 {
				inList = text[i] == '[' && text[i+1] == '{'
			} else if depth == 3 && inList {
				l.insert(i, "\n    ")
			}
		case '}', ']':
			depth--
			if depth == 0 {
				l.insert(i, "\n")
			} else if depth == 1 && inList {
				l.insert(i, "\n  ")
			}
		case ',':
			if depth == 1 {
				l.insert(i+1, "\n  ")
			}
		case ':':
			if depth == 1 {
				l.insert(i+1, " ")
			}
		}
	}
	l.insert(len(text), "\n")
	return l.out.Flush()
}

// An editor copies a text, with changes on the way.
type editor struct {
	text []byte
	done int           // bytes of it that have been copied or left out
	out  *bufio.Writer // keeps its first error
}

// scanString returns the place of the quote that ends the string at i.
func (l *editor) scanString(i int) int {
	text := l.text
	for ; text[i] != '"'; i++ {
		if text[i] == '\\' {
			i++
		} else if text[i] >= 0x7f {
			r, n := utf8.DecodeRune(text[i:])
			if !strconv.IsPrint(r) {
				l.insert(i, "")
				for _, unit := range utf16.AppendRune(nil, r) {
					fmt.Fprintf(l.out, `\u%04x`, unit)
				}
				l.done += n
			}
			i += n - 1
		}
	}
	return i
}

// insert copies the text up to a place, and adds s there.
func (l *editor) insert(at int, s string) {
	_, _ = l.out.Write(l.text[l.done:at])
	_, _ = l.out.WriteString(s)
	l.done = at
}
