package size

// Which function of the new build is which of the old.
//
// A pair is made on the surest evidence first, and each pair is evidence for more. Here
// the middle function was edited, and so no hash of its code finds it:
//
//	old:  main calls  a  func[7]  b
//	new:  main calls  a  func[9]  b
//
// Once main, a and b have been paired by their names or their code, func[7] and func[9]
// stand in the same place, and pair too. Each step takes time in proportion to the size
// of the call graph.

import (
	"cmp"
	"hash/fnv"
	"slices"

	"wasm-outline/internal/fingerprint"
	"wasm-outline/internal/symbol"
)

// A side is one of the two builds.
type side struct {
	*Report
	isOld   bool
	partner []ID
	open    []ID             // the functions without a partner
	names   []uint64         // a hash of the name, or 0 if it says nothing
	copies  map[uint64]int32 // by content
	callers [][]ID
	places  [][]uint64 // of open functions; see findPlaces
}

type matcher struct{ old, new *side }

func mix(h, v uint64) uint64 { return fingerprint.Mix(h, v) }

// maxRounds bounds how often matches are used to make more. Later rounds find little.
const maxRounds = 6

// match returns the partner of each old function and of each new one, or None.
func match(old, new *Report) (ofOld, ofNew []ID) {
	m := matcher{newSide(old, true), newSide(new, false)}
	m.pairByName()
	m.pairByCode()
	m.pairCopies()
	m.pairEdited()
	m.pairLeftovers()
	return m.old.partner, m.new.partner
}

// matchRest pairs anew the functions that are not known to be equal, once helpers are known. A
// function whose code went into helpers looks like any other such, but its expansion tells it.
func matchRest(old, new *build) {
	m := matcher{newSide(old.Report, true), newSide(new.Report, false)}
	m.old.partner, m.new.partner = old.partner, new.partner
	for id, partner := range old.partner {
		if partner != None && !old.settled[id] && nameKey(m.old, &old.Functions[id]) == 0 {
			old.partner[id], new.partner[partner] = None, None
		}
	}
	m.old.open = slices.DeleteFunc(m.old.open, func(id ID) bool { return old.isHelper[id] })
	m.new.open = slices.DeleteFunc(m.new.open, func(id ID) bool { return new.isHelper[id] })
	m.close()
	clear(old.expanded)
	clear(new.expanded)
	expandedKey := func(s *side, f *Function) uint64 {
		b := new
		if s.isOld {
			b = old
		}
		e := b.expand(f.ID)
		return mix(uint64(e.hash)<<32|uint64(f.Fingerprint.Signature), uint64(e.operations))
	}
	m.pairUnique(both(expandedKey, calleesKey))
	m.pairUnique(expandedKey)
	m.pairByPlace(expandedKey)
	m.pairInOrder(both(expandedKey, calleesKey))
	m.pairInOrder(expandedKey)
	m.pairEdited()
	m.pairLeftovers()
	clear(old.expanded)
	clear(new.expanded)
}

// pairByName pairs the functions that have a name to themselves. Among those that share
// one, as the instances of a generic do, it pairs those that their code tells apart.
func (m *matcher) pairByName() {
	m.pairUnique(nameKey)
	m.pairUnique(both(nameKey, unmovedKey))
	m.pairUnique(both(nameKey, contentKey))
}

// pairByCode pairs the functions that were not edited, or hardly. An address is trusted
// first where no data has moved.
func (m *matcher) pairByCode() {
	m.pairUnchanged(unmovedKey)
	m.pairUnchanged(exactKey)
	m.pairAlike(sureScore)
}

// pairCopies pairs functions of which each build has several equal ones. Which copy
// pairs with which changes no size, so they go in the order of the file.
func (m *matcher) pairCopies() {
	m.pairInOrder(both(nameKey, contentKey))
	m.pairInOrder(both(exactKey, calleesKey))
	m.pairInOrder(both(contentKey, calleesKey))
	m.pairInOrder(exactKey)
}

// pairEdited pairs by a score of likeness and place, and asks less in each round. The
// last round is repeated, since its pairs give their neighbours a place.
func (m *matcher) pairEdited() {
	for _, least := range [...]int{likelyScore, fullScore, fairScore, leastScore, leastScore} {
		m.pairAlike(least)
	}
}

// pairLeftovers takes any likeness that is left over a removal and an addition: the
// code but for addresses, then the name, the code but for constants, and a minified name.
func (m *matcher) pairLeftovers() {
	m.pairInOrder(contentKey)
	m.pairInOrder(both(nameKey, shapeKey))
	m.pairInOrder(nameKey)
	m.pairInOrder(shapeKey)
	m.pairUnique(anyNameKey)
}

// pairUnchanged pairs functions whose code is the same but for what shifts.
func (m *matcher) pairUnchanged(surest key) {
	for range maxRounds {
		before := len(m.old.open)
		m.pairUnique(surest)
		m.pairUnique(rareContentKey)
		m.pairByPlace(contentKey)
		m.pairUnique(both(contentKey, callersKey))
		m.pairUnique(both(contentKey, calleesKey))
		m.pairByPlace(shapeKey)
		if len(m.old.open) == before {
			return
		}
	}
}

func newSide(r *Report, isOld bool) *side {
	n := len(r.Functions)
	s := &side{
		Report: r, isOld: isOld, partner: make([]ID, n), open: make([]ID, n),
		names: make([]uint64, n), copies: make(map[uint64]int32, n), places: make([][]uint64, n),
		callers: make([][]ID, n),
	}
	// Binaryen's suffix shifts with the index, so those that may have one are instances of one name.
	bases := takenBases(r.Functions)
	for i := range r.Functions {
		s.copies[r.Functions[i].Fingerprint.Content]++
		s.partner[i], s.open[i] = None, ID(i)
		for _, callee := range r.Functions[i].Calls {
			s.callers[callee] = append(s.callers[callee], ID(i))
		}
		if f := &r.Functions[i]; f.Source != unnamed && f.Source != fromOutlining {
			h := fnv.New64a()
			h.Write([]byte(cmp.Or(bases[i], f.Name)))
			s.names[i] = h.Sum64()
		}
	}

	return s
}

// shared returns a number for a matched function that is the same on both
// sides, or 0 for one that is open.
func (s *side) shared(id ID) uint64 {
	switch {
	case s.partner[id] == None:
		return 0
	case s.isOld:
		return uint64(id) + 1
	}
	return uint64(s.partner[id]) + 1
}

// A key is a hash by which functions may be paired. 0 keeps a function out.
type key func(*side, *Function) uint64

func anyNameKey(s *side, f *Function) uint64 { return s.names[f.ID] }

// nameKey leaves out minified names, which are dealt out afresh in each build.
func nameKey(s *side, f *Function) uint64 {
	if f.minified() {
		return 0
	}
	return s.names[f.ID]
}

func exactKey(_ *side, f *Function) uint64   { return f.Fingerprint.Exact }
func contentKey(_ *side, f *Function) uint64 { return f.Fingerprint.Content }

// rareContentKey is the content of a function that has no copy in its build.
// To be the last one left of many copies says little.
func rareContentKey(s *side, f *Function) uint64 {
	if s.copies[f.Fingerprint.Content] > 1 {
		return 0
	}
	return f.Fingerprint.Content
}

// unmovedKey is exactKey where that can be trusted. Once data has moved, the
// same address in two builds may be another variable.
func unmovedKey(s *side, f *Function) uint64 {
	if f.Fingerprint.Addresses == 0 {
		return f.Fingerprint.Exact
	}
	return mix(f.Fingerprint.Exact, uint64(s.Modules[f.Module].Layout))
}

// shapeKey stands in for a missing shape with the signature, to place imports.
func shapeKey(_ *side, f *Function) uint64 {
	return cmp.Or(f.Fingerprint.Shape, uint64(f.Fingerprint.Signature))
}

func calleesKey(s *side, f *Function) (h uint64) {
	for i, callee := range f.Calls {
		if shared := s.shared(callee); shared != 0 {
			h = mix(h, uint64(i)<<32|shared)
		}
	}
	return h
}

// callersKey is a sum, because callers have no order.
func callersKey(s *side, f *Function) (h uint64) {
	for _, caller := range s.callers[f.ID] {
		if shared := s.shared(caller); shared != 0 {
			h += mix(1, shared)
		}
	}
	return h
}

func both(a, b key) key {
	return func(s *side, f *Function) uint64 {
		if x := a(s, f); x != 0 {
			if y := b(s, f); y != 0 {
				return mix(mix(1, x), y)
			}
		}
		return 0
	}
}

// pair matches two functions, unless one is taken or they cannot be the same.
func (m *matcher) pair(a, b ID) {
	if m.old.partner[a] == None && m.new.partner[b] == None && m.mayPair(a, b) {
		m.old.partner[a], m.new.partner[b] = b, a
	}
}

// mayPair lets functions of different names match only if their code is the
// same, or they are instances of one generic. Else one went and another came.
func (m *matcher) mayPair(a, b ID) bool {
	f, g := &m.old.Functions[a], &m.new.Functions[b]
	p, q := &f.Fingerprint, &g.Fingerprint
	oldName, newName := nameKey(m.old, f), nameKey(m.new, g)
	switch {
	case f.Imported() != g.Imported():
		return false
	case f.Source == fromOutlining && m.new.names[b] != 0, g.Source == fromOutlining && m.old.names[a] != 0:
		return false // a whole body can move into a helper
	case oldName == 0 || newName == 0 || oldName == newName || f.Name == g.Name:
		return true
	case f.Imported():
		return false
	case f.Source != g.Source || p.Exact == q.Exact:
		return true // an export need not have its function's name
	case p.Content == q.Content && !sameLayout(m.old.Report, m.new.Report, f, g):
		return true
	case differInSuffix(f, g) && p.Shape != q.Shape:
		return p.Likeness(q) >= editedLikeness
	case symbol.Stem(f.Name) == symbol.Stem(g.Name):
		return true
	}
	return p.Shape == q.Shape && f.Groups()[ByGeneric] == g.Groups()[ByGeneric]
}

// editedLikeness is how alike two functions must be to be one under another suffix.
const editedLikeness = 500

// differInSuffix reports whether two names are the same but for what Binaryen
// may have appended. The function that took the plain name may be long gone.
func differInSuffix(f, g *Function) bool {
	a, _, _ := symbol.CutSuffix(f.Name)
	b, _, _ := symbol.CutSuffix(g.Name)
	return a == b
}

// sameLayout reports whether no data has moved between the modules of f and g.
func sameLayout(old, new *Report, f, g *Function) bool {
	return old.Modules[f.Module].Layout == new.Modules[g.Module].Layout
}

type entry = fingerprint.Entry[ID]

func (s *side) entries(k key) []entry {
	list := make([]entry, 0, len(s.open))
	for _, id := range s.open {
		if h := k(s, &s.Functions[id]); h != 0 {
			list = append(list, entry{Key: h, ID: id})
		}
	}
	return list
}

// join calls visit with the old and the new entries of each key that both sides
// have, in file order, and then drops from open whatever was paired.
func (m *matcher) join(entries func(*side) []entry, visit func(old, new []entry)) {
	if len(m.old.open) == 0 || len(m.new.open) == 0 {
		return
	}
	fingerprint.Join(entries(m.old), entries(m.new), visit)
	m.close()
}

func (m *matcher) close() {
	for _, s := range []*side{m.old, m.new} {
		s.open = slices.DeleteFunc(s.open, func(id ID) bool { return s.partner[id] != None })
	}
}

func (m *matcher) pairIfAlone(old, new []entry) {
	if len(old) == 1 && len(new) == 1 {
		m.pair(old[0].ID, new[0].ID)
	}
}

// pairUnique pairs functions that are alone with their key on both sides.
func (m *matcher) pairUnique(k key) {
	m.join(func(s *side) []entry { return s.entries(k) }, m.pairIfAlone)
}

// pairInOrder pairs the functions that share a key, first with first.
func (m *matcher) pairInOrder(k key) {
	m.join(func(s *side) []entry { return s.entries(k) }, func(old, new []entry) {
		for i := range min(len(old), len(new)) {
			m.pair(old[i].ID, new[i].ID)
		}
	})
}
