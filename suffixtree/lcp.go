package suffixtree

// commonPrefixes fills the LCP table by the Φ method (Kärkkäinen, Manzini and
// Puglisi, 2009). Φ[p] is the suffix that sorts just before suffix p. Taken in
// text order, each common prefix with Φ is at most one shorter than the one
// before, so the comparisons add up to linear time. The spare slice is as long
// as the text.
func commonPrefixes(text []uint32, sa, lcp, spare []int32) {
	phi := spare
	before := int32(len(text)) // the empty suffix
	for _, p := range sa {
		phi[p], before = before, p
	}
	length := 0
	for p, before := range phi {
		a, b := text[p:], text[before:]
		for length < len(a) && length < len(b) && a[length] == b[length] {
			length++
		}
		phi[p] = int32(length)
		length = max(length-1, 0)
	}
	for i, p := range sa {
		lcp[i] = phi[p]
	}
}
