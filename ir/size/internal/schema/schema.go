// Package schema has the words of the JSON and CSV formats that package size makes
// and package report writes. The manual defines them.
package schema

// Version is that of the JSON of a report and of a diff, and SetVersion that of a set
// and of a diff of sets. Each grows when an older release would misread the format.
const Version, SetVersion = 1, 1

// The values of a document's "kind".
const (
	Report  = "size"
	Diff    = "diff"
	Why     = "why"
	Set     = "set"
	SetDiff = "set-diff"
)

// A Kind is what a row stands for.
type Kind string

// The kinds of row.
const (
	FunctionRow Kind = "function"
	DataRow     Kind = "data"
	PieceRow    Kind = "piece" // of data
	SectionRow  Kind = "section"
	CustomRow   Kind = "custom"
	HeaderRow   Kind = "header"
	GroupRow    Kind = "group"
	OtherRow    Kind = "other" // only in a diff
)

// The groups of functions that have no other.
const (
	GlobalGroup  = "(global)"
	UnnamedGroup = "(unnamed)"
	HelperGroup  = "(helpers)"
	NoFileGroup  = "(no file)"
)
