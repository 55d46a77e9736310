package static

// The addresses at which data is cut: those that code names, and those that
// other data holds.
//
// An address inside a string needs care. Rust and Go pack their strings with
// nothing between them, so there it begins another. C ends each with a zero, and
// its linker lets one string be the tail of another.

import (
	"slices"

	"wasm-outline/internal/slice"

	"github.com/hashicorp/go-set/v3"
)

// A cutter divides an image into pieces.
type cutter struct {
	*image
	packed bool // most strings have no terminator
	// sliceEnds are the addresses at which a string with a length ends.
	sliceEnds *set.Set[uint64]

	targets  []uint64  // sorted
	pointers []pointer // by address
	pieces   []piece   // by address
}

// A pointer is a word of data that holds an address.
type pointer struct {
	at, to    uint64
	hasLength bool // the next word is the length of the string there
}

func newCutter(im *image, isGo bool) *cutter {
	c := &cutter{image: im, packed: isGo, sliceEnds: set.New[uint64](0)}
	if isGo {
		c.pointerBytes = 2 * wordBytes // in any memory
	}
	return c
}

// findTargets drops the mentions that are not believed, and finds the pointers in data.
func (c *cutter) findTargets(bodies []body, exported []mention) {
	c.packed = c.packed || c.looksPacked(bodies)
	for i := range bodies {
		for _, m := range bodies[i].addresses {
			if c.isString(m.address, uint64(m.length)) {
				c.sliceEnds.Insert(m.address + uint64(m.length))
			}
		}
	}
	for _, r := range c.byAddress {
		if c.base == noBase && !isPrivate(r.start) {
			c.findPointers(r)
		}
	}
	for _, p := range c.pointers {
		c.targets = append(c.targets, p.to)
	}
	for i := range bodies {
		bodies[i].addresses = slices.DeleteFunc(bodies[i].addresses, func(m mention) bool { return !c.believes(m) })
		c.addTargets(bodies[i].addresses)
	}
	c.addTargets(exported)
	c.targets = slices.DeleteFunc(slice.Distinct(c.targets), c.isTail)
}

// looksPacked reports whether code points into text as often as to its start.
func (c *cutter) looksPacked(bodies []body) bool {
	starts, inside := set.New[uint64](0), set.New[uint64](0)
	for i := range bodies {
		for _, m := range bodies[i].addresses {
			switch {
			case m.access || !m.relocated && isRound(m.address) || !c.isString(m.address, minText):
			case c.followsText(m.address):
				// A number that is no address falls inside text too, but has no length after it.
				if m.relocated || c.isString(m.address, uint64(m.length)) {
					inside.Insert(m.address)
				}
			default:
				starts.Insert(m.address)
			}
		}
	}
	return !inside.Empty() && 2*inside.Size() >= starts.Size()
}

// maxChecked bounds how much of a string is looked at to judge one pointer.
const maxChecked = 256

// isString reports whether there are length bytes of text at an address.
func (c *cutter) isString(address, length uint64) bool {
	r := c.find(address)
	if length == 0 || r == nil || address < r.start || length > r.end()-address {
		return false
	}
	text := r.from(address)[:min(length, maxChecked)]
	return !slices.ContainsFunc(text, func(b byte) bool { return !mayBeText(b) })
}

// followsText reports whether an address is inside text rather than at its start.
func (c *cutter) followsText(address uint64) bool {
	return c.isString(address-1, 2) && c.find(address - 1).from(address - 1)[0] != notUTF8
}

// isTail reports whether an address is inside a string of C or of UTF-16, and so begins no other.
func (c *cutter) isTail(address uint64) bool {
	switch {
	case isPrivate(address):
		return false
	case c.inWideText(address):
		return true
	case c.packed || !c.followsText(address) || c.sliceEnds.Contains(address):
		return false
	}
	rest := c.find(address).from(address)
	n := textLength(rest[:min(len(rest), maxChecked)])
	return n >= maxChecked-wordBytes || n < len(rest) && rest[n] == 0
}

// inWideText reports whether there is UTF-16 both before an address and at it.
func (c *cutter) inWideText(address uint64) bool {
	const width, around = 2, 4
	start := address&^(width-1) - width
	r := c.find(start)
	if r == nil || start < r.start {
		return false
	}
	data := r.from(start)
	text, n := wideText(data[:min(len(data), width*around)])
	return len(text) == around && n <= width*around && isWords(text)
}

func (c *cutter) believes(m mention) bool {
	r := c.find(m.address)
	switch {
	case r == nil:
		return false
	case m.relocated:
		return true
	case m.access:
		// Code copies a short string by loads, but a large offset is more often a field's.
		return !c.isTail(m.address) || c.startsNear(m.address)
	case m.address == 0:
		return c.isString(0, uint64(m.length))
	case isRound(m.address):
		beginsText := !c.followsText(m.address) || c.isString(m.address, uint64(m.length))
		return m.address == r.start || c.isString(m.address, minText) && beginsText
	}
	return !c.isTail(m.address)
}

// maxStride is the most that one load is taken to lie after another of the same object.
const maxStride = 16

// startsNear reports whether the text at an address began at most maxStride before.
func (c *cutter) startsNear(address uint64) bool { return !c.isString(address-maxStride, maxStride) }

// addTargets adds what one function points to. A load just after another of its
// addresses reads the next part of the same object.
func (c *cutter) addTargets(mentions []mention) {
	for i, m := range mentions {
		if i == 0 || !m.access || m.address-mentions[i-1].address > maxStride {
			c.targets = append(c.targets, m.address)
		}
	}
}

const (
	// A word that may be a pointer is judged with those within neighbourBytes. In a
	// table of numbers, most that fall in the range of the data point at nothing
	// likely, so there must be likelyRatio times as many that do.
	neighbourBytes = 32
	likelyRatio    = 2
)

func (c *cutter) findPointers(r *region) {
	type candidate struct {
		pointer
		likely bool
	}
	var all []candidate
	for at := r.start &^ (c.pointerBytes - 1); at < r.end(); at += c.pointerBytes {
		to := c.pointerAt(r, at)
		if to == 0 || !c.mayHold(to) || c.find(to) == nil {
			continue
		}
		p := pointer{at: at, to: to, hasLength: c.isSlice(to, r.word(at+c.pointerBytes))}
		all = append(all, candidate{p, p.hasLength || c.beginsObject(to)})
	}
	low, high, likely := 0, 0, 0 // the neighbours are all[low:high]
	for _, p := range all {
		for ; high < len(all) && all[high].at <= p.at+neighbourBytes; high++ {
			likely += one(all[high].likely)
		}
		for ; all[low].at+neighbourBytes < p.at; low++ {
			likely -= one(all[low].likely)
		}
		if !p.likely || likely < likelyRatio*(high-low-likely) {
			continue
		}
		c.pointers = append(c.pointers, p.pointer)
		if p.hasLength {
			c.sliceEnds.Insert(p.to + r.word(p.at+c.pointerBytes))
		}
	}
}

// isSlice reports whether a pointer and the word after it give a string and its length.
func (c *cutter) isSlice(address, length uint64) bool {
	if !c.isString(address, length) {
		return false
	}
	rest := c.find(address).from(address + length)
	return c.packed || len(rest) == 0 || rest[0] == 0 && !c.followsText(address)
}

// beginsObject reports whether a string or aligned data begins at an address.
func (c *cutter) beginsObject(address uint64) bool {
	if c.isString(address, 1) && c.followsText(address) {
		return c.sliceEnds.Contains(address)
	}
	isAligned := !isRound(address) && address%wordBytes == 0
	return isAligned || c.isString(address, minShortText) || address == c.find(address).start
}

func one(b bool) int {
	if b {
		return 1
	}
	return 0
}
