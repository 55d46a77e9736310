package text

// The fields of a module, printed. The text is written as it is made. But for
// locals, which it must spell out one by one, it grows in proportion to the module:
// indentation, identifiers and repeated signatures are all bounded.

import (
	"io"
	"slices"
	"strconv"

	"wasm-outline/internal/token"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// Options choose the style of the text.
type Options struct {
	// Folded nests operands inside their instructions, as far as the code is
	// valid. The default is flat: one instruction a line, in stack order.
	Folded bool
}

// Print writes a module, which need not be valid but must have well-nested code.
// Parse reads the text back to the same declarations, code and custom sections.
func Print(w io.Writer, m *ir.Module, opts Options) error {
	p := newPrinter(w, m, opts)
	p.str("(module")
	if name := p.names.Module; name != nil {
		p.binder(identify(binary.NameMap{0: *name})[0], -1)
	}
	p.depth++
	p.types()
	p.imports()
	for _, kind := range [...]ir.ExternKind{ir.ExternTable, ir.ExternMemory, ir.ExternTag, ir.ExternGlobal} {
		p.definitions(kind)
	}
	p.exports()
	p.elems()
	p.definitions(ir.ExternFunc)
	p.datas()
	p.customs()
	p.str(")\n")
	return p.flush()
}

// Instr returns one instruction of code in flat form, with numbers for indices.
func Instr(code *ir.Code, in ir.Instr) string {
	p := printer{m: new(ir.Module), listing: listing{code: code}}
	p.instr(in, -1)
	return string(p.buf)
}

type printer struct {
	w     io.Writer
	buf   []byte
	err   error
	depth int

	m      *ir.Module
	names  *binary.Names
	ids    [numSpaces]identifiers
	fields map[uint32]identifiers
	hints  binary.BranchHints
	// inline says of the name and branch hint sections whether the identifiers
	// and annotations tell all that they hold.
	inlineNames, inlineHints bool

	localTypes []ir.ValType // of the current function
	folder     *folder      // nil for flat text
	listing
}

func newPrinter(w io.Writer, m *ir.Module, opts Options) *printer {
	p := &printer{w: w, m: m, fields: map[uint32]identifiers{}}
	p.readNames()
	p.readHints()
	if opts.Folded {
		p.folder = newFolder(m)
	}
	return p
}

const (
	flushSize = 1 << 16
	// indentation is that of the deepest level that shows. Deeper code stays there.
	indentation = "\n" + "                                " + "                                "
)

func (p *printer) flush() error {
	if p.err == nil {
		_, p.err = p.w.Write(p.buf)
	}
	p.buf = p.buf[:0]
	return p.err
}

// line begins a line with some text.
func (p *printer) line(text string) {
	if len(p.buf) >= flushSize {
		_ = p.flush() // kept in p.err
	}
	p.buf = append(append(p.buf, indentation[:min(1+2*p.depth, len(indentation))]...), text...)
}

func (p *printer) str(text string) { p.buf = append(p.buf, text...) }

// word prints a space and some text.
func (p *printer) word(text string) { p.buf = append(append(p.buf, ' '), text...) }

func (p *printer) name(name string) { p.buf = token.AppendName(p.buf, name) }

func (p *printer) number(prefix string, n uint64) {
	p.buf = strconv.AppendUint(append(p.buf, prefix...), n, 10)
}

// open begins the definition of an entry of a space.
func (p *printer) open(kind spaceKind, index uint32) {
	p.str("(")
	p.str(spaceInfo[kind].keyword)
	p.binder(p.ids[kind][index], int(index))
}

func (p *printer) definitions(kind ir.ExternKind) {
	for i := p.m.NumImported(kind); i < p.m.Count(kind) && p.err == nil; i++ {
		p.line("")
		p.entry(kind, uint32(i))
	}
}

func (p *printer) entry(kind ir.ExternKind, index uint32) {
	p.open(spaceKind(kind), index)
	p.description(kind, index)
	p.str(")")
}

// description prints the type of an entry and, unless it is imported, its contents.
func (p *printer) description(kind ir.ExternKind, index uint32) {
	switch kind {
	case ir.ExternFunc:
		p.function(index)
	case ir.ExternTable:
		t := &p.m.Tables[index]
		p.limits(t.Limits)
		p.valType(t.Elem)
		p.constant("", &t.Init)
	case ir.ExternMemory:
		m := &p.m.Memories[index]
		p.limits(m.Limits)
		if m.Shared {
			p.str(" shared")
		}
		if m.HasPageSize {
			p.number(" (pagesize ", m.PageSize())
			p.str(")")
		}
	case ir.ExternGlobal:
		g := &p.m.Globals[index]
		p.field(ir.Field{Type: g.Type, Mutable: g.Mutable})
		p.constant("", &g.Init)
	case ir.ExternTag:
		p.typeUse(p.m.Tags[index].Type, nil)
	}
}

func (p *printer) exports() {
	for _, e := range p.m.Exports {
		p.line("(export ")
		p.name(e.Name)
		p.use(spaceKind(e.Kind), e.Index)
		p.str(")")
	}
	if p.m.Start != nil {
		p.line("(start")
		p.index(funcSpace, *p.m.Start)
		p.str(")")
	}
}

// use prints a reference such as "(table 1)".
func (p *printer) use(kind spaceKind, index uint32) {
	p.str(" (")
	p.str(spaceInfo[kind].keyword)
	p.index(kind, index)
	p.str(")")
}

func (p *printer) placement(mode ir.SegmentMode, kind spaceKind, index uint32, offset *ir.Code) {
	switch mode {
	case ir.Declarative:
		p.str(" declare")
	case ir.Active:
		if index != 0 {
			p.use(kind, index)
		}
		p.constant("offset", offset)
	}
}

// How many items of a segment go on one line.
const (
	funcsPerLine = 16
	exprsPerLine = 4
	bytesPerLine = 64
)

// wrap begins a deeper line before every so many items of a list.
func (p *printer) wrap(i, perLine int) {
	if i > 0 && i%perLine == 0 {
		p.line(" ")
	}
}

func (p *printer) elems() {
	for i := range p.m.Elems {
		e := &p.m.Elems[i]
		p.line("")
		p.open(elemSpace, uint32(i))
		p.placement(e.Mode, tableSpace, e.Table, &e.Offset)
		if e.UsesExprs {
			p.valType(e.Type)
		} else {
			p.str(" func")
		}
		for j, f := range e.Funcs {
			p.wrap(j, funcsPerLine)
			p.index(funcSpace, f)
		}
		for j := range e.Exprs {
			p.wrap(j, exprsPerLine)
			p.constant("item", &e.Exprs[j])
		}
		p.str(")")
	}
}

func (p *printer) datas() {
	for i := range p.m.Datas {
		d := &p.m.Datas[i]
		p.line("")
		p.open(dataSpace, uint32(i))
		p.placement(d.Mode, memorySpace, d.Memory, &d.Offset)
		p.bytes(d.Bytes)
		p.str(")")
	}
}

func (p *printer) bytes(data []byte) {
	for i := 0; i == 0 || i < len(data); i += bytesPerLine {
		p.wrap(i, bytesPerLine)
		p.buf = token.AppendBytes(append(p.buf, ' '), data[i:min(i+bytesPerLine, len(data))])
	}
}

func (p *printer) customs() {
	// The parser puts the names behind the data, and before what has no placement.
	behindNames := false
	for _, c := range p.m.Customs {
		if c.Name == "name" && p.inlineNames {
			behindNames = p.endsAt(c.After)
			continue
		}
		if c.Name == binary.BranchHintSection && p.inlineHints {
			continue
		}
		p.line("(@custom ")
		p.name(c.Name)
		switch {
		case behindNames:
		case c.After == ir.CustomSection:
			p.str(" (before first)")
		default:
			p.str(" (after " + sectionKeywords[c.After] + ")")
		}
		p.bytes(c.Data)
		p.str(")")
	}
}

// endsAt reports whether neither code nor data follows a section.
func (p *printer) endsAt(id ir.SectionID) bool {
	hasCode := slices.ContainsFunc(p.m.Funcs, func(f ir.Func) bool { return !f.Imported() })
	return id == ir.DataSection || len(p.m.Datas) == 0 && (id == ir.CodeSection || !hasCode)
}
