package dwarf

// Range lists and location lists, in the encodings of version 5 (sections 2.6.2
// and 2.17.3) and of those before it.

import (
	"bytes"
	"encoding/binary"
	"slices"

	"wasm-outline/internal/slice"
)

// The kinds of entry in a location list. A range list lacks listDefault, so its
// later kinds are one lower.
const (
	listEnd = iota
	listBaseIndex
	listIndexIndex
	listIndexLength
	listOffsetPair
	listDefault
	listBase
	listStartEnd
	listStartLength
)

// A listWriter collects a unit's new lists of one kind.
type listWriter struct {
	section string
	base    value // DW_AT_rnglists_base or DW_AT_loclists_base
	data    []byte
	refs    []listRef

	start, previous int    // of the list being written, and of the one before
	from            uint64 // what its addresses count from
}

// A listRef is an attribute and the offset in data that it is to hold.
type listRef struct {
	by     value
	offset int
}

func isListIndex(form uint16) bool { return form == formRnglistx || form == formLoclistx }

// readList calls visit for each range of an old list that begins in a function.
func (u *unit) readList(w *listWriter, v value, visit func(old span, expr []byte)) {
	section, offset := u.in[w.section], v.n
	if isListIndex(v.form) {
		c := newCursor(w.section, section, min(w.base.n, 1<<32)+min(v.n, 1<<32)*uint64(u.offsetSize))
		offset = w.base.n + c.fixed(u.offsetSize)
		if !w.base.present() || u.version < 5 {
			c.fail("an index, but no table of lists")
		}
		u.c.adopt(&c)
	} else if !u.isOffset(v) {
		u.c.fail("a list of the form %#x", v.form)
	}
	c := newCursor(w.section, section, offset)
	base, hasExpr := u.base, w == &u.locations
	cost := 0 // the entries, and the bytes of their expressions
	for ; c.err == nil && u.c.err == nil; cost++ {
		kind, old := u.listEntry(&c, hasExpr)
		if kind == listEnd {
			break
		}
		if kind == listBase {
			base = old.lo
			continue
		}
		var expr []byte
		if hasExpr && u.version >= 5 {
			expr = c.skip(c.uleb())
		} else if hasExpr {
			expr = c.skip(c.fixed(2))
		}
		cost += len(expr)
		if kind == listOffsetPair {
			if max(base, old.lo) >= u.tombstone()-1 {
				continue
			}
			old = span{base + old.lo, base + old.hi}
		}
		// A default location is dropped: it would fill the gaps that are cut here.
		if kind != listDefault && old.lo < old.hi && u.code.At(old.lo) != nil {
			visit(old, expr)
		}
	}
	if !u.spend(cost) {
		c.fail("%v", errTooLarge)
	}
	u.c.adopt(&c)
}

// listEntry reads an entry but for its expression. The kind is listEnd,
// listBase, listOffsetPair, listDefault or listStartEnd.
func (u *unit) listEntry(c *cursor, isLocation bool) (kind uint64, s span) {
	if u.version < 5 {
		s = (span{c.fixed(u.addressSize), c.fixed(u.addressSize)})
		switch {
		case s == span{}:
			return listEnd, s
		case s.lo == u.tombstone():
			return listBase, span{lo: s.hi}
		}
		return listOffsetPair, s
	}
	kind = c.fixed(1)
	if !isLocation && kind >= listDefault {
		kind++
	}
	switch kind {
	case listEnd, listDefault:
		return kind, s
	case listBaseIndex:
		return listBase, span{lo: u.listAddress(c.uleb())}
	case listBase:
		return listBase, span{lo: c.fixed(u.addressSize)}
	case listOffsetPair:
		return kind, span{c.uleb(), c.uleb()}
	case listIndexIndex:
		s = span{u.listAddress(c.uleb()), u.listAddress(c.uleb())}
	case listStartEnd:
		s = span{c.fixed(u.addressSize), c.fixed(u.addressSize)}
	case listIndexLength:
		s.lo = u.listAddress(c.uleb())
		s.hi = s.lo + c.uleb()
	case listStartLength:
		s.lo = c.fixed(u.addressSize)
		s.hi = s.lo + c.uleb()
	default:
		c.fail("unknown kind of list entry")
	}
	return listStartEnd, s
}

// readRanges returns an old range list, in scratch space.
func (u *unit) readRanges(v value) []span {
	u.oldSpans = u.oldSpans[:0]
	u.readList(&u.ranges, v, func(old span, _ []byte) { u.oldSpans = append(u.oldSpans, old) })
	return u.oldSpans
}

func (u *unit) writeRanges(v value, spans []span) {
	u.ranges.from = u.newBase
	for _, s := range spans {
		u.appendRange(&u.ranges, s)
	}
	u.endList(&u.ranges, v)
}

func (u *unit) appendRange(w *listWriter, s span) {
	if u.version < 5 {
		if s.lo < w.from {
			w.data, w.from = appendFixed(appendFixed(w.data, u.tombstone(), u.addressSize), 0, u.addressSize), 0
		}
		w.data = appendFixed(appendFixed(w.data, s.lo-w.from, u.addressSize), s.hi-w.from, u.addressSize)
		return
	}
	if s.lo < w.from {
		kind := byte(listBase)
		if w == &u.ranges {
			kind--
		}
		w.data, w.from = appendFixed(append(w.data, kind), 0, u.addressSize), 0
	}
	w.data = binary.AppendUvarint(binary.AppendUvarint(append(w.data, listOffsetPair), s.lo-w.from), s.hi-w.from)
}

// endList ends a list, and has v refer to it.
func (u *unit) endList(w *listWriter, v value) {
	if u.version < 5 {
		w.data = appendFixed(appendFixed(w.data, 0, u.addressSize), 0, u.addressSize)
	} else {
		w.data = append(w.data, listEnd)
	}
	// The scopes of an inlining chain often have the same ranges.
	if w == &u.ranges && bytes.Equal(w.data[w.previous:w.start], w.data[w.start:]) {
		w.data = w.data[:w.start]
	} else {
		w.previous, w.start = w.start, len(w.data)
	}
	w.refs = append(w.refs, listRef{v, w.previous})
}

// finishLists puts version 5's header and table before the unit's lists. The
// indices are renumbered in their old order, so none grows.
func (u *unit) finishLists() {
	for _, w := range []*listWriter{&u.ranges, &u.locations} {
		if u.version < 5 || len(w.refs) == 0 && !w.base.present() {
			continue
		}
		isIndexed := func(ref listRef) bool { return isListIndex(ref.by.form) }
		indexed, direct := slice.Filter(w.refs, isIndexed), slices.DeleteFunc(w.refs, isIndexed)
		slice.SortBy(indexed, func(ref listRef) uint64 { return ref.by.n })
		var table []int
		for i, ref := range indexed {
			if i == 0 || ref.by.n != indexed[i-1].by.n {
				table = append(table, ref.offset)
			}
			u.put(ref.by, uint64(len(table)-1))
		}
		const fields = 8 // the version, the sizes of address and segment, and the table's length
		tableSize := len(table) * u.offsetSize
		b := appendLength(nil, fields+tableSize+len(w.data), u.offsetSize)
		b = appendFixed(append(appendFixed(b, 5, 2), byte(u.addressSize), 0), uint64(len(table)), 4)
		for i := range direct {
			direct[i].offset += len(b) + tableSize
		}
		w.refs = direct
		if w.base.present() {
			w.refs = append(w.refs, listRef{w.base, len(b)})
		}
		for _, offset := range table {
			b = appendFixed(b, uint64(tableSize+offset), u.offsetSize)
		}
		w.data = append(b, w.data...)
	}
}

// placeLists appends the unit's lists to their sections.
func (u *unit) placeLists() {
	for _, w := range []*listWriter{&u.ranges, &u.locations} {
		if len(w.data) == 0 {
			continue
		}
		section := u.out[w.section]
		for _, ref := range w.refs {
			u.put(ref.by, uint64(len(section)+ref.offset))
		}
		u.out[w.section] = append(section, w.data...)
	}
}
