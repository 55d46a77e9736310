package size

// The source files that each function's bytes were written in.

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/go-set/v3"

	"wasm-outline/internal/slice"
	"wasm-outline/internal/symbol"
	"wasm-outline/ir"
)

// DebugFiles are those that describe a module from beside it. Either may be nil.
type DebugFiles struct {
	SourceMap []byte
	DWARF     []byte // the module that its external_debug_info names
}

// A FileShare is the part of a function that was written in one source file.
type FileShare struct {
	File  int `json:"file"` // a subscript of [Report.Files]
	Bytes int `json:"bytes"`
	Gzip  int `json:"gzip,omitempty"`
}

// origins returns what debug information says of the module's functions: its own, or
// else its twin's. It is nil if neither has any.
func (b *moduleBuilder) origins(ctx context.Context, known sideFiles) ([]origin, error) {
	names := slices.ContainsFunc(b.funcs, lacksSymbol)
	origins, err := readOrigins(ctx, b.file, b.m, known.debug, names)
	s := known.symbols
	if origins != nil || err != nil || s == nil || s.twin == nil {
		return origins, err
	}
	ofTwin, err := readOrigins(ctx, s.twinFile, s.twin, s.Debug, names)
	if err != nil {
		return nil, fmt.Errorf("of the twin, %w", err)
	}
	if !s.areOfInput(known.outlined) {
		return ofTwin, nil
	}
	origins = make([]origin, len(b.funcs))
	for i, o := range ofTwin {
		origins[known.outlined.Funcs[i]] = o
	}
	return origins, nil
}

// addFiles divides a function among the files of its runs.
func (b *moduleBuilder) addFiles(f *Function, runs []fileRun) {
	if len(runs) == 0 || f.Source == fromOutlining || f.Imported() {
		return
	}
	f.Package = symbol.DartPackage(runs[0].file)
	places := map[string]int{} // in f.Files
	start, total := b.m.Funcs[f.Index].Span.Start, slice.Last(runs).end
	span := ir.Span{End: start}
	for _, run := range runs {
		// A twin's function may have another size, so its runs are scaled.
		span = ir.Span{Start: span.End, End: start + uint32(prorate(f.Bytes, run.end, total))}
		if span.Len() == 0 {
			continue
		}
		if _, ok := places[run.file]; !ok {
			places[run.file] = len(f.Files)
			f.Files = append(f.Files, FileShare{File: b.files.Place(run.file)})
			b.r.Files = b.files.Keys
		}
		id, place := f.ID, places[run.file]
		f.Files[place].Bytes += span.Len()
		b.charge(span, func(r *Report) *int { return &r.Functions[id].Files[place].Gzip })
	}
}

// movedFiles gives each file of the old build the name that it has in the new.
// Two checkouts have the same files under different folders, and so do two
// releases of a library. Functions that both builds have tell which.
func (d *Diff) movedFiles() []string {
	moves := map[string]string{} // from the start of an old path to the start of a new
	now := set.From(d.New.Files)
	for i, partner := range d.partners[inOld] {
		f := &d.Old.Functions[i]
		if partner == None || len(f.Files) == 0 || len(d.New.Functions[partner].Files) == 0 {
			continue
		}
		old, new := d.Old.Files[f.Files[0].File], d.New.Files[d.New.Functions[partner].Files[0].File]
		if now.Contains(old) || path.Base(old) != path.Base(new) {
			continue
		}
		for path.Base(old) == path.Base(new) && path.Dir(old) != old && path.Dir(new) != new {
			old, new = path.Dir(old), path.Dir(new)
		}
		moves[old] = cmp.Or(moves[old], new)
	}
	names := slices.Clone(d.Old.Files)
	for i, name := range names {
		for folder := path.Dir(name); !now.Contains(name); folder = path.Dir(folder) {
			if to, ok := moves[folder]; ok {
				names[i] = path.Join(to, strings.TrimPrefix(name, folder+"/"))
				break
			}
			if path.Dir(folder) == folder {
				break
			}
		}
	}
	return names
}
