package suffixtree

import "sync"

// commonPrefixes fills the LCP table by the Φ method (Kärkkäinen, Manzini and
// Puglisi, 2009). Φ[p] is the suffix that sorts just before suffix p. Taken in
// text order, each common prefix with Φ is at most one shorter than the one
// before, so the comparisons add up to linear time. Each job starts that count
// afresh, which costs it at most one more pass over the text.
func commonPrefixes(text []uint32, sa, lcp, phi []int32, jobs int) {
	n := len(text)
	inParts(n, jobs, func(lo, hi int) {
		before := int32(n) // the empty suffix
		if lo > 0 {
			before = sa[lo-1]
		}
		for _, p := range sa[lo:hi] {
			phi[p], before = before, p
		}
	})
	inParts(n, jobs, func(lo, hi int) { measure(text, phi[:hi], lo) })
	inParts(n, jobs, func(lo, hi int) {
		part := lcp[lo:hi]
		for i, p := range sa[lo:hi] {
			part[i] = phi[p]
		}
	})
}

// measure replaces each Φ[p], from lo on, by its common prefix with suffix p.
func measure(text []uint32, phi []int32, lo int) {
	var length uint
	for p := uint(lo); p < uint(len(phi)); p++ {
		i, j := p+length, uint(phi[p])+length
		for i < uint(len(text)) && j < uint(len(text)) && text[i] == text[j] {
			i, j = i+1, j+1
		}
		length = i - p
		phi[p] = int32(length)
		length -= uint(uint32(-length) >> 31) // unless it is 0, without a branch
	}
}

// inParts cuts the range up to n into at most one part for each job, and works
// on them at once.
func inParts(n, jobs int, work func(lo, hi int)) {
	const smallest = 1 << 16 // below this, waking a thread costs more than it saves
	parts := max(min(jobs, n/smallest), 1)
	size := n / parts
	var group sync.WaitGroup
	for part := range parts - 1 {
		group.Go(func() { work(part*size, (part+1)*size) })
	}
	work((parts-1)*size, n)
	group.Wait()
}
