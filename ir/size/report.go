package size

// A report. The JSON names are the saved format.

import (
	"fmt"

	"wasm-outline/internal/fingerprint"
	"wasm-outline/internal/symbol"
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
	// Pieces divide Data again, by what it holds. They are in order of address.
	Pieces []Piece
	// ImportedStrings are the string constants among the imports.
	ImportedStrings []Piece
	// Files are the source files that functions have shares in.
	Files []string
	// Notes are things that the reader should know.
	Notes []string
	// HasPieces is false only of a report that was saved without them.
	HasPieces bool
	// HasGzipShares says that each row has its share of the gzip size.
	HasGzipShares bool
	// HasPotential says that each function has its Saving.
	HasPotential bool

	typedPath string // as it was given to Load, with forward slashes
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
	// SharesConstants says that it keeps numbers in globals of its own, as an outlined module does.
	SharesConstants bool `json:"shares_constants,omitempty"`
}

// A Section is a section with its header, or the eight bytes of "header" that
// begin a file.
type Section struct {
	Name   string `json:"name"`
	Bytes  int    `json:"bytes"`
	Gzip   int    `json:"gzip,omitempty"`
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
	// Gzip is its share of the compressed file, as is each Gzip of a row.
	Gzip int `json:"gzip,omitempty"`
	// Retained adds the functions and data that only it keeps alive.
	Retained int `json:"retained"`
	// Saving is what outlining would take from it.
	Saving int `json:"saving,omitempty"`

	ID     ID     `json:"id"`
	Module int    `json:"module,omitempty"`
	Index  uint32 `json:"index"`
	// Source is where its name came from: "symbol", "debug", "export", "import" or "helper".
	Source nameSource `json:"source,omitempty"`
	// Hint is what [Report.Hint] gives, unless the report was saved without it.
	Hint string `json:"hint,omitempty"`
	// Package is its unit, in a language whose names leave that out.
	Package string `json:"package,omitempty"`
	// Files divide its bytes, if debug information covers it. The first defines it.
	Files   []FileShare `json:"files,omitempty"`
	dialect symbol.Dialect

	// Via and From are the last step of a path that keeps it alive: how it is
	// reached, and from which function, if any. Via is empty if nothing reaches it.
	Via  string `json:"via,omitempty"`
	From ID     `json:"from"`
	// Inferred says that the step rests on a constant that looks like its slot in a table.
	Inferred bool `json:"inferred,omitempty"`
	// Dominator is the nearest function that lies on every such path.
	Dominator ID `json:"dominator"`

	// Calls lists the functions that it refers to, each once, in order.
	Calls []ID `json:"calls,omitempty"`
	// CallCounts says at how many places it calls each of those. An older report has
	// neither this nor the Skeleton.
	CallCounts  []int                `json:"call_counts,omitempty"`
	Fingerprint fingerprint.Report   `json:"fingerprint,omitzero"`
	Skeleton    fingerprint.Skeleton `json:"skeleton,omitzero"`
}

// A nameSource says where a function's name came from.
type nameSource string

const (
	unnamed       nameSource = ""       // it is func[INDEX]
	fromSymbol    nameSource = "symbol" // the name section, a twin or a symbol map
	fromDebug     nameSource = "debug"  // DWARF or a source map
	fromExport    nameSource = "export"
	fromImport    nameSource = "import" // the function is imported
	fromOutlining nameSource = "helper" // outlining made the function
)

// Imported reports whether f is imported, and so has no bytes.
func (f *Function) Imported() bool { return f.Source == fromImport }

// Reachable reports whether an export, the start function or a table leads to f.
func (f *Function) Reachable() bool { return f.Via != "" }

// A Segment is a data segment with its header.
type Segment struct {
	Name   string `json:"name"`
	Bytes  int    `json:"bytes"`
	Gzip   int    `json:"gzip,omitempty"`
	Module int    `json:"module,omitempty"`
}

// Largest returns the functions that are not imported, largest first.
func (r *Report) Largest() []*Function {
	return r.filter(func(f *Function) bool { return !f.Imported() })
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
