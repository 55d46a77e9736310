package size

// The pieces of a module's static data.

import (
	"slices"
	"strings"

	"wasm-outline/internal/callgraph"
	"wasm-outline/internal/display"
	"wasm-outline/internal/symbol"
	"wasm-outline/ir"
	"wasm-outline/ir/size/internal/static"
)

// A Piece is data from one address that code or other data points to, up to the
// next. A linked module does not say which of its numbers are addresses, so all
// but its size is inferred.
type Piece struct {
	// Kind is "string", "functions", "pointers", "zeros", "compressed" or "numbers".
	Kind static.Kind `json:"kind"`
	// Text is that of a string, cut if it is long. Of compressed data it is the
	// format, if that is known.
	Text string `json:"text,omitempty"`
	// Bytes counts those in the file, with the header of each segment that begins here.
	Bytes int `json:"bytes"`
	Gzip  int `json:"gzip,omitempty"`

	Module int `json:"module,omitempty"`
	// Segment is the subscript in [Report.Data] of the segment where it begins. It
	// may go on through others whose names differ only in a number.
	Segment int `json:"segment"`
	// Address is in memory, or else in a segment that has no fixed place there.
	Address uint64 `json:"address"`

	// Users are the functions whose code has its address.
	Users []ID `json:"users,omitempty"`
	// From is the last function on a path that leads to it, perhaps through other data.
	From ID `json:"from"`
	// Functions are those whose slots it holds.
	Functions []ID `json:"functions,omitempty"`
	// Hash covers the bytes that do not shift between builds.
	Hash uint32 `json:"hash,omitempty"`
	// Nonzero counts its bytes but for zeros, which a tool may leave out of the file or put in.
	Nonzero int `json:"nonzero,omitempty"`
}

// Label returns a string's text in quotes, or says what else the piece holds.
func (p *Piece) Label() string {
	switch {
	case p.Kind == static.String:
		return quote(p.Text)
	case p.Kind == static.Functions:
		return "table of " + display.Plural(len(p.Functions), "function")
	case p.Kind == static.Compressed && p.Text != "":
		return "already compressed: " + p.Text
	case p.Kind == static.Compressed:
		return "already compressed, or random"
	}
	return string(p.Kind)
}

// quote puts text in double quotes, and escapes what cannot be printed.
func quote(text string) string { return `"` + ir.Printable(text) + `"` }

// maxText is how many characters of a string a report keeps.
const maxText = 400

// cutText shortens text to its first characters and an ellipsis.
func cutText(text string, most int) string {
	for i := range text {
		most--
		if most < 0 {
			return text[:i] + "…"
		}
	}
	return text
}

// fillPieces describes the data of a module whose first segment has that place in the report.
func fillPieces(pieces []Piece, data *static.Result, funcs []Function, module, firstSegment int) {
	for i, p := range data.Pieces {
		pieces[i] = Piece{
			Kind: p.Kind, Text: cutText(p.Text, maxText), Bytes: p.Span.Len(),
			Module: module, Segment: firstSegment + p.Segment, Address: p.Address, From: None,
			Hash: p.Hash, Nonzero: p.Nonzero,
		}
		for _, t := range p.Takes {
			pieces[i].Functions = append(pieces[i].Functions, funcs[t.Func].ID)
		}
	}
	for f, used := range data.Uses {
		for _, i := range used {
			pieces[i].Users = append(pieces[i].Users, funcs[f].ID)
		}
	}
}

// importedStrings returns the string constants that m imports, as Dart and Kotlin
// do: each is a global whose name is its text.
func importedStrings(m *ir.Module, refs *callgraph.References, funcs []Function, module int) []Piece {
	var pieces []Piece
	places := map[int32]int{} // by node
	for _, imp := range m.Imports {
		if imp.Kind == ir.ExternGlobal && isStringImport(imp, &m.Globals[imp.Index]) {
			places[refs.Node(callgraph.Globals, imp.Index)] = len(pieces)
			text := strings.Clone(cutText(imp.Name, maxText))
			pieces = append(pieces, Piece{
				Kind: static.String, Text: text, Bytes: len(imp.Name), Module: module, Segment: noSegment, From: None,
			})
		}
	}
	use := func(f ID, node int32) {
		if i, ok := places[node]; ok && !slices.Contains(pieces[i].Users[max(0, len(pieces[i].Users)-1):], f) {
			pieces[i].Users = append(pieces[i].Users, f)
			pieces[i].From = pieces[i].Users[0]
		}
	}
	for f := 0; f < len(funcs) && pieces != nil; f++ {
		for _, e := range refs.Edges[f] {
			use(funcs[f].ID, e.To)
			// Another global may wrap the string in an object.
			if space, _ := refs.Entry(e.To); space == callgraph.Globals && len(refs.Edges[e.To]) == 1 {
				use(funcs[f].ID, refs.Edges[e.To][0].To)
			}
		}
	}
	return pieces
}

// Imported reports whether a piece is a string whose bytes count with the import section.
func (p *Piece) Imported() bool { return p.Segment == noSegment }

// noSegment is the segment of an imported string.
const noSegment = -1

// isStringImport knows a string by its type, or by a module's name that is as
// short as can be, since it is written again for each.
func isStringImport(imp ir.Import, g *ir.Global) bool {
	isExtern := !g.Mutable && g.Type.IsRef() && g.Type.Heap() == ir.HeapExtern
	return isExtern && !symbol.IsNumber(imp.Name) && (!g.Type.Nullable() || len(imp.Module) <= 1)
}
