package ir

import (
	"slices"
	"sort"
)

// A Module is a core WebAssembly module.
type Module struct {
	Types        []Type
	RecGroups    []RecGroup // the explicit ones, in order
	Imports      []Import
	ImportGroups []ImportGroup // in order
	Funcs        []Func
	Tables       []Table
	Memories     []Memory
	Tags         []Tag
	Globals      []Global
	Exports      []Export
	Start        *uint32
	Elems        []Elem
	Datas        []Data
	Customs      []Custom // in file order

	// Present has the bit 1<<id for each section that is written even when
	// empty. The data count section is written only if it is set here.
	Present uint16

	// Sections says where each section lay in the file that was decoded.
	Sections []Section
}

// Section returns where a standard section lay in the file, or the zero Section.
func (m *Module) Section(id SectionID) Section {
	for _, s := range m.Sections {
		if s.ID == id {
			return s
		}
	}
	return Section{}
}

// CodeSize returns the bytes in the type, function and code sections of a
// decoded or skimmed module, with their headers.
func (m *Module) CodeSize() int {
	return m.Section(TypeSection).Len() + m.Section(FunctionSection).Len() + m.Section(CodeSection).Len()
}

// A Span is a range of bytes in the file that a module was decoded from.
type Span struct {
	Start, End uint32
}

// Len returns the number of bytes in s.
func (s Span) Len() int { return int(s.End - s.Start) }

// SectionID is a section's id in the binary format.
type SectionID uint8

// The sections.
const (
	CustomSection SectionID = iota
	TypeSection
	ImportSection
	FunctionSection
	TableSection
	MemorySection
	GlobalSection
	ExportSection
	StartSection
	ElementSection
	CodeSection
	DataSection
	DataCountSection
	TagSection
)

// SectionOrder returns the standard sections in the order that a file has them.
func SectionOrder() []SectionID {
	return []SectionID{
		TypeSection, ImportSection, FunctionSection, TableSection, MemorySection, TagSection, GlobalSection,
		ExportSection, StartSection, ElementSection, DataCountSection, CodeSection, DataSection,
	}
}

// String returns the section's name.
func (id SectionID) String() string {
	return [...]string{
		"custom", "type", "import", "function", "table", "memory", "global",
		"export", "start", "element", "code", "data", "data count", "tag",
	}[id]
}

// A Section is the place of a section in a file.
type Section struct {
	ID      SectionID
	Name    string // of a custom section
	Span           // from the id byte on
	Payload uint32 // where the bytes after the size begin
}

// ExternKind is what an import or an export is. Its values are the encoding.
type ExternKind uint8

// The kinds of import and export.
const (
	ExternFunc ExternKind = iota
	ExternTable
	ExternMemory
	ExternGlobal
	ExternTag
)

// String returns the kind's keyword in the text format.
func (k ExternKind) String() string {
	return [...]string{"func", "table", "memory", "global", "tag"}[k]
}

// An Import names the entry Index of the index space Kind, which has its type.
type Import struct {
	Module, Name string
	Kind         ExternKind
	Index        uint32
}

// An ImportGroup is a run of imports from one module that is written in a
// compact encoding, which gives the module's name only once.
type ImportGroup struct {
	First, Count uint32 // in Imports
	SharesType   bool   // the type too is given only once
}

// An Export gives a name to the entry Index of the index space Kind.
type Export struct {
	Name  string
	Kind  ExternKind
	Index uint32
}

// Locals declares Count locals of one type.
type Locals struct {
	Count uint32
	Type  ValType
}

// AppendTypes appends the type of each of the locals to a list.
func (l Locals) AppendTypes(list []ValType) []ValType {
	if l.Count == 0 {
		return list
	}
	first, end := len(list), len(list)+int(l.Count)
	list = append(slices.Grow(list, int(l.Count)), l.Type)
	for len(list) < end { // doubling, since five bytes can declare 50,000
		list = append(list, list[first:][:min(len(list)-first, end-len(list))]...)
	}
	return list
}

// A Func is a function. An imported one has no code.
type Func struct {
	Type   uint32
	Locals []Locals // after the parameters
	Code
	Span Span   // its entry in the code section, from the size on
	Body uint32 // where the bytes after the size begin
}

// Imported reports whether f is imported.
func (f *Func) Imported() bool { return len(f.Instrs) == 0 && f.Body == 0 }

// InstrAt returns the index of the instruction that holds an offset in the file that f
// was decoded from, or -1 for an offset before the first.
func (f *Func) InstrAt(offset uint32) int {
	return sort.Search(len(f.Instrs), func(i int) bool { return f.Instrs[i].Pos > offset }) - 1
}

// A Table is a table. Init is empty unless the table has an initialiser.
type Table struct {
	Limits
	Elem ValType
	Init Code
}

// A Memory is a linear memory.
type Memory struct {
	Limits
	Shared      bool
	HasPageSize bool
	PageLog2    uint32 // meaningful with HasPageSize
}

// PageSize returns the number of bytes in one page.
func (m *Memory) PageSize() uint64 {
	if m.HasPageSize {
		return 1 << m.PageLog2
	}
	return 1 << 16
}

// A Tag is an exception tag, whose function type gives its payload.
type Tag struct {
	Type uint32
}

// A Global is a global. An imported one has an empty Init.
type Global struct {
	Type    ValType
	Mutable bool
	Init    Code
}

// SegmentMode says when a segment is used.
type SegmentMode uint8

// The modes. Only element segments can be declarative.
const (
	Active SegmentMode = iota
	Passive
	Declarative
)

// An Elem is an element segment. Its items are either Funcs, with the type
// (ref func), or Exprs.
type Elem struct {
	Mode          SegmentMode
	Table         uint32
	ExplicitTable bool // write the table's index even where it could be left out
	Offset        Code
	Type          ValType
	UsesExprs     bool
	Funcs         []uint32
	Exprs         []Code
}

// Len returns the number of items.
func (e *Elem) Len() int { return len(e.Funcs) + len(e.Exprs) }

// A Data is a data segment.
type Data struct {
	Mode           SegmentMode
	Memory         uint32
	ExplicitMemory bool // write the memory's index even if it is 0
	Offset         Code
	Bytes          []byte
	Span           Span // its whole entry in the data section
}

// A Custom is a custom section.
type Custom struct {
	Name string
	Data []byte
	// After is the standard section that it follows, whether or not the module
	// has that one. CustomSection means before them all.
	After SectionID
}
