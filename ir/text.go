package ir

import (
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text returns the contents of a text file as UTF-8, without a byte-order mark.
// The result is only for reading: it is data itself where nothing had to change.
func Text(data []byte) []byte {
	// Unlike transform.Bytes, transform.String does not copy what stays the same.
	// The decoders replace what is malformed, and so never fail.
	shared := unsafe.String(unsafe.SliceData(data), len(data))
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), shared)
	return unsafe.Slice(unsafe.StringData(text), len(text))
}

// Printable escapes whatever in a module's text a terminal would act on or hide.
func Printable(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return s
	}
	quoted := strconv.Quote(s)
	return quoted[1 : len(quoted)-1]
}
