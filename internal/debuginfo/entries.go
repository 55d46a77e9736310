package debuginfo

// Looking things up in DWARF: its lines, the names of functions, and the calls that
// were inlined. Go's library reads the entries. It is not hardened, and panics on some
// malformed sections.
//
// https://yurydelendik.github.io/webassembly-dwarf/

import (
	"cmp"
	"context"
	"debug/dwarf"
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/hashicorp/go-set/v3"

	linetables "wasm-outline/internal/debuginfo/internal/dwarf"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// entries is the tree of a module's DWARF.
type entries struct {
	data   *dwarf.Data
	m      *ir.Module
	tables linetables.LineReader
	units  []unit
	chains map[uint32][]Place // those that have been looked up, by offset
}

// A unit is a compilation unit with a line table.
type unit struct {
	offset    dwarf.Offset
	files     []string
	firstFile int // in Lines.Files
}

// catchPanic is deferred around the library.
func catchPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("it is malformed: %v", cause)
	}
}

// ReadDWARF reads the DWARF of m, which is file, skimmed: that of its external file
// or, if that is nil, its own. It returns nil if there is none.
func ReadDWARF(ctx context.Context, file []byte, m *ir.Module, external []byte) (_ *Lines, err error) {
	defer catchPanic(&err)
	holder := m
	if external != nil {
		if holder, err = readExternal(external, file, m); err != nil {
			return nil, err
		}
	}
	if info := holder.Custom(".debug_info"); info == nil || len(info.Data) == 0 {
		return nil, nil
	}
	e := &entries{m: m, chains: map[uint32][]Place{}}
	e.tables.Code = m.Section(ir.CodeSection)
	e.tables.Budget = ir.MaxTextGrowth * int64(len(file)+len(external))
	if err := e.open(holder); err != nil {
		return nil, err
	}
	l := &Lines{entries: e}
	if err := e.readLines(ctx, l); err != nil {
		return nil, err
	}
	// The end of one sequence goes before the start of the next.
	slices.SortStableFunc(l.Segments, func(a, b Segment) int {
		return cmp.Or(cmp.Compare(a.Offset, b.Offset), cmp.Compare(a.Count, b.Count))
	})
	if !endsWithFunctions(m, l.Segments) || !atInstructions(file, m, l.Segments) {
		return nil, ErrStale
	}
	return l, nil
}

func (e *entries) open(holder *ir.Module) (err error) {
	s := linetables.Sections{}
	for _, c := range slices.Backward(holder.Customs) {
		s[c.Name] = c.Data
	}
	e.tables.Sections = s
	e.data, err = dwarf.New(s[".debug_abbrev"], nil, nil, s[".debug_info"], nil, nil,
		s[".debug_ranges"], s[".debug_str"])
	for _, name := range []string{".debug_addr", ".debug_line_str", ".debug_str_offsets", ".debug_rnglists"} {
		if err == nil {
			err = e.data.AddSection(name, s[name])
		}
	}
	return err
}

// walk visits the entries in order: all of them, or only the first of each unit.
func (e *entries) walk(ctx context.Context, unitsOnly bool, visit func(*dwarf.Entry) error) error {
	r := e.data.Reader()
	// Each entry takes a byte, but the library never gets past a number that is cut short.
	for range len(e.tables.Sections[".debug_info"]) + 1 {
		entry, err := r.Next()
		if entry == nil || err != nil {
			return err
		}
		if err := cmp.Or(ctx.Err(), visit(entry)); err != nil {
			return err
		}
		if unitsOnly && (entry.Tag == dwarf.TagCompileUnit || entry.Tag == dwarf.TagSkeletonUnit) {
			r.SkipChildren()
		}
	}
	return errors.New("an entry is cut short")
}

// readLines adds the files and the rows of each unit to l.
func (e *entries) readLines(ctx context.Context, l *Lines) error {
	read := set.New[int64](0)
	return e.walk(ctx, true, func(entry *dwarf.Entry) error {
		start, ok := entry.Val(dwarf.AttrStmtList).(int64)
		if !ok || entry.Tag == dwarf.TagTypeUnit || !read.Insert(start) {
			return nil
		}
		table, err := e.tables.Table(uint64(start), attribute[string](entry, dwarf.AttrCompDir))
		for _, row := range table.Rows {
			row.Fields[0] += int32(len(l.Files))
			l.Segments = append(l.Segments, row)
		}
		e.units = append(e.units, unit{entry.Offset, table.Files, len(l.Files)})
		l.Files = append(l.Files, table.Files...)
		return err
	})
}

// endsWithFunctions reports whether a third of the sequences end where a function
// does. A compiler's all do, and an optimiser spoils some.
func endsWithFunctions(m *ir.Module, segments []Segment) bool {
	sequences, whole := 0, 0
	for _, s := range segments {
		if s.Source() != None {
			continue
		}
		sequences++
		if i := m.FuncAt(s.Offset - 1); i < len(m.Funcs) && m.Funcs[i].Span.End == s.Offset {
			whole++
		}
	}
	return 3*whole >= sequences
}

// FuncNames returns, by index, the symbol or else the plain name of each function
// that DWARF defines. l must come from [ReadDWARF].
func (l *Lines) FuncNames(ctx context.Context) (names binary.NameMap, err error) {
	defer catchPanic(&err)
	e, names := l.entries, binary.NameMap{}
	err = e.walk(ctx, false, func(entry *dwarf.Entry) error {
		address := attribute[uint64](entry, dwarf.AttrLowpc)
		if entry.Tag != dwarf.TagSubprogram || address == 0 || address > ir.MaxModuleBytes {
			return nil
		}
		offset := e.tables.Code.Payload + uint32(address)
		if i := e.m.FuncAt(offset); i < len(e.m.Funcs) && offset <= e.m.Funcs[i].Body && names[uint32(i)] == "" {
			plain, symbol := e.names(entry)
			names[uint32(i)] = cmp.Or(symbol, plain)
			e.tables.Budget -= int64(len(names[uint32(i)]))
		}
		if e.tables.Budget < 0 {
			return fmt.Errorf("written out, its names would pass the limit of %d times its size", ir.MaxTextGrowth)
		}
		return nil
	})
	return names, err
}

// names returns what a function is called. An inlined call or a definition may leave
// that to an abstract instance, and that to a declaration.
func (e *entries) names(entry *dwarf.Entry) (plain, symbol string) {
	const maxSteps, mipsLinkageName = 4, dwarf.Attr(0x2007)
	r := e.data.Reader()
	for i := 0; i < maxSteps && entry != nil; i++ {
		plain = cmp.Or(plain, attribute[string](entry, dwarf.AttrName))
		symbol = cmp.Or(symbol, attribute[string](entry, dwarf.AttrLinkageName),
			attribute[string](entry, mipsLinkageName))
		origin := attribute[dwarf.Offset](entry, dwarf.AttrAbstractOrigin)
		origin = cmp.Or(origin, attribute[dwarf.Offset](entry, dwarf.AttrSpecification))
		if origin == 0 {
			break
		}
		r.Seek(origin)
		entry, _ = r.Next() // A broken link only loses the name.
	}
	return plain, symbol
}

// attribute returns the value of an entry's attribute, or zero if it has none of that type.
func attribute[T string | int64 | uint64 | dwarf.Offset](entry *dwarf.Entry, name dwarf.Attr) T {
	value, _ := entry.Val(name).(T)
	return value
}

// inliningChain returns the places for an offset whose own place is known, in one of Lines.Files.
func (e *entries) inliningChain(file int, offset uint32, place Place) (places []Place) {
	if known, ok := e.chains[offset]; ok {
		return known
	}
	defer func() { e.chains[offset] = places }()
	defer catchPanic(new(error)) // What is malformed gives no more places.
	u := e.units[sort.Search(len(e.units), func(i int) bool { return e.units[i].firstFile > file })-1]
	for _, scope := range slices.Backward(e.scopes(u, uint64(offset-e.tables.Code.Payload))) {
		place.Function, _ = e.names(scope)
		places = append(places, place)
		caller := attribute[int64](scope, dwarf.AttrCallFile)
		if scope.Tag == dwarf.TagSubprogram || uint64(caller) >= uint64(len(u.files)) {
			return places
		}
		line, column := attribute[int64](scope, dwarf.AttrCallLine), attribute[int64](scope, dwarf.AttrCallColumn)
		place = Place{File: u.files[caller], Line: int(line), Column: int(column)}
	}
	return append(places, place)
}

// scopes returns the function and the inlined calls that hold an address, the outermost first.
func (e *entries) scopes(u unit, addr uint64) (scopes []*dwarf.Entry) {
	r := e.data.Reader()
	r.Seek(u.offset)
	// The search ends with the unit, or with the function once that is found.
	for depth, floor := 0, 0; ; {
		entry, err := r.Next()
		if entry == nil || err != nil {
			return scopes
		}
		isCall := entry.Tag == dwarf.TagSubprogram && floor == 0 || entry.Tag == dwarf.TagInlinedSubroutine && floor > 0
		if isCall && e.covers(entry, addr) {
			scopes, floor = append(scopes, entry), cmp.Or(floor, depth)
		}
		if entry.Children {
			depth++
		} else if entry.Tag == 0 {
			depth--
		}
		if depth <= floor {
			return scopes
		}
	}
}

// covers leaves out the ranges at 0, which are of code that a linker dropped.
func (e *entries) covers(entry *dwarf.Entry, addr uint64) bool {
	ranges, _ := e.data.Ranges(entry)
	return slices.ContainsFunc(ranges, func(r [2]uint64) bool { return 0 < r[0] && r[0] <= addr && addr < r[1] })
}
