package dwarf

// Units: their headers, and what their first entries say of the whole.

import (
	"context"
	"maps"
	"math"
	"slices"

	"wasm-outline/internal/debuginfo/internal/codemap"
	"wasm-outline/internal/debuginfo/internal/frame"
	"wasm-outline/internal/parallel"
)

// A unit is a compilation or type unit, and the state of its rewriting. Units
// are rewritten in parallel: each patches only its own bytes, and keeps what it
// has for shared sections until all are done.
type unit struct {
	*rewriter
	section string
	start   int
	c       cursor // from the first entry to the unit's end
	patched []byte // the new section

	version                 uint64
	addressSize, offsetSize int
	abbrevs                 *abbrevTable
	abbrevsAt               int // where the header has their offset
	dwoID                   value
	addrBase                uint64
	base, newBase           uint64 // what the addresses in its lists count from
	macros                  *uint64

	ranges, locations listWriter
	uses              []addressUse
	covers            []span // its new ranges
	fits, misfits     int    // functions whose entries match the old code, or do not

	conversions []conversion

	comparer  *frame.Comparer
	compared  *codemap.Func // what comparer has loaded
	allowance int           // the bytes by which that function's locations may still grow

	// Scratch space.
	oldSpans, newSpans, scopeSpans []span
	expr                           []byte
}

func (u *unit) refSize() int {
	if u.version == 2 {
		return u.addressSize
	}
	return u.offsetSize
}

// tombstone returns the address that stands for no code.
func (u *unit) tombstone() uint64 { return math.MaxUint64 >> (64 - 8*u.addressSize) }

// isTombstone reports whether a linker or Binaryen wrote addr for code that it dropped.
func (u *unit) isTombstone(addr uint64) bool { return addr == 0 || addr >= u.tombstone()-1 }

// units reads the headers and abbreviations of all units.
func (r *rewriter) units(ctx context.Context) ([]*unit, error) {
	var units []*unit
	byOffset := map[uint64]*abbrevTable{}
	for _, section := range []string{secInfo, secTypes} {
		c := newCursor(section, r.in[section], 0)
		for c.more() {
			u := &unit{rewriter: r, section: section, start: c.pos, patched: r.out[section]}
			u.c, u.offsetSize = c.contribution()
			offset := u.header()
			c.adopt(&u.c)
			if byOffset[offset] == nil {
				byOffset[offset] = &abbrevTable{start: offset, end: math.MaxUint64}
			}
			u.abbrevs, units = byOffset[offset], append(units, u)
		}
		if c.err != nil {
			return nil, c.err
		}
	}
	for i, offset := range slices.Sorted(maps.Keys(byOffset)) {
		r.abbrevTables = append(r.abbrevTables, byOffset[offset])
		if i > 0 {
			r.abbrevTables[i-1].end = offset // so that no byte is read twice
		}
	}
	err := parallel.Over(ctx, r.abbrevTables, func(t *abbrevTable) error { return t.read(r.in[secAbbrev]) })
	if err != nil {
		return nil, err
	}
	for _, u := range units {
		u.prepare()
		if u.c.err != nil {
			return nil, u.c.err
		}
	}
	return units, nil
}

// header reads the unit's header and returns the offset of its abbreviations.
func (u *unit) header() (abbrevs uint64) {
	const compile, typeUnit, partial, skeleton = 1, 2, 3, 4
	c, kind := &u.c, uint64(compile)
	u.version = c.fixed(2)
	switch u.version {
	case 2, 3, 4:
		u.abbrevsAt = c.pos
		abbrevs, u.addressSize = c.fixed(u.offsetSize), int(c.fixed(1))
		if u.section == secTypes {
			kind = typeUnit
		}
	case 5:
		kind, u.addressSize = c.fixed(1), int(c.fixed(1))
		u.abbrevsAt = c.pos
		abbrevs = c.fixed(u.offsetSize)
	default:
		c.fail("unknown version %d", u.version)
	}
	switch kind {
	case compile, partial:
	case typeUnit:
		c.skip(uint64(8 + u.offsetSize))
	case skeleton:
		u.dwoID = u.read(c, formData8)
	default:
		c.fail("unknown kind of unit %d", kind)
	}
	u.ranges.section, u.locations.section = secRanges, secLoc
	if u.version == 5 {
		u.ranges.section, u.locations.section = secRnglists, secLoclists
	}
	if u.addressSize != 4 && u.addressSize != 8 {
		c.fail("addresses of %d bytes", u.addressSize)
	}
	return abbrevs
}

// prepare reads what the unit's first entry says of the others. It runs for one
// unit at a time, because units may share an abbreviation.
func (u *unit) prepare() {
	var e entry
	first := u.c.pos
	if !u.next(&e) {
		return
	}
	u.addrBase = e.values[roleAddrBase].n
	u.ranges.base, u.locations.base = e.values[roleRnglistsBase], e.values[roleLoclistsBase]
	if v := e.values[roleMacros]; v.present() {
		u.macros = new(v.n)
	}
	if v := e.values[roleDwoID]; v.present() {
		u.dwoID = v
	}
	if v := e.values[roleLowPC]; v.present() {
		u.base = u.address(v)
	}
	if e.values[roleHighPC].present() && !e.values[roleRanges].present() && !e.abbrev.toRanges {
		if len(u.appendMoved(nil, u.unitSpan(&e))) > 1 {
			u.convertToRanges(e.abbrev)
		}
	}
	if u.c.err == nil {
		u.c.pos = first
	}
}

// unitSpan returns the old range of a unit that has a DW_AT_high_pc.
func (u *unit) unitSpan(e *entry) span {
	s := u.span(e)
	if s.lo == 0 {
		// This is either a tombstone or the start of the code section.
		if last := u.code.At(s.hi - 1); last != nil && last.End() == s.hi {
			return s
		}
	}
	if u.code.At(s.lo) == nil {
		return span{}
	}
	return s
}

// convertToRanges turns DW_AT_high_pc into DW_AT_ranges, for a unit whose
// functions are no longer next to each other. The value's bytes must be able to
// hold an offset, and DW_FORM_indirect takes up any that are over.
func (u *unit) convertToRanges(a *abbrev) {
	for _, s := range a.specs {
		size := map[uint16]int{formData4: 4, formData8: 8, formAddr: u.addressSize}[s.form]
		b := u.out[secAbbrev][s.at:]
		if s.role != roleHighPC || size < u.offsetSize || b[0] >= 0x80 || b[1] >= 0x80 {
			continue
		}
		b[0], b[1] = atRanges, u.offsetForm()
		if size > u.offsetSize {
			b[1] = formIndirect
		}
		a.toRanges = true
	}
}

func (u *unit) offsetForm() byte {
	switch {
	case u.version >= 4:
		return formSecOffset
	case u.offsetSize == 4:
		return formData4
	}
	return formData8
}

// unitRanges rewrites the addresses in the unit's first entry.
func (u *unit) unitRanges(e *entry) {
	low, high, list := e.values[roleLowPC], e.values[roleHighPC], e.values[roleRanges]
	if list.present() {
		for _, old := range u.readRanges(list) {
			u.covers = u.appendMoved(u.covers, old)
		}
	} else if high.present() {
		u.covers = u.appendMoved(nil, u.unitSpan(e))
	}
	switch {
	case !low.present():
		u.newBase = u.tombstone()
	case high.present() && !list.present() && len(u.covers) > 0:
		u.newBase = u.covers[0].lo
	case u.base != 0:
		u.newBase = u.moved(u.base)
	}
	u.setAddress(low, u.newBase, needed)

	switch {
	case list.present():
		u.writeRanges(list, u.covers)
	case e.abbrev.toRanges && high.end-high.at >= u.offsetSize:
		if at := high.end - u.offsetSize; at > high.at {
			putULEB(u.patched[high.at:at], uint64(u.offsetForm()))
		}
		u.writeRanges(value{at: high.end - u.offsetSize, end: high.end, form: formSecOffset}, u.covers)
	case len(u.covers) > 0:
		// If the pieces could not be listed, the first is at least true.
		u.setEnd(high, u.covers[0])
	default:
		u.setEnd(high, span{u.newBase, u.newBase})
	}
}

// detach parts a skeleton unit from its .dwo file, and reports whether it had one.
func (u *unit) detach() bool {
	// No id maps to itself, and no two to one.
	return u.dwoID.present() && len(u.covers) > 0 && u.put(u.dwoID, u.dwoID.n*3+1)
}
