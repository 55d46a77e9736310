package size

// A report, and the ways to list its bytes. The JSON names are the saved format.

import (
	"cmp"
	"fmt"
	"slices"

	"wasm-outline/ir"
)

// A Report accounts for every byte of a module or a component.
type Report struct {
	File string // a label for the reader, such as the file's name
	Totals
	Compressors Compressors
	// Modules has one entry, or one for each core module of a component.
	Modules []Module
	// Sections sum to Bytes. They are in file order, a component's own first.
	Sections []Section
	// Functions run through the modules' index spaces, imports included, so a
	// function's ID is its subscript.
	Functions []Function
	Data      []Segment
	// HasPotential says that [Report.SetPotential] has filled in the savings.
	HasPotential bool
}

// Totals are the sizes of a whole file. A compressed size is 0 if it was not measured.
type Totals struct {
	Bytes  int `json:"bytes"`
	Code   int `json:"code"` // the type, function and code sections
	Gzip   int `json:"gzip,omitempty"`
	Brotli int `json:"brotli,omitempty"`
}

// A Module is a core module.
type Module struct {
	Name  string `json:"name,omitempty"` // its place in a component
	Bytes int    `json:"bytes"`
	// Layout is a hash of where static data lies. If it is the same in two
	// builds, no address has moved.
	Layout uint32 `json:"layout"`
	// Table lists the functions in element segments, in order.
	Table []ID `json:"table,omitempty"`
}

// A Section is a section with its header, or the eight bytes of "header" that
// begin a file.
type Section struct {
	Name   string `json:"name"`
	Bytes  int    `json:"bytes"`
	Custom bool   `json:"custom,omitempty"`
	Module int    `json:"module,omitempty"` // OwnSection, or a subscript of Modules
}

// OwnSection stands for the module of a section that is a component's own.
const OwnSection = -1

// Label returns a name that tells a custom section from a standard one.
func (s Section) Label() string {
	if s.Custom {
		return `custom "` + s.Name + `"`
	}
	return s.Name
}

func (s Section) is(id ir.SectionID) bool {
	return !s.Custom && s.Module != OwnSection && s.Name == id.String()
}

// split reports whether the section's contents have rows of their own.
func (s Section) split() bool { return s.is(ir.CodeSection) || s.is(ir.DataSection) }

// An ID is a subscript of [Report.Functions].
type ID int32

// None is the ID of no function.
const None ID = -1

// A Function is a function of a report.
type Function struct {
	Name string `json:"name"` // demangled, and without Rust's hash
	// Bytes is its entry in the code section, and 0 for an import.
	Bytes int `json:"bytes"`
	// Retained adds the functions and passive data that only it keeps alive.
	Retained int `json:"retained"`
	// Saving is what outlining would take from it.
	Saving int `json:"saving,omitempty"`

	ID     ID     `json:"id"`
	Module int    `json:"module,omitempty"`
	Index  uint32 `json:"index"`
	Source Source `json:"source,omitempty"`

	// Via and From are the last step of a path that keeps it alive: how it is
	// reached, and from which function, if any. Via is empty if nothing reaches it.
	Via  string `json:"via,omitempty"`
	From ID     `json:"from"`
	// Dominator is the nearest function that lies on every such path.
	Dominator ID `json:"dominator"`

	// Calls lists the functions that it refers to, each once, in order.
	Calls       []ID        `json:"calls,omitempty"`
	Fingerprint Fingerprint `json:"fingerprint,omitzero"`
}

// A Source says where a function's name came from.
type Source string

// The sources of names.
const (
	Unnamed    Source = ""       // it is func[INDEX]
	FromSymbol Source = "symbol" // the name section, a twin or a symbol map
	FromExport Source = "export"
	FromImport Source = "import" // the function is imported
	Helper     Source = "helper" // outlining made the function
)

// Reachable reports whether an export, the start function or a table leads to f.
func (f *Function) Reachable() bool { return f.Via != "" }

// A Segment is a data segment with its header.
type Segment struct {
	Name   string `json:"name"`
	Bytes  int    `json:"bytes"`
	Module int    `json:"module,omitempty"`
}

// Code returns the bytes in the type, function and code sections of a decoded
// or skimmed module, with their headers.
func Code(m *ir.Module) int {
	total := 0
	for _, s := range m.Sections {
		if s.ID == ir.TypeSection || s.ID == ir.FunctionSection || s.ID == ir.CodeSection {
			total += s.Len()
		}
	}
	return total
}

// Largest returns the functions that are not imported, largest first.
func (r *Report) Largest() []*Function {
	list := make([]*Function, 0, len(r.Functions))
	for i := range r.Functions {
		if f := &r.Functions[i]; f.Source != FromImport {
			list = append(list, f)
		}
	}
	slices.SortFunc(list, func(a, b *Function) int { return cmp.Or(b.Bytes-a.Bytes, int(a.ID-b.ID)) })
	return list
}

// A Kind is what a row stands for.
type Kind string

// The kinds of row.
const (
	FunctionRow Kind = "function"
	DataRow     Kind = "data"
	SectionRow  Kind = "section"
	CustomRow   Kind = "custom"
	HeaderRow   Kind = "header"
	GroupRow    Kind = "group" // only in a diff, as is the next
	OtherRow    Kind = "other"
)

// A Row is a run of bytes that no other row has.
type Row struct {
	Kind     Kind
	Name     string
	Bytes    int
	Module   int
	Function *Function // of a FunctionRow
}

// Rows divides the file among functions, data segments, the other sections and
// headers, largest first. They sum to Bytes.
func (r *Report) Rows() []Row {
	rows := make([]Row, 0, len(r.Functions)+len(r.Data)+len(r.Sections))
	code, data := make([]int, len(r.Modules)), make([]int, len(r.Modules))
	for i := range r.Functions {
		if f := &r.Functions[i]; f.Source != FromImport {
			rows = append(rows, Row{FunctionRow, f.Name, f.Bytes, f.Module, f})
			code[f.Module] += f.Bytes
		}
	}
	for _, s := range r.Data {
		rows = append(rows, Row{DataRow, s.Name, s.Bytes, s.Module, nil})
		data[s.Module] += s.Bytes
	}
	for _, s := range r.Sections {
		row := Row{s.kind(), s.Name, s.Bytes, s.Module, nil}
		switch {
		case s.is(ir.CodeSection):
			row = Row{HeaderRow, "code section header", s.Bytes - code[s.Module], s.Module, nil}
		case s.is(ir.DataSection):
			row = Row{HeaderRow, "data section header", s.Bytes - data[s.Module], s.Module, nil}
		}
		rows = append(rows, row)
	}
	slices.SortStableFunc(rows, func(a, b Row) int { return b.Bytes - a.Bytes })
	return rows
}

const headerName = "header"

func (s Section) kind() Kind {
	switch {
	case s.Custom:
		return CustomRow
	case s.Name == headerName:
		return HeaderRow
	}
	return SectionRow
}

// Label returns the row's name with what it is, unless the name says so.
func (r Row) Label() string { return label(r.Kind, r.Name) }

// Whole returns the name under which a diff lists a row that is no function.
// Data segments come and go as a linker leaves out runs of zeros, so they lose
// their numbers.
func (r Row) Whole() string {
	if r.Kind == DataRow {
		return stem(r.Name)
	}
	return r.Name
}

func label(kind Kind, name string) string {
	switch {
	case kind == SectionRow:
		return name + " section"
	case kind == CustomRow:
		return `custom section "` + name + `"`
	case kind == DataRow && stem(name) != "data":
		return "data " + name
	}
	return name
}

// SetPotential records the bytes that outlining would take from each function,
// given by ID, as the outliner's Result.Savings has them.
func (r *Report) SetPotential(savings []int) error {
	if len(savings) != len(r.Functions) {
		return fmt.Errorf("savings for %d functions, in a report on %d", len(savings), len(r.Functions))
	}
	for i, saving := range savings {
		r.Functions[i].Saving = saving
	}
	r.HasPotential = true
	return nil
}
