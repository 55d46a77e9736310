package static

// What a run of bytes holds, judged by the bytes alone.

import (
	"bytes"
	"encoding/binary"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
)

// How many characters make a string: of one that is pointed to and stands alone,
// of one that is pointed to or follows another, and of one amid other data.
const minShortText, minText, minLooseText = 2, 4, 12

const (
	escape  = 0x1b
	del     = 0x7f
	notUTF8 = 0xc0 // in a template of Rust, a placeholder
)

// mayBeText reports whether b can be part of printable UTF-8.
func mayBeText(b byte) bool {
	return ' ' <= b && b != del && b != notUTF8 && b <= 0xf4 || '\t' <= b && b <= '\r' || b == escape
}

// textLength returns the length of the printable UTF-8 that begins data.
func textLength(data []byte) (n int) {
	for n < len(data) && mayBeText(data[n]) {
		size := 1
		if data[n] >= utf8.RuneSelf {
			var r rune
			r, size = utf8.DecodeRune(data[n:])
			if size == 1 || !unicode.IsGraphic(r) {
				break
			}
		}
		n += size
	}
	return n
}

// isWordy tells text from a table whose numbers happen to be printable: half of
// it is letters, digits or spaces, and most differ from the one before.
func isWordy(text []byte) bool {
	text = text[:min(len(text), maxChecked)]
	wordy, repeats := 0, 0
	for i, b := range text {
		wordy += one(isLetter(b) || '0' <= b && b <= '9' || b == ' ' || b >= utf8.RuneSelf)
		repeats += one(i > 0 && b == text[i-1] && b != ' ')
	}
	return 2*wordy >= len(text) && 3*repeats < len(text)
}

func zeroLength(data []byte) int { return len(data) - len(bytes.TrimLeft(data, "\x00")) }

// wideText returns the UTF-16 or UTF-32 that begins data, as far as it is
// printable ASCII, and its bytes.
func wideText(data []byte) (text []byte, n int) {
	width := 2
	if len(data) > width && data[width] == 0 {
		width = 4
	}
	for n < len(data) && data[n] < utf8.RuneSelf && mayBeText(data[n]) {
		// A segment may end before the last zeros.
		high := data[n+1 : min(n+width, len(data))]
		if zeroLength(high) < len(high) {
			break
		}
		text = append(text, data[n])
		n += 1 + len(high)
	}
	if width == 4 && !isWords(text) {
		return nil, 0
	}
	return text, n
}

// isWords tells UTF-32 from a table of small numbers, such as slots: most of it
// is letters, and they do not count upwards.
func isWords(text []byte) bool {
	letters, steps := 0, 0
	for i, b := range text {
		letters += one(isLetter(b) || b == ' ' || b == '%')
		steps += one(i > 0 && b == text[i-1]+1)
	}
	return 3*letters >= 2*len(text) && 2*steps < len(text)-1
}

func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }

const maxTemplate = 4096 // bytes

// template reads what Rust makes of a format string: literals behind their
// lengths, placeholders with their options, and a zero. n is 0 if data has none.
func template(data []byte) (text string, n int) {
	const longLiteral = 0x80 // a length of two bytes follows
	var b strings.Builder
	literals, placeholders, afterLiteral := 0, 0, false
	for n < len(data) && data[n] != 0 {
		length := int(data[n])
		n++
		switch {
		case length >= notUTF8:
			// Its low bits say whether flags, a width, a precision and an index follow.
			for bit, size := range [...]int{4, 2, 2, 2} {
				n += size * (length >> bit & 1)
			}
			b.WriteString("{}")
			placeholders++
			afterLiteral = false
			continue
		case length == longLiteral && n+2 <= len(data):
			length = int(binary.LittleEndian.Uint16(data[n:]))
			n += 2
		case length >= longLiteral:
			return "", 0
		}
		if afterLiteral || n+length > len(data) || textLength(data[n:n+length]) != length {
			return "", 0
		}
		b.Write(data[n : n+length])
		n += length
		literals++
		afterLiteral = true
	}
	if n >= len(data) || literals == 0 || placeholders == 0 {
		return "", 0
	}
	return b.String(), n + 1
}

// compressedFormat returns the format whose mark begins data, or "".
func compressedFormat(data []byte) string {
	for _, format := range [...]struct{ name, mark string }{
		{"gzip", "\x1f\x8b\x08"}, {"zstd", "\x28\xb5\x2f\xfd"}, {"xz", "\xfd7zXZ\x00"},
		{"bzip2", "BZh91AY"}, {"lz4", "\x04\x22\x4d\x18"},
		{"zip", "PK\x03\x04"}, {"PNG", "\x89PNG\r\n"}, {"JPEG", "\xff\xd8\xff\xe0"},
		{"JPEG", "\xff\xd8\xff\xe1"}, {"GIF", "GIF89a"},
		{"WOFF", "wOFF\x00\x01"}, {"WOFF2", "wOF2\x00\x01"}, {"Ogg", "OggS\x00"},
	} {
		if len(data) >= minMarked && bytes.HasPrefix(data, []byte(format.mark)) {
			return format.name
		}
	}
	return ""
}

const (
	// The fewest bytes that are taken for compressed, with a format's mark and without.
	minMarked, minRandom = 32, 512
	// Random bytes fall short of 8 bits each by about samplingLoss/n in a sample
	// of n, and compressed ones by up to formatLoss more.
	samplingLoss, formatLoss = 200.0, 0.15
)

// randomLength returns how much of the start of data looks random, block by block.
// The last block is judged with the rest of data.
func randomLength(data []byte) (n int) {
	const blockBytes = 2048
	for n < len(data) {
		end := n + blockBytes
		if len(data)-end < blockBytes {
			end = len(data)
		}
		if !looksRandom(data[n:end]) {
			break
		}
		n = end
	}
	return n
}

// looksRandom reports whether data has about 8 bits of entropy in each byte, and
// is not just a table in which each value occurs once.
func looksRandom(data []byte) bool {
	if len(data) < minRandom {
		return false
	}
	var counts [256]int
	steps := 0 // bytes that are one more than the last
	for i, b := range data {
		counts[b]++
		steps += one(i > 0 && b == data[i-1]+1)
	}
	n, entropy := float64(len(data)), 0.0
	for _, count := range counts {
		if p := float64(count) / n; count > 0 {
			entropy -= p * math.Log2(p)
		}
	}
	return entropy >= 8-samplingLoss/n-formatLoss && 8*steps < len(data)
}
