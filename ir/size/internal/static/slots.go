package static

// Which small numbers are slots of the function table.
//
// A slot is sure where it is used as no other number would be: the linker
// relocated it, it is called, it is passed to a parameter that is called with its
// function's type, or it lies in data that has the form of a vtable. A slot that
// is sure nowhere goes to those that mention its number, if they are few.
//
// These rules were chosen on three programs, so expect less of others. The table counts the
// slots whose holders are all inferred rightly, against the relocations of wasm-ld --emit-relocs.
//
//	                             slots  as linked  with constants shortened
//	Rust, with float formatting     40         40                        39
//	C++, with regex                418        416                       409
//	SQLite                         290        284                       196

import (
	"math/bits"
	"slices"
	"strings"

	"wasm-outline/internal/callgraph"
	"wasm-outline/internal/slice"
)

// maxGuesses is how many may mention a number for each to be taken to mean the slot.
const maxGuesses = 3

// A claim is a function or a piece that mentions a slot.
type claim struct {
	slot  int32
	sure  bool
	takes *[]Taken
}

// believeSlots fills in each piece's Takes, and returns each function's.
func (a *Analysis) believeSlots(c *cutter) [][]Taken {
	takes := make([][]Taken, len(a.bodies))
	signatures := callgraph.Signatures(a.m)
	calledAs := a.calledParams(signatures)
	signatureAt := func(slot int32) uint32 { return signatures[a.m.Funcs[a.table.funcs[slot]].Type] }
	var claims []claim
	for f := range a.bodies {
		for _, m := range a.bodies[f].slots {
			signature, isCalled := calledAs[m.to]
			sure := m.sure || isCalled && (signature == anyType || signature == signatureAt(m.slot))
			if a.table.funcs[m.slot] != uint32(f) {
				claims = addClaim(claims, claim{m.slot, sure, &takes[f]})
			}
		}
	}
	for i := range c.pieces {
		if p := &c.pieces[i]; p.Kind == Numbers && !isPrivate(p.Address) && a.table.base == noBase {
			claims = append(claims, c.slotsIn(p, &a.table, signatureAt)...)
		}
	}

	sure, guesses := make([]int, len(a.table.funcs)), make([]int, len(a.table.funcs))
	for _, claim := range claims {
		sure[claim.slot] += one(claim.sure)
		guesses[claim.slot] += one(!claim.sure)
	}
	for _, claim := range claims {
		if claim.sure || sure[claim.slot] == 0 && guesses[claim.slot] <= maxGuesses {
			*claim.takes = append(*claim.takes, Taken{a.table.funcs[claim.slot], claim.sure})
		}
	}
	return takes
}

// addClaim appends a claim, or joins it to the last if that is the same one.
func addClaim(claims []claim, next claim) []claim {
	if n := len(claims) - 1; n >= 0 && claims[n].slot == next.slot && claims[n].takes == next.takes {
		claims[n].sure = claims[n].sure || next.sure
		return claims
	}
	return append(claims, next)
}

// calledParams returns the parameters that are called, at once or further down,
// and with which signature.
func (a *Analysis) calledParams(signatures []uint32) map[param]uint32 {
	calledAs, passedFrom := map[param]uint32{}, map[param][]param{}
	var work []param
	mark := func(p param, signature uint32) {
		if _, ok := calledAs[p]; !ok {
			calledAs[p] = signature
			work = append(work, p)
		}
	}
	for f := range a.bodies {
		for _, call := range a.bodies[f].calls {
			signature := call.callType
			if signature != anyType {
				signature = signatures[signature]
			}
			mark(param{uint32(f), call.index}, signature)
		}
		for _, pass := range a.bodies[f].passes {
			passedFrom[pass.to] = append(passedFrom[pass.to], param{uint32(f), pass.index})
		}
	}
	for ; len(work) > 0; work = work[1:] {
		for _, from := range passedFrom[work[0]] {
			mark(from, calledAs[work[0]])
		}
	}
	return calledAs
}

// A word is one of a piece, by what it may be.
type word struct {
	value   uint64
	slot    int32
	isSlot  bool
	pointer bool
}

// slotsIn returns the claims of a piece of data.
func (c *cutter) slotsIn(p *piece, t *table, signatureAt func(slot int32) uint32) []claim {
	words := c.wordsOf(p, t)
	isTable := t.shift != 0 || isRustVtable(words, c.packed) || isVirtualTable(words, c.before(p))
	if !isTable && (isNumeric(words) || isEnumeration(words, signatureAt)) {
		return nil
	}
	var claims []claim
	for i, w := range words {
		if w.isSlot {
			claims = append(claims, claim{w.slot, isTable || inSequence(words, i), &p.Takes})
		}
	}
	if isSparse(p, len(claims)+len(p.pointers)) {
		return nil
	}
	slices.SortFunc(claims, func(a, b claim) int { return int(a.slot - b.slot) })
	var joined []claim
	for _, claim := range claims {
		joined = addClaim(joined, claim)
	}
	return joined
}

// wordsOf reads a piece, and rules out as slots the lengths of strings and the
// line and column that follow the name of a Rust file.
func (c *cutter) wordsOf(p *piece, t *table) (words []word) {
	const lineAndColumn = 2
	pointers, skip := p.pointers, 0
	for at := p.Address &^ (c.pointerBytes - 1); at < p.end; at += c.pointerBytes {
		w := word{value: c.pointerAt(p.region, at)}
		for len(pointers) > 0 && pointers[0].at < at {
			pointers = pointers[1:]
		}
		switch {
		case len(pointers) > 0 && pointers[0].at == at:
			w.pointer = true
			skip = one(pointers[0].hasLength)
			if to := c.pieceAt(w.value); to >= 0 && skip > 0 && strings.HasSuffix(c.pieces[to].Text, ".rs") {
				skip += lineAndColumn
			}
		case skip > 0:
			skip--
		case w.value != 0:
			w.slot, w.isSlot = t.slot(w.value)
		}
		words = append(words, w)
	}
	return words
}

// before returns the two words before a piece.
func (c *cutter) before(p *piece) [2]word {
	var words [2]word
	for i := range words {
		value := p.region.word(p.Address - uint64(len(words)-i)*c.pointerBytes)
		words[i] = word{value: value, pointer: c.mayHold(value) && value%wordBytes == 0}
	}
	return words
}

// isRustVtable looks for a destructor or none, a size, an alignment and methods.
// If it finds them, it rules the size and the alignment out as slots.
func isRustVtable(words []word, packed bool) bool {
	const header, maxAlign = 3, 64
	if len(words) <= header {
		return false
	}
	drop, size, align := words[0], words[1].value, words[2].value
	if !drop.isSlot && drop.value != 0 || bits.OnesCount64(align) != 1 || align > maxAlign || size%align != 0 {
		return false
	}
	methods := leadingSlots(words[header:])
	// Other data may follow, if nothing was seen to point to it.
	after := words[header+len(methods):]
	if len(methods) == 0 || hasRepeats(methods) || !packed && len(after) > 0 && after[0].value != 0 {
		return false
	}
	words[1].isSlot, words[2].isSlot = false, false
	for i := header + len(methods); i < len(words); i++ {
		words[i].isSlot = words[i].isSlot && words[i-1].pointer
	}
	return true
}

// isVirtualTable looks for the vtable of a C++ class: its methods, after the
// offset to the object's top and the address of its type's description. Code
// points either at that header or past it.
func isVirtualTable(words []word, before [2]word) bool {
	isHeader := func(h []word) bool { return int32(h[0].value) <= 0 && h[1].pointer }
	const header = 2
	if len(words) > header && isHeader(words) {
		words = words[header:]
	} else if !isHeader(before[:]) {
		return false
	}
	return len(leadingSlots(words)) >= minMethods
}

// minMethods is the fewest slots that are taken for a vtable of C++: its two destructors.
const minMethods = 2

func leadingSlots(words []word) []word {
	n := slices.IndexFunc(words, func(w word) bool { return !w.isSlot })
	if n < 0 {
		return words
	}
	return words[:n]
}

func hasRepeats(words []word) bool {
	return len(slice.Distinct(slice.Map(words, func(w word) int32 { return w.slot }))) < len(words)
}

// isNumeric reports whether words are a table of numbers, some of which are small:
// there is no pointer among them, and more than a few are neither zero nor slots.
func isNumeric(words []word) bool {
	slots, others := 0, 0
	for _, w := range words {
		if w.pointer {
			return false
		}
		slots += one(w.isSlot)
		others += one(!w.isSlot && w.value != 0)
	}
	return 2*others > slots
}

// isEnumeration reports whether words are pairs of a pointer and a number. Were
// the numbers slots, their functions would be of one type.
func isEnumeration(words []word, signatureAt func(slot int32) uint32) bool {
	alike, unlike := 0, 0
	for ; len(words) >= 4; words = words[1:] {
		if words[0].pointer && words[1].isSlot && words[2].pointer && words[3].isSlot {
			same := signatureAt(words[1].slot) == signatureAt(words[3].slot)
			alike += one(same)
			unlike += one(!same)
		}
	}
	return unlike > 1 && 4*unlike > alike
}

const (
	// The linker numbers functions as it meets them, so those of one table are
	// often consecutive. Each is looked for within sequenceWords of the last.
	sequenceWords = 12
	// Small numbers are often consecutive for other reasons.
	firstRareSlot = 32
)

// inSequence reports whether the slot at i has its predecessor just before it, or
// its successor just after.
func inSequence(words []word, i int) bool {
	has := func(list []word, slot int32) bool {
		return slices.ContainsFunc(list, func(w word) bool { return w.isSlot && w.slot == slot })
	}
	slot := words[i].slot
	before, after := words[max(0, i-sequenceWords):i], words[i:min(len(words), i+sequenceWords)]
	return slot >= firstRareSlot && (has(before, slot-1) || has(after, slot+1))
}
