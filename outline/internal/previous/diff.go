package previous

// A diff of two lists of tokens, in about linear time. Runs that occur once on each
// side are the anchors, as in the patience diff, and the gaps between them are solved exactly.

import (
	"iter"
	"slices"
	"sort"
)

type token uint32

// diff returns, for each token of a, the index of the one in b that it is, or None. The indices ascend.
func diff(a, b []token) []int32 {
	d := differ{a, b, slices.Repeat([]int32{None}, len(a))}
	const anchorLength = 16
	d.compare(box{0, 0, len(a), len(b)}, anchorLength)
	return d.same
}

// withoutScraps takes the short stretches out of a diff. In code that was rewritten, they agree
// by chance. To follow them would make the file larger, and the patch no smaller.
func withoutScraps(same []int32) []int32 {
	leastStretch, from := min(64, len(same)/3), 0
	for to := 1; to <= len(same); to++ {
		if to < len(same) && same[to-1] != None && same[to] == same[to-1]+1 {
			continue
		}
		for i := from; i < to && to-from < leastStretch; i++ {
			same[i] = None
		}
		from = to
	}
	return same
}

type differ struct {
	a, b []token
	same []int32
}

// A box is the tokens [i, endI) of a, and [j, endJ) of b.
type box struct{ i, j, endI, endJ int }

// maxCells bounds the table of one exact solution.
const maxCells = 1 << 14

func (d *differ) compare(x box, anchorLength int) {
	// The ends come first, since a function may have gained code at its very start.
	for x.i < x.endI && x.j < x.endJ && d.a[x.endI-1] == d.b[x.endJ-1] {
		x.endI, x.endJ = x.endI-1, x.endJ-1
		d.same[x.endI] = int32(x.endJ)
	}
	for ; x.i < x.endI && x.j < x.endJ && d.a[x.i] == d.b[x.j]; x.i, x.j = x.i+1, x.j+1 {
		d.same[x.i] = int32(x.j)
	}
	switch {
	case (x.endI-x.i)*(x.endJ-x.j) <= maxCells:
		d.solve(x)
	case anchorLength > 2:
		for _, at := range d.anchors(x, anchorLength) {
			d.compare(box{x.i, x.j, int(at.New), int(at.Old)}, anchorLength/2)
			d.same[at.New] = int32(at.Old)
			x.i, x.j = int(at.New)+1, int(at.Old)+1
		}
		d.compare(x, anchorLength/2)
	}
}

// solve finds a longest common subsequence.
func (d *differ) solve(x box) {
	a, b := d.a[x.i:x.endI], d.b[x.j:x.endJ]
	if len(a) == 0 || len(b) == 0 {
		return
	}
	width := len(b) + 1
	longest := make([]int16, (len(a)+1)*width) // of a[i:] and b[j:]
	for i := range slices.Backward(a) {
		for j := range slices.Backward(b) {
			cell := i*width + j
			longest[cell] = max(longest[cell+1], longest[cell+width])
			if a[i] == b[j] {
				longest[cell] = longest[cell+width+1] + 1
			}
		}
	}
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch cell := i*width + j; {
		case a[i] == b[j]:
			d.same[x.i+i] = int32(x.j + j)
			i, j = i+1, j+1
		case longest[cell] == longest[cell+width]:
			i++
		default:
			j++
		}
	}
}

// anchors returns where runs of some length begin that occur once on each side. It
// returns as many as are in the same order on both.
func (d *differ) anchors(x box, length int) []Pair {
	inA, inB := uniqueRuns(d.a[x.i:x.endI], length), uniqueRuns(d.b[x.j:x.endJ], length)
	type link struct {
		Pair
		before *link
	}
	var ends []*link // of the best ascending chain of each length
	for i, hash := range runs(d.a[x.i:x.endI], length) {
		if j, found := inB[hash]; found && j != None && inA[hash] != None {
			l := &link{Pair: Pair{uint32(x.i + i), uint32(x.j + j)}}
			n := sort.Search(len(ends), func(n int) bool { return ends[n].Old > l.Old })
			if n > 0 {
				l.before = ends[n-1]
			}
			ends = append(ends, nil)[:max(len(ends), n+1)]
			ends[n] = l
		}
	}
	chain := make([]Pair, len(ends))
	for n := len(ends) - 1; n >= 0; n-- {
		chain[n] = ends[n].Pair
		if n > 0 {
			ends[n-1] = ends[n].before
		}
	}
	return chain
}

// uniqueRuns returns where each run begins, or None for one that occurs several times.
func uniqueRuns(tokens []token, length int) map[uint64]int {
	starts := make(map[uint64]int, len(tokens))
	for i, hash := range runs(tokens, length) {
		if _, again := starts[hash]; again {
			i = None
		}
		starts[hash] = i
	}
	return starts
}

// runs yields the start and a hash of each run of so many tokens.
func runs(tokens []token, length int) iter.Seq2[int, uint64] {
	return func(yield func(int, uint64) bool) {
		for i := 0; i+length <= len(tokens) && yield(i, hashOf(tokens[i:i+length])); {
			i++
		}
	}
}

func hashOf(tokens []token) (hash uint64) {
	for _, t := range tokens {
		hash = Mix(hash, uint64(t))
	}
	return hash
}
