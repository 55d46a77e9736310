package token

// Integers, floats and vectors. Values are bit patterns, zero-extended.
// https://webassembly.github.io/spec/core/text/values.html

import (
	"bytes"
	"errors"
	"math"
	"math/bits"
	"strconv"
)

var (
	errSyntax = errors.New("syntax")
	errRange  = errors.New("range")
)

// Uint reads an integer of a width, without a sign.
func (s *Scanner) Uint(width int) uint64 {
	v, err := parseUint(s.Tok.Text, width)
	return s.number(v, err, "an unsigned integer", width)
}

// AcceptPair reads a keyword such as "offset=8" if it has the prefix, and
// returns its 64-bit value.
func (s *Scanner) AcceptPair(prefix string) (uint64, bool) {
	text, found := bytes.CutPrefix(s.Tok.Text, []byte(prefix))
	if s.Tok.Kind != Keyword || !found {
		return 0, false
	}
	v, err := parseUint(text, 64)
	return s.number(v, err, "an unsigned integer", 64), true
}

// Int reads an integer of a width, signed or not.
func (s *Scanner) Int(width int) uint64 {
	sign, text := cutSign(s.Tok.Text)
	v, err := parseUint(text, width)
	if half := uint64(1) << (width - 1); err == nil && (sign == '-' && v > half || sign == '+' && v >= half) {
		err = errRange
	}
	if sign == '-' {
		v = -v << (64 - width) >> (64 - width)
	}
	return s.number(v, err, "an integer", width)
}

// Float reads a float of 32 or 64 bits.
func (s *Scanner) Float(width int) uint64 {
	sign, text := cutSign(s.Tok.Text)
	v, err := parseFloat(text, width)
	if sign == '-' {
		v |= 1 << (width - 1)
	}
	return s.number(v, err, "a float", width)
}

func (s *Scanner) number(v uint64, err error, what string, width int) uint64 {
	switch {
	case s.Tok.Kind != Number && s.Tok.Kind != Keyword || err != nil && errors.Is(err, errSyntax):
		s.Unexpected(what)
	case err != nil:
		s.Fail(s.Tok.Pos, "constant out of range: %s is not %s of %d bits", s.Tok, what, width)
	default:
		s.Next()
		return v
	}
	return 0
}

// A Shape divides a vector into lanes.
type Shape struct {
	Width int // of a lane, in bits
	Float bool
}

// Shape reads a keyword such as "i32x4".
func (s *Scanner) Shape() Shape {
	for i, name := range [...]string{"i8x16", "i16x8", "i32x4", "i64x2", "f32x4", "f64x2"} {
		if s.Accept(Keyword, name) {
			return Shape{[...]int{8, 16, 32, 64, 32, 64}[i], name[0] == 'f'}
		}
	}
	s.Unexpected("a vector shape such as i32x4")
	return Shape{Width: 64}
}

// Lane reads one number of a shape.
func (s *Scanner) Lane(shape Shape) uint64 {
	if shape.Float {
		return s.Float(shape.Width)
	}
	return s.Int(shape.Width)
}

// V128 reads a shape and its lanes.
func (s *Scanner) V128() (v [16]byte) {
	shape := s.Shape()
	var lane uint64
	for i := range v {
		if i%(shape.Width/8) == 0 {
			lane = s.Lane(shape)
		}
		v[i] = byte(lane)
		lane >>= 8
	}
	return v
}

func cutSign(text []byte) (byte, []byte) {
	if len(text) > 0 && (text[0] == '+' || text[0] == '-') {
		return text[0], text[1:]
	}
	return 0, text
}

func cutBase(text []byte) (byte, []byte) {
	if len(text) > 1 && text[0] == '0' && text[1] == 'x' {
		return 16, text[2:]
	}
	return 10, text
}

// digit returns the value of a hexadecimal digit, or else 16.
func digit(c byte) byte {
	switch {
	case c-'0' < 10:
		return c - '0'
	case c|0x20-'a' < 6:
		return c | 0x20 - 'a' + 10
	}
	return 16
}

// skipDigits returns what follows the leading digits, which single underscores may part.
func skipDigits(text []byte, base byte) []byte {
	for len(text) > 0 && digit(text[0]) < base {
		text = text[1:]
		if len(text) > 1 && text[0] == '_' && digit(text[1]) < base {
			text = text[1:]
		}
	}
	return text
}

func parseDigits(text []byte, base byte) (v uint64, err error) {
	if len(text) == 0 || len(skipDigits(text, base)) > 0 {
		return 0, errSyntax
	}
	for _, c := range text {
		if c == '_' {
			continue
		}
		high, low := bits.Mul64(v, uint64(base))
		v = low + uint64(digit(c))
		if high != 0 || v < low {
			return 0, errRange
		}
	}
	return v, nil
}

func parseUint(text []byte, width int) (uint64, error) {
	base, digits := cutBase(text)
	v, err := parseDigits(digits, base)
	if err == nil && bits.Len64(v) > width {
		err = errRange
	}
	return v, err
}

// FloatBits returns the mask of the exponent of a float of a width, and the top
// bit of its fraction. Together they are the canonical NaN.
func FloatBits(width int) (exponent, quiet uint64) {
	if width == 32 {
		return 0xff << 23, 1 << 22
	}
	return 0x7ff << 52, 1 << 51
}

func parseFloat(text []byte, width int) (uint64, error) {
	exponent, quiet := FloatBits(width)
	switch string(text) {
	case "inf":
		return exponent, nil
	case "nan":
		return exponent | quiet, nil
	}
	if digits, ok := bytes.CutPrefix(text, []byte("nan:0x")); ok {
		payload, err := parseDigits(digits, 16)
		if err == nil && (payload == 0 || payload >= 2*quiet) {
			err = errRange
		}
		return exponent | payload, err
	}
	literal, ok := goFloat(text)
	if !ok {
		return 0, errSyntax
	}
	f, err := strconv.ParseFloat(literal, width)
	switch {
	case err != nil:
		return 0, errRange
	case width == 32:
		return uint64(math.Float32bits(float32(f))), nil
	}
	return math.Float64bits(f), nil
}

// goFloat checks a finite float, and respells it for strconv, which accepts more.
func goFloat(text []byte) (string, bool) {
	base, digits := cutBase(text)
	rest := skipDigits(digits, base)
	if len(rest) == len(digits) {
		return "", false
	}
	if len(rest) > 0 && rest[0] == '.' {
		rest = skipDigits(rest[1:], base)
	}
	marker, literal := byte('e'), string(bytes.ReplaceAll(text, []byte("_"), nil))
	if base == 16 {
		marker = 'p'
	}
	if len(rest) == 0 {
		return literal + string(marker) + "0", true
	}
	_, power := cutSign(rest[1:])
	return literal, rest[0]|0x20 == marker && len(power) > 0 && len(skipDigits(power, 10)) == 0
}

// AppendFloat appends the shortest literal that reads back as the same bits.
func AppendFloat(b []byte, v uint64, width int) []byte {
	if sign := uint64(1) << (width - 1); v&sign != 0 {
		b = append(b, '-')
		v &^= sign
	}
	switch exponent, quiet := FloatBits(width); {
	case v == exponent:
		return append(b, "inf"...)
	case v == exponent|quiet:
		return append(b, "nan"...)
	case v > exponent:
		return strconv.AppendUint(append(b, "nan:0x"...), v&^exponent, 16)
	case width == 32:
		return strconv.AppendFloat(b, float64(math.Float32frombits(uint32(v))), 'g', -1, 32)
	}
	return strconv.AppendFloat(b, math.Float64frombits(v), 'g', -1, 64)
}
