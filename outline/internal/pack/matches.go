package pack

import (
	"context"
	"encoding/binary"
	"math/bits"
)

// The bounds of the search for matches.
const (
	maxOffset = 1<<22 - 1
	maxLength = 1<<16 - 1
	// longMatch is the length from which a match is taken without a look at others.
	longMatch = 96
	// maxPairOffset is the offset past which two bytes are cheaper as literals.
	maxPairOffset = 1 << 10
	maxDepth      = 48 // of the tree
)

// A token is a match, or a run of literals if its offset is 0.
type token struct {
	length, offset int32
}

func (t token) isMatch() bool { return t.offset != 0 }

// A text is the bytes of a region, with the matches at each.
type text struct {
	data  []byte
	start uint64 // its address
	// found[first[i]:first[i+1]] are the nearest matches of rising length at i, up
	// to longMatch.
	found []token
	first []int32
}

func (t *text) span() span { return span{t.start, t.start + uint64(len(t.data))} }

func (t *text) matchesAt(i int) []token {
	return t.found[t.first[i]:t.first[i+1]]
}

// lengthAt returns the length of the match at a place and an offset, up to a limit.
func (t *text) lengthAt(at int, offset int32, limit int) int32 {
	return int32(commonPrefix(t.data[at-int(offset):], t.data[at:min(at+limit, len(t.data))]))
}

// findMatches is a binary-tree match finder, like LZMA's. For each hash of two bytes it
// keeps a search tree of the places where they occur, ordered by the bytes that follow.
// Each new place becomes the root. That splits the tree into the places that sort below
// and above it, and the path of the split passes its best matches.
func findMatches(ctx context.Context, data []byte, start uint64) (*text, error) {
	const none, goldenRatio16 = -1, 40503
	t := &text{data: data, start: start, first: make([]int32, len(data)+1), found: make([]token, 0, 2*len(data))}
	hashBits := min(16, bits.Len(uint(len(data)))+2)
	roots := make([]int32, 1<<hashBits) // each a place plus one
	children := make([][2]int32, len(data))
	for at := 0; at+2 <= len(data); at++ {
		if at%blockBytes == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		hash := binary.LittleEndian.Uint16(data[at:]) * goldenRatio16
		root := &roots[hash>>(16-hashBits)]
		node := *root - 1
		*root = int32(at) + 1
		below, above := &children[at][0], &children[at][1]
		sharedBelow, sharedAbove, longest := 0, 0, 1
		limit := min(longMatch, len(data)-at)
		for depth := 0; ; depth++ {
			if node == none || depth == maxDepth || at-int(node) > maxOffset {
				*below, *above = none, none
				break
			}
			n := min(sharedBelow, sharedAbove)
			n += commonPrefix(data[int(node)+n:], data[at+n:at+limit])
			if n > longest {
				longest = n
				t.note(at, token{int32(n), int32(at) - node})
			}
			if n == limit {
				*below, *above = children[node][0], children[node][1]
				break
			}
			if data[int(node)+n] < data[at+n] {
				*below, below, sharedBelow = node, &children[node][1], n
				node = *below
			} else {
				*above, above, sharedAbove = node, &children[node][0], n
				node = *above
			}
		}
		t.first[at+1] = int32(len(t.found))
	}
	t.first[len(data)] = int32(len(t.found))
	return t, nil
}

// note adds a match at a place, longer and further than the last there. It replaces
// that one if their offsets cost about the same.
func (t *text) note(at int, match token) {
	last := len(t.found) - 1
	switch {
	case match.length == 2 && match.offset > maxPairOffset:
	case last >= int(t.first[at]) && classOf(t.found[last].offset) == classOf(match.offset):
		t.found[last] = match
	default:
		t.found = append(t.found, match)
	}
}

// commonPrefix returns how many bytes of b the longer slice a begins with.
func commonPrefix(a, b []byte) int {
	n := 0
	for ; n+8 <= len(b); n += 8 {
		if x := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); x != 0 {
			return n + bits.TrailingZeros64(x)/8
		}
	}
	for n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
