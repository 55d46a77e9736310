// Package needle finds many strings in a text in one pass. It is several times as
// quick as strings.Replacer, which walks a trie at nearly every letter.
package needle

import (
	"bytes"
	"encoding/binary"
	"io"
	"maps"
	"slices"
)

// A Set has needles of 8 to 4,096 bytes, each with its meaning. One that means
// "" is never reported, and so only hides the needles within it.
type Set map[string]string

// A Finder takes the leftmost needle, and of several there the longest. It is safe for concurrent use.
type Finder struct {
	set   Set
	used  [1 << slotBits]bool
	slots map[uint64][]string
}

const startBytes, maxBytes, slotBits = 8, 4096, 18

// slot hashes the start of a text.
func slot(text []byte) uint64 {
	const goldenRatio = 0x9e3779b97f4a7c15
	return binary.LittleEndian.Uint64(text) * goldenRatio >> (64 - slotBits)
}

// Finder returns one for the set, which may not change afterwards.
func (s Set) Finder() *Finder {
	f := &Finder{set: s, slots: map[uint64][]string{}}
	for _, needle := range slices.SortedFunc(maps.Keys(s), func(a, b string) int { return len(b) - len(a) }) {
		i := slot([]byte(needle))
		f.used[i], f.slots[i] = true, append(f.slots[i], needle)
	}
	return f
}

// find reports the needles that start at least margin bytes before the end, and returns where it stopped.
func (f *Finder) find(text []byte, margin int, found func(at int, needle string)) (at int) {
	for ; at+margin <= len(text); at++ {
		i := slot(text[at:])
		if !f.used[i] {
			continue
		}
		for _, needle := range f.slots[i] {
			if bytes.HasPrefix(text[at:], []byte(needle)) {
				if f.set[needle] != "" {
					found(at, needle)
				}
				at += len(needle) - 1
				break
			}
		}
	}
	return at
}

// Replace returns a text with each needle's meaning in its place.
func (f *Finder) Replace(text []byte) (replaced []byte) {
	done := 0
	f.find(text, startBytes, func(at int, needle string) {
		replaced = append(append(replaced, text[done:at]...), f.set[needle]...)
		done = at + len(needle)
	})
	return append(replaced, text[done:]...)
}

// Search returns the meanings of the needles in a stream. It passes over zero bytes, and so reads UTF-16 too.
func (f *Finder) Search(r io.Reader) (meanings []string, _ error) {
	const chunk = 1 << 20
	var text []byte
	found := func(_ int, needle string) { meanings = append(meanings, f.set[needle]) }
	for {
		data, err := io.ReadAll(io.LimitReader(r, chunk))
		text = append(text, bytes.ReplaceAll(data, []byte{0}, nil)...)
		if len(data) < chunk {
			f.find(text, startBytes, found)
			return meanings, err
		}
		text = text[f.find(text, maxBytes, found):]
	}
}
