package suffixtree

import (
	"math"
	"slices"
)

// This file sorts suffixes by induced sorting, SA-IS (Nong, Zhang and Chan,
// 2009), in time linear in the text and its alphabet.
//
// A suffix is S if it is smaller than the next one, and otherwise L; the last
// is L. An S suffix that follows an L suffix is a valley (the paper's LMS).
// A stretch is the text from one valley to the next, both included. A bucket
// is the range of the suffix array whose suffixes start with one symbol: its
// L suffixes come before its S suffixes.
//
// Given the valleys in order, two scans induce the order of all suffixes. Given
// them in any order, the same scans sort the stretches. So: sort the stretches,
// name each by its rank, sort the suffixes of that string of names, which is at
// most half as long, and induce once more.
//
// Whether a suffix is L or S is a coin toss to a branch predictor, so the loops
// here compute with sign bits where they would branch. The differences cannot
// overflow, because no symbol or position is negative.

const (
	mark   = math.MinInt32 // the sign bit, free in every position and name
	unmark = math.MaxInt32
)

// workSize is the scratch space that sortSuffixes needs. With m <= n/2 valleys,
// a level takes m + 2k + 1 while it induces, and keeps 2m while the next level,
// whose text and alphabet are at most m, runs.
func workSize(n, k int) int { return max(n/2+2*k, 2*n) + 1 }

// sortSuffixes fills sa with the suffix array of a text whose symbols are
// below k. It recurses at most 31 deep, since each level halves the text.
func sortSuffixes(text, sa []int32, k int, work []int32) {
	m := copy(work, findValleys(text, sa))
	valleys, work := work[:m], work[m:]
	if m > 1 {
		newBuckets(text, k, work).induce(text, sa, valleys, false)
		sortValleys(text, sa, valleys, work)
	}
	// The deeper levels have written over the buckets, so count them again.
	newBuckets(text, k, work).induce(text, sa, valleys, true)
}

// findValleys returns the valleys in text order, at the end of space.
func findValleys(text, space []int32) []int32 {
	free := len(space) - 1
	next, nextIsS := int32(-1), uint32(0)
	for i := len(text) - 1; i >= 0; i-- {
		isS := uint32(text[i]-next-int32(nextIsS)) >> 31
		space[free] = int32(i + 1)
		free -= int(nextIsS &^ isS)
		next, nextIsS = text[i], isS
	}
	return space[free+1:]
}

// buckets says where each symbol's suffixes go.
type buckets struct {
	bounds []int32 // symbol c has sa[bounds[c]:bounds[c+1]]
	cursor []int32 // where a scan puts the next suffix of each bucket
}

func newBuckets(text []int32, k int, work []int32) buckets {
	b := buckets{bounds: work[:k+1], cursor: work[k+1 : 2*k+1]}
	clear(b.bounds)
	counts := b.bounds[1:]
	for _, c := range text {
		counts[c]++
	}
	var sum int32
	for c, count := range counts {
		sum += count
		counts[c] = sum
	}
	return b
}

// induce puts the valleys at the ends of their buckets and induces the other
// suffixes from them. If the valleys are sorted, sa becomes the suffix array.
// If not, its marked entries are the valleys in the order of their stretches.
func (b buckets) induce(text, sa, valleys []int32, sorted bool) {
	clear(sa)
	copy(b.cursor, b.bounds[1:])
	for _, p := range slices.Backward(valleys) {
		c := text[p]
		b.cursor[c]--
		sa[b.cursor[c]] = p
	}
	keepL, keepS := int32(0), int32(-1)
	if sorted {
		keepL, keepS = -1, unmark
	}
	copy(b.cursor, b.bounds)
	induceL(text, sa, b.cursor, keepL)
	copy(b.cursor, b.bounds[1:])
	induceS(text, sa, b.cursor, keepS)
}

// induceL scans upwards, and puts the L suffix before each entry at the head
// of its bucket. An entry is marked if the suffix before it is S. The scan flips
// each mark for induceS, and masks the entries that it has used with keep.
func induceL(text, sa, heads []int32, keep int32) {
	put := func(p int32) {
		c := text[p]
		slot := heads[c]
		heads[c] = slot + 1
		sa[slot] = p | (text[max(p-1, 0)]-c)&mark
	}
	put(int32(len(text) - 1)) // it comes before the empty suffix, the smallest
	for i := range sa {
		p := sa[i]
		sa[i] = (p ^ mark) & (keep | p>>31)
		if p > 0 {
			put(p - 1)
		}
	}
}

// induceS scans downwards, and puts the S suffix before each unmarked entry at
// the tail of its bucket, marked if it is a valley. It masks what it has passed
// with keep.
func induceS(text, sa, tails []int32, keep int32) {
	for i := len(sa) - 1; i >= 0; i-- {
		p := sa[i]
		sa[i] = p & keep
		if p > 0 {
			p--
			c := text[p]
			slot := tails[c] - 1
			tails[c] = slot
			sa[slot] = p | (c-text[max(p-1, 0)])&mark
		}
	}
}

// sortValleys takes the valleys in text order and sorts them by their whole
// suffixes. On entry sa has them marked, in the order of their stretches.
func sortValleys(text, sa, valleys, work []int32) {
	m := len(valleys)
	found := 0
	for _, p := range sa {
		work[found] = p & unmark
		found -= int(p >> 31)
	}
	ranked, work := work[:m], work[m:]
	k := nameStretches(text, valleys, ranked, sa)

	// A valley whose stretch is unique already has its final rank, and it ends
	// any comparison that reaches it. So the string of names needs only the tied
	// ones and the one after each. Separators make most stretches unique.
	kept := 0
	previous := int32(0)
	for _, p := range valleys {
		name := sa[p>>1]
		sa[kept], valleys[kept] = name&unmark, p|name&mark
		kept -= int((name | previous) >> 31)
		previous = name
	}
	order := sa[kept : 2*kept]
	if kept > 0 {
		sortSuffixes(sa[:kept], order, k, work)
	}

	// The tied valleys, now in order, take the ranks that were left open.
	tied := 0
	for _, i := range order {
		p := valleys[i]
		sa[tied] = p & unmark
		tied -= int(p >> 31)
	}
	tied = 0
	for rank, p := range ranked {
		isTied := p >> 31
		valleys[rank] = p&^isTied | sa[tied]&isTied
		tied -= int(isTied)
	}
}

// nameStretches numbers the distinct stretches in order, and returns how many
// there are. The name of the valley at p goes to names[p/2], which is its own
// because valleys are never adjacent. Where several valleys have one stretch,
// their names and their entries in ranked are marked.
func nameStretches(text, valleys, ranked, names []int32) int {
	// Until it is named, a valley's slot has the length of its stretch. The last
	// stretch alone reaches the end of the text, so it gets a length of its own.
	for i, next := range valleys[1:] {
		names[valleys[i]>>1] = next - valleys[i] + 1
	}
	names[valleys[len(valleys)-1]>>1] = 0

	name, tied := int32(0), int32(0)
	p := ranked[0]
	stretch := text[p : p+names[p>>1]]
	for i, q := range ranked[1:] {
		next := text[q : q+names[q>>1]]
		if slices.Equal(stretch, next) {
			tied = mark
			names[p>>1], ranked[i] = name|mark, mark
		} else {
			names[p>>1], ranked[i] = name|tied, p|tied
			name, tied = name+1, 0
		}
		p, stretch = q, next
	}
	names[p>>1], ranked[len(ranked)-1] = name|tied, p|tied
	return int(name) + 1
}
