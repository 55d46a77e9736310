package binary

import (
	"encoding/binary"
	"math/bits"
)

// AppendUint appends an unsigned LEB128 integer in its shortest form.
func AppendUint[T ~int | ~uint32 | ~uint64](b []byte, v T) []byte {
	return binary.AppendUvarint(b, uint64(v))
}

// AppendInt appends a signed LEB128 integer in its shortest form.
func AppendInt(b []byte, v int64) []byte {
	for ; v < -64 || v >= 64; v >>= 7 {
		b = append(b, byte(v)|0x80)
	}
	return append(b, byte(v)&0x7f)
}

// AppendBytes appends a name or a payload behind its length.
func AppendBytes[T ~string | ~[]byte](b []byte, data T) []byte {
	return append(AppendUint(b, len(data)), data...)
}

// UintSize returns the number of bytes that AppendUint writes.
func UintSize[T ~int | ~int32 | ~uint32 | ~uint64](v T) int {
	return (bits.Len64(uint64(v)|1) + 6) / 7
}

func appendVector[T any](b []byte, list []T, item func([]byte, T) []byte) []byte {
	b = AppendUint(b, len(list))
	for _, x := range list {
		b = item(b, x)
	}
	return b
}

// flags packs booleans into a byte, the first in the lowest bit.
func flags(set ...bool) (b byte) {
	for i, on := range set {
		if on {
			b |= 1 << i
		}
	}
	return b
}
