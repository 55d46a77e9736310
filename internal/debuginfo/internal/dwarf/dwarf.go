// Package dwarf rewrites DWARF, versions 2 to 5, for code that has moved.
//
// Entries are patched where they lie and never change size, so that nothing
// which refers to an entry (other entries, expressions, name indexes) needs a
// change. Line tables, range lists, location lists and address ranges are
// written anew. Whatever describes code that the linker dropped is left out, or
// gets the tombstone address.
//
// https://dwarfstd.org/doc/DWARF5.pdf
// https://yurydelendik.github.io/webassembly-dwarf/
package dwarf

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"wasm-outline/internal/debuginfo/internal/codemap"
	"wasm-outline/internal/debuginfo/internal/frame"
	"wasm-outline/internal/parallel"
	"wasm-outline/ir"
)

// Sections holds the contents of debug sections by name.
type Sections map[string][]byte

const (
	secInfo     = ".debug_info"
	secTypes    = ".debug_types"
	secAbbrev   = ".debug_abbrev"
	secAddr     = ".debug_addr"
	secAranges  = ".debug_aranges"
	secLine     = ".debug_line"
	secLoc      = ".debug_loc"
	secLoclists = ".debug_loclists"
	secMacro    = ".debug_macro"
	secRanges   = ".debug_ranges"
	secRnglists = ".debug_rnglists"
	secStr      = ".debug_str"
	secLineStr  = ".debug_line_str"
)

// A Result is rewritten DWARF.
type Result struct {
	Sections Sections // without those that could not be rewritten
	// Stale counts the functions whose entries did not fit the old code. They
	// now describe no code.
	Stale int
	// Detached counts the units whose .dwo files describe the old code. Their ids
	// have changed, so that no debugger takes those files for theirs.
	Detached int
}

var (
	errStale    = errors.New("it does not match the code, which an earlier tool must have changed")
	errTooLarge = errors.New("its lists overlap too much")
)

// A rewriter holds what all units share.
type rewriter struct {
	in, out Sections
	code    *codemap.Map
	frames  *frame.Rewrite
	// shown has a function's old addresses by mark, where lines and scopes go by
	// others than Old; see showLines.
	shown        map[*codemap.Func][]uint32
	tables       map[uint64]uint64 // a line table's old offset -> new
	abbrevTables []*abbrevTable    // in the order of their offsets
	budget       atomic.Int64      // ranges that may still be read or written

	fits, misfits atomic.Int64 // line sequences that end, or do not, where a function does
}

// Rewrite returns sections that say of the new code what in says of the old,
// which it does not change. It fails on DWARF that is malformed or stale.
func Rewrite(ctx context.Context, in Sections, code *codemap.Map, frames *frame.Rewrite) (*Result, error) {
	r := &rewriter{in: in, out: Sections{}, code: code, frames: frames}
	size := 0
	for name, data := range in {
		size += len(data)
		switch name {
		case secInfo, secTypes, secAbbrev, secAddr, secMacro:
			r.out[name] = slices.Clone(data)
		case secStr, secLineStr, ".debug_str_offsets", ".debug_macinfo", ".debug_names", ".debug_gdb_scripts",
			".debug_pubnames", ".debug_pubtypes", ".debug_gnu_pubnames", ".debug_gnu_pubtypes":
			r.out[name] = data // no code addresses
		case secAranges, secLine, secLoc, secLoclists, secRanges, secRnglists:
			r.out[name] = []byte{}
		}
	}
	for _, f := range code.Old {
		size += int(f.End() - f.Start())
	}
	r.budget.Store(int64(size) * ir.MaxDWARFListGrowth)

	result, err := r.run(ctx)
	if r.budget.Load() < 0 {
		return nil, errTooLarge
	}
	return result, err
}

func (r *rewriter) run(ctx context.Context) (*Result, error) {
	if err := r.lineTables(ctx); err != nil {
		return nil, err
	}
	units, err := r.units(ctx)
	if err != nil {
		return nil, err
	}
	err = parallel.For(ctx, len(units), func() func(int) error {
		comparer := r.frames.NewComparer()
		return func(i int) error { return units[i].rewrite(comparer) }
	})
	if err != nil {
		return nil, err
	}
	result, fits := &Result{Sections: r.out}, 0
	for _, u := range units {
		u.placeLists()
		if err := u.patchMacros(); err != nil {
			return nil, err
		}
		fits, result.Stale = fits+u.fits, result.Stale+u.misfits
		if u.detach() {
			result.Detached++
		}
	}
	// Where functions fit by chance or only up to some edit, nothing can be trusted.
	const fitsPerMisfit = 3
	if fitsPerMisfit*result.Stale > fits || fits == 0 && r.misfits.Load() > r.fits.Load() {
		return nil, errStale
	}
	r.patchAddressTable(units)
	r.convertEntries(units)
	return result, r.addressRanges(units)
}

// spend takes n from the budget, and reports whether any was left.
func (r *rewriter) spend(n int) bool { return r.budget.Add(-int64(n)) >= 0 }

// addresses returns the old addresses, by mark, that f's lines and scopes go by.
func (r *rewriter) addresses(f *codemap.Func) []uint32 {
	if shown, ok := r.shown[f]; ok {
		return shown
	}
	return f.Old
}

// A span is a range of addresses, without hi.
type span struct{ lo, hi uint64 }

// appendMoved appends the new ranges of an old one.
func (r *rewriter) appendMoved(list []span, old span) []span {
	pieces := 0
	for f := range r.code.Overlapping(old.lo, old.hi) {
		pieces++
		addresses := r.addresses(f)
		s := span{uint64(f.New[codemap.Find(addresses, old.lo)]), uint64(f.New[codemap.Find(addresses, old.hi)])}
		if n := len(list); n > 0 && list[n-1].hi == s.lo {
			list[n-1].hi = s.hi
		} else if s.lo < s.hi {
			list = append(list, s)
		}
	}
	if pieces > 1 && !r.spend(pieces) {
		return list[:0]
	}
	return list
}

// patchMacros updates the line table's offset in the header of the unit's macros.
func (u *unit) patchMacros() error {
	if u.macros == nil {
		return nil
	}
	const wide, hasLineTable = 1, 2
	c := newCursor(secMacro, u.in[secMacro], *u.macros)
	c.fixed(2)
	if flags := c.fixed(1); flags&hasLineTable != 0 {
		at, size := c.pos, 4<<(flags&wide)
		if offset := u.lineTable(&c, c.fixed(size)); c.err == nil {
			putFixed(u.out[secMacro][at:at+size], offset)
		}
	}
	return c.err
}

func (r *rewriter) lineTable(c *cursor, old uint64) uint64 {
	offset, ok := r.tables[old]
	if !ok {
		c.fail("no line table begins at %#x", old)
	}
	return offset
}

// addressRanges writes .debug_aranges from the units' own ranges. The old sets
// cannot be mapped, because they mix addresses of code and of data.
func (r *rewriter) addressRanges(units []*unit) error {
	byOffset := map[uint64]*unit{}
	for _, u := range units {
		if u.section == secInfo {
			byOffset[uint64(u.start)] = u
		}
	}
	listed := map[uint64]bool{}
	c := newCursor(secAranges, r.in[secAranges], 0)
	for c.more() {
		set, offsetSize := c.contribution()
		set.fixed(2)
		offset := set.fixed(offsetSize)
		c.adopt(&set)
		if c.err == nil && byOffset[offset] == nil {
			return fmt.Errorf("%s: no unit begins at %#x", secAranges, offset)
		}
		listed[offset] = true
	}
	if c.err != nil {
		return c.err
	}
	for _, offset := range slices.Sorted(maps.Keys(listed)) {
		u := byOffset[offset]
		b := append(appendFixed(appendFixed(nil, 2, 2), offset, u.offsetSize), byte(u.addressSize), 0)
		for (lengthSize(u.offsetSize)+len(b))%(2*u.addressSize) != 0 {
			b = append(b, 0)
		}
		for _, s := range append(u.covers, span{}) {
			b = appendFixed(appendFixed(b, s.lo, u.addressSize), s.hi-s.lo, u.addressSize)
		}
		r.out[secAranges] = append(appendLength(r.out[secAranges], len(b), u.offsetSize), b...)
	}
	return nil
}
