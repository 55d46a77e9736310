package dwarf

// Turning an entry's expression into the offset of a location list, within the
// entry's own bytes. The entry gets a new abbreviation: its old one with another
// form for that attribute. The bytes that are left over go to the longer code, and
// to vendor attributes with the value 0. A padded code would be simpler, but LLVM's
// readers work out a code's length from its value, and Wasmtime refuses a block.
//
//	before   code       name type  04 ed 00 03 9f
//	after    new code   name type  (padding)  offset

import (
	"encoding/binary"
	"math"
	"slices"

	"wasm-outline/internal/slice"
)

// maxAbbrevCode is the highest that LLDB reads.
const maxAbbrevCode = math.MaxUint16

// A conversion is an entry that is to get a list.
type conversion struct {
	unit    *unit
	variant variant
	start   int   // of the entry
	value   value // the expression
}

// A variant tells apart the new abbreviations of a table.
type variant struct {
	abbrev *abbrev
	role   role // of the attribute that changes
	room   int  // the bytes for the code and the padding
}

// mayConvert reports whether an entry may have a list in the place of an expression.
func (u *unit) mayConvert(e *entry, v value, r role) bool {
	tag := e.abbrev.tag
	isVariable := tag == tagVariable || tag == tagFormalParameter
	listable := r == roleFrameBase && tag == tagSubprogram || r == roleLocation && isVariable
	size := v.end - v.at
	return listable && e.abbrev.specFor(r).form == v.form && u.offsetSize <= size && size <= math.MaxUint8
}

// specFor returns the last attribute with a role, which is the one that entry.values has.
func (a *abbrev) specFor(r role) (last spec) {
	for _, s := range a.specs {
		if s.role == r {
			last = s
		}
	}
	return last
}

// convert notes a conversion, and returns where the list's offset is to go.
func (u *unit) convert(e *entry, v value, r role) value {
	c := newCursor(u.section, u.c.data, uint64(e.start))
	c.uleb()
	room := c.pos - e.start + v.end - v.at - u.offsetSize
	u.conversions = append(u.conversions, conversion{u, variant{e.abbrev, r, room}, e.start, v})
	return value{at: v.end - u.offsetSize, end: v.end, form: formSecOffset}
}

// convertEntries makes the conversions, and writes .debug_abbrev anew. It moves
// attributes, so it comes after all else that patches entries.
func (r *rewriter) convertEntries(units []*unit) {
	byTable := map[*abbrevTable][]conversion{}
	for _, u := range units {
		if len(u.conversions) > 0 {
			byTable[u.abbrevs] = append(byTable[u.abbrevs], u.conversions...)
		}
	}
	if len(byTable) == 0 {
		return
	}
	var section []byte
	offsets := map[*abbrevTable]int{}
	for _, t := range r.abbrevTables {
		offsets[t] = len(section)
		section = append(section, r.out[secAbbrev][t.start:t.terminator]...)
		section = append(r.appendVariants(section, t, byTable[t]), 0)
	}
	r.out[secAbbrev] = section
	for _, u := range units {
		putFixed(u.patched[u.abbrevsAt:][:u.offsetSize], uint64(offsets[u.abbrevs]))
	}
}

// appendVariants appends the new abbreviations of a table, and gives them to their entries.
func (r *rewriter) appendVariants(section []byte, t *abbrevTable, conversions []conversion) []byte {
	// Those with the least room get the shortest codes.
	slice.SortBy(conversions, func(c conversion) int { return c.variant.room })
	type key struct {
		variant
		form byte // units of several versions may share a table
	}
	codes := map[key][]byte{}
	for _, c := range conversions {
		k := key{c.variant, c.unit.offsetForm()}
		if codes[k] == nil {
			code := binary.AppendUvarint(nil, t.lastCode+1)
			if t.lastCode >= maxAbbrevCode || len(code) > k.room {
				c.abandon()
				continue
			}
			t.lastCode++
			codes[k] = code
			section = r.appendVariant(append(section, code...), k.variant, k.form, k.room-len(code))
		}
		c.apply(codes[k])
	}
	return section
}

func (r *rewriter) appendVariant(section []byte, v variant, form byte, padding int) []byte {
	old, at := r.in[secAbbrev], v.abbrev.specFor(v.role).at
	section = append(section, old[v.abbrev.start:at]...)
	for i := 0; i*maxPaddedLength < padding; i++ {
		section = append(binary.AppendUvarint(section, uint64(atHiUser-i)), formUdata)
	}
	c := newCursor(secAbbrev, old, uint64(at))
	section = append(binary.AppendUvarint(section, c.uleb()), form)
	c.uleb() // the old form
	return append(section, old[c.pos:v.abbrev.end]...)
}

// apply rewrites the entry up to the list's offset, which is already in its place.
func (c conversion) apply(code []byte) {
	b := c.unit.patched[c.start : c.value.end-c.unit.offsetSize]
	attributes := len(b) - c.variant.room // the bytes of those before the expression
	copy(b[len(code):], c.unit.patched[c.value.at-attributes:c.value.at])
	copy(b, code)
	for padding := range slices.Chunk(b[len(code)+attributes:], maxPaddedLength) {
		putULEB(padding, 0)
	}
}

// abandon leaves the entry with an empty expression.
func (c conversion) abandon() {
	copy(c.unit.patched[c.value.at:], c.unit.c.data[c.value.at:c.value.end])
	c.unit.patchExpr(c.value, nil)
}
