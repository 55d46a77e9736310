package size

// What can be said of a function whose name says nothing.

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"wasm-outline/internal/symbol"
	"wasm-outline/ir/size/internal/static"
)

const (
	// A hint has up to hintStrings strings of hintLength characters.
	hintStrings, hintLength = 3, 48
	// A string shorter than shortestHint bytes is no hint. Among equally rare strings
	// the longer is preferred, but length beyond tellingHint bytes does not count.
	shortestHint, tellingHint = 3, 24
	// Strings that a piece of up to smallPiece bytes points to count as used
	// directly. Rust passes its messages and places in that way.
	smallPiece = 64
	// Beyond farthestCaller calls, a name says little.
	farthestCaller = 8
)

// Hint says something of a function whose name does not: the strings that it
// uses, the import that it calls, the named function that leads to it, or what
// its Swift symbol stands for. It is empty if there is nothing to say.
func (r *Report) Hint(f *Function) string {
	switch {
	case f.Hint != "":
		return f.Hint
	case f.Source != unnamed:
		return r.placeOf(f)
	}
	for _, id := range f.Calls {
		if callee := &r.Functions[id]; callee.Imported() && !callee.minified() {
			return "calls " + cutText(callee.Name, maxText)
		}
	}
	for range farthestCaller {
		if f.Via != viaCall || f.From == None {
			break
		}
		f = &r.Functions[f.From]
		if f.Source != unnamed && f.Source != fromOutlining && !f.minified() {
			return "under " + cutText(f.Groups()[ByGeneric], maxText)
		}
	}
	return ""
}

// placeOf tells where a function belongs, if its name cannot be read for that.
func (r *Report) placeOf(f *Function) string {
	if symbol.IsSwift(f.Name) && f.Groups()[ByGeneric] != f.Name {
		return f.Groups()[ByGeneric]
	}
	if f.Source == fromDebug && len(f.Files) > 0 {
		return "in " + path.Base(r.Files[f.Files[0].File])
	}
	return ""
}

// minified reports whether f's name may be one of the letters that Emscripten
// deals out to imports and exports afresh in each build.
func (f *Function) minified() bool {
	return f.Source == fromExport && len(f.Name) <= len("aa") || f.Imported() && len(f.Name) <= len("a.aa")
}

// addHints gives each function of a module that needs a hint its rarest strings.
func addHints(funcs []Function, data *static.Result, pieces, imported []Piece) {
	used, users := make([][]*Piece, len(funcs)), map[*Piece]int{}
	use := func(f int, p *Piece) {
		if p.Kind == static.String && len(p.Text) >= shortestHint && strings.ContainsFunc(p.Text, unicode.IsLetter) {
			users[p]++
			if funcs[f].Source == unnamed || funcs[f].minified() {
				used[f] = append(used[f], p)
			}
		}
	}
	for f, list := range data.Uses {
		for _, i := range list {
			use(f, &pieces[i])
			if pieces[i].Kind != static.Pointers || pieces[i].Bytes > smallPiece {
				continue
			}
			for _, j := range data.Pieces[i].Points {
				use(f, &pieces[j])
			}
		}
	}
	for i := range imported {
		for _, id := range imported[i].Users {
			use(int(id-funcs[0].ID), &imported[i])
		}
	}
	for f, list := range used {
		slices.SortStableFunc(list, func(a, b *Piece) int {
			return cmp.Or(users[a]-users[b], min(len(b.Text), tellingHint)-min(len(a.Text), tellingHint))
		})
		funcs[f].Hint = quoteFirst(list)
	}
}

// quoteFirst lists the first few texts that differ.
func quoteFirst(pieces []*Piece) string {
	var quoted []string
	for _, p := range pieces {
		text := quote(shortText(p.Text))
		if len(quoted) < hintStrings && !slices.Contains(quoted, text) {
			quoted = append(quoted, text)
		}
	}
	return strings.Join(quoted, ", ")
}

// shortText keeps the start of a long message, and the end of a long path.
func shortText(text string) string {
	if len(text) > hintLength && !strings.Contains(text, " ") {
		tail := text[len(text)-hintLength:]
		if i := strings.IndexByte(tail, '/'); i >= 0 {
			return "…" + tail[i:]
		}
	}
	return cutText(text, hintLength)
}
