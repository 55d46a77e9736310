package report

// The remarks beside a row that help the reader to place it.

import (
	"strings"

	"wasm-outline/internal/slice"
	"wasm-outline/ir/size"
)

const (
	// longestText is how much of a string a table shows.
	longestText = 100
	// namesInNote is how many names a remark lists, each cut to longestName characters.
	namesInNote, longestName = 2, 60
)

const noUserNote = "no known user"

func noteOn(r *size.Report, f *size.Function) string {
	return joinNotes(r.Modules[f.Module].Name, r.Hint(f))
}

// noteOnPiece says what a table of functions holds, and who uses the piece.
func noteOnPiece(r *size.Report, p *size.Piece) string {
	nameOf := func(id size.ID) string { return r.Functions[id].Name }
	var notes []string
	if name := r.Modules[p.Module].Name; name != "" {
		notes = append(notes, name)
	}
	if len(p.Functions) > 0 {
		notes = append(notes, "holds "+firstFew(p.Functions, nameOf))
	}
	switch {
	case len(p.Users) > 0:
		notes = append(notes, "used by "+firstFew(p.Users, nameOf))
	case p.From != size.None:
		notes = append(notes, "used through other data by "+shorten(nameOf(p.From), longestName))
	default:
		notes = append(notes, noUserNote)
	}
	return strings.Join(notes, "; ")
}

// firstFew names the first things, and counts the rest.
func firstFew[T any](things []T, nameOf func(T) string) string {
	names := slice.Map(things[:min(len(things), namesInNote)], func(x T) string {
		return shorten(nameOf(x), longestName)
	})
	if rest := len(things) - len(names); rest > 0 {
		return strings.Join(names, ", ") + " and " + more(rest)
	}
	return strings.Join(names, " and ")
}

func joinNotes(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + ", " + b
}
