package size

// Matching by place. A build has lists of functions whose order outlives a
// change: the callees of each function, the table, and the file itself. Matched
// functions are anchors in those lists, and a gap is a run of open functions
// between two anchors.

import (
	"slices"

	"wasm-outline/internal/fingerprint"
	"wasm-outline/internal/slice"
)

// gaps calls visit for each gap, with one hash for the list, and one each for
// the anchors before and after.
func (s *side) gaps(visit func(gap []ID, list, before, after uint64)) {
	walk := func(ids []ID, list uint64) {
		start, before := 0, uint64(0)
		for i := 0; i <= len(ids); i++ {
			after := uint64(0)
			if i < len(ids) {
				after = s.shared(ids[i])
				if after == 0 {
					continue
				}
			}
			if start < i {
				visit(ids[start:i], list, mix(list, 2*before), mix(list, 2*after+1))
			}
			start, before = i+1, after
		}
	}
	var table []ID
	for _, m := range s.Modules {
		table = append(table, m.Table...)
	}
	file := make([]ID, len(s.Functions))
	for i := range s.Functions {
		file[i] = ID(i)
		if s.partner[i] != None {
			walk(s.Functions[i].Calls, mix(callerPlace, s.shared(ID(i))))
		}
	}
	walk(table, mix(tablePlace, 0))
	walk(file, mix(filePlace, 0))
}

// Seeds that keep the kinds of place apart.
const (
	callerPlace = (iota + 1) << 32
	calleePlace
	tablePlace
	filePlace
	namePlace
	sketchPlace
)

// pairByPlace pairs functions that have the same key in gaps between the same
// anchors: at the same position if the gaps are equally long, and else if no
// other there has that key. The order in the file says least, so it comes last.
func (m *matcher) pairByPlace(k key) {
	for _, pass := range []struct{ inFile, byPosition bool }{
		{byPosition: true}, {}, {inFile: true, byPosition: true}, {inFile: true},
	} {
		m.join(func(s *side) (entries []entry) {
			s.gaps(func(gap []ID, list, before, after uint64) {
				if inFile := list == mix(filePlace, 0); inFile != pass.inFile {
					return
				}
				for i, id := range gap {
					place := mix(before, after)
					if pass.byPosition {
						place = mix(place, uint64(len(gap))<<32|uint64(i))
					}
					if h := k(s, &s.Functions[id]); h != 0 {
						entries = append(entries, entry{Key: mix(place, h), ID: id})
					}
				}
			})
			return entries
		}, m.pairIfAlone)
	}
}

// findPlaces gives each open function a sorted set of facts about its place:
// its matched callers and callees, the anchors around it, and its name.
func (s *side) findPlaces() {
	for _, id := range s.open {
		places := s.places[id][:0]
		for _, callee := range s.Functions[id].Calls {
			if shared := s.shared(callee); shared != 0 {
				places = append(places, mix(calleePlace, shared))
			}
		}
		if s.names[id] != 0 {
			places = append(places, mix(namePlace, s.names[id]))
		}
		s.places[id] = places
	}
	s.gaps(func(gap []ID, list, before, after uint64) {
		for _, id := range gap {
			s.places[id] = append(s.places[id], before, after)
			if list != mix(filePlace, 0) {
				s.places[id] = append(s.places[id], list)
			}
		}
	})
	for _, id := range s.open {
		s.places[id] = slice.Distinct(s.places[id])
	}
}

// A fact that more pairs than maxPairs share suggests none of them, and only
// maxFacts of a function's facts suggest any. Both keep the work linear.
const maxPairs, maxFacts = 64, 32

// pairAlike scores the pairs that share a rare fact or part of a sketch, and
// takes those that reach the least score, best first.
func (m *matcher) pairAlike(least int) {
	type candidate struct {
		old, new ID
		score    int
	}
	var pairs []uint64
	m.join(func(s *side) (entries []entry) {
		s.findPlaces()
		for _, id := range s.open {
			for _, place := range s.places[id][:min(maxFacts, len(s.places[id]))] {
				entries = append(entries, entry{Key: place, ID: id})
			}
			sketch := &s.Functions[id].Fingerprint.Sketch
			for i := 0; i < len(sketch); i += 2 {
				if band := fingerprint.Band(sketch[i], sketch[i+1]); band != 0 {
					entries = append(entries, entry{Key: mix(sketchPlace+uint64(i)<<48, band), ID: id})
				}
			}
		}
		return entries
	}, func(old, new []entry) {
		for i := 0; i < len(old) && len(old) <= maxPairs/len(new); i++ {
			for _, b := range new {
				pairs = append(pairs, uint64(old[i].ID)<<32|uint64(b.ID))
			}
		}
	})
	slices.Sort(pairs)
	var candidates []candidate
	for _, p := range slices.Compact(pairs) {
		c := candidate{old: ID(p >> 32), new: ID(uint32(p))}
		c.score = m.score(c.old, c.new)
		if c.score >= least {
			candidates = append(candidates, c)
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return b.score - a.score })
	for _, c := range candidates {
		m.pair(c.old, c.new)
	}
	m.close()
}

// A pair scores up to fullScore each for likeness and for place, and more for these.
const (
	fullScore                                = 1000
	likeSizeScore, signatureScore, nameScore = 100, 150, 500
)

// The least scores at which pairs are taken, in the order that they are tried.
const sureScore, likelyScore, fairScore, leastScore = 1500, 1200, 850, 750

func (m *matcher) score(a, b ID) int {
	f, g := &m.old.Functions[a], &m.new.Functions[b]
	score := f.Fingerprint.Likeness(&g.Fingerprint) + overlap(m.old.places[a], m.new.places[b])
	score += likeSizeScore * min(f.Bytes, g.Bytes) / max(1, f.Bytes, g.Bytes)
	if f.Fingerprint.Signature == g.Fingerprint.Signature {
		score += signatureScore
	}
	if m.old.names[a] != 0 && m.old.names[a] == m.new.names[b] && !f.minified() {
		score += nameScore
	}
	return score
}

// overlap estimates the share of two sorted sets of hashes that both hold, in
// thousandths. Their lowest hashes are a fair sample.
func overlap(a, b []uint64) int {
	const sample = 256
	common, seen := 0, 0
	for ; len(a)+len(b) > 0 && seen < sample; seen++ {
		switch {
		case len(b) == 0 || len(a) > 0 && a[0] < b[0]:
			a = a[1:]
		case len(a) == 0 || b[0] < a[0]:
			b = b[1:]
		default:
			a, b = a[1:], b[1:]
			common++
		}
	}
	return 2 * fullScore * common / max(1, seen+common)
}
