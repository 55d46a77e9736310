package size

// Which source file each byte of a function was written in, and what the function is
// called, from DWARF or from a source map. Both give the place of the innermost
// inlined code, so that is where it counts.

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/slice"
	"wasm-outline/ir"
)

// An origin is what debug information says of one function. All of it may be missing.
type origin struct {
	name string
	// runs cover the function's entry in the code section. Bytes that have no place
	// of their own, such as its locals, are in the file that defines it. So that is
	// the file of the first run.
	runs []fileRun
}

// A fileRun is bytes of a function that come from one file.
type fileRun struct {
	file string
	end  int // counted from the start of the function
}

// readOrigins describes each function of m, which is file, skimmed. It takes the source
// map from beside m, or else the DWARF, or else the map that m carries, and returns nil
// if there is none. Unless names are wanted it may leave those out, and be faster.
func readOrigins(ctx context.Context, file []byte, m *ir.Module, debug DebugFiles, names bool) ([]origin, error) {
	if debug.SourceMap == nil {
		origins, err := dwarfOrigins(ctx, file, m, debug.DWARF, names)
		if err != nil {
			return nil, fmt.Errorf("the DWARF: %w", err)
		}
		if origins != nil {
			return origins, nil
		}
	}
	lines, err := debuginfo.ReadSourceMap(file, m, debug.SourceMap)
	var origins []origin
	if lines != nil {
		origins, err = originsOf(m, lines)
	}
	if err != nil {
		return nil, fmt.Errorf("the %w: %w", debuginfo.ErrSourceMap, err)
	}
	return origins, nil
}

func dwarfOrigins(ctx context.Context, file []byte, m *ir.Module, external []byte, withNames bool) ([]origin, error) {
	lines, err := debuginfo.ReadDWARF(ctx, file, m, external)
	if lines == nil {
		return nil, err
	}
	// An optimiser may leave the end of a sequence in the middle of its function.
	isEnd := func(s debuginfo.Segment) bool { return s.Source() == debuginfo.None }
	lines.Segments = slices.DeleteFunc(lines.Segments, isEnd)
	origins, err := originsOf(m, lines)
	if err != nil || !withNames {
		return origins, err
	}
	names, err := lines.FuncNames(ctx)
	for index, name := range names {
		origins[index].name = name
	}
	return origins, err
}

func originsOf(m *ir.Module, lines *debuginfo.Lines) ([]origin, error) {
	files := slice.Map(lines.Files, cleanPath)
	origins, inFunctions := make([]origin, len(m.Funcs)), 0
	for i := range m.Funcs {
		span := m.Funcs[i].Span
		segments := debuginfo.Within(lines.Segments, span)
		inFunctions += len(segments)
		own, isNamed := ownSegment(segments)
		if own.Source() == debuginfo.None {
			continue
		}
		o, home := &origins[i], files[own.Source()]
		o.runs = []fileRun{{home, span.Len()}}
		for _, s := range segments {
			file := home
			if s.Source() != debuginfo.None {
				file = files[s.Source()]
			}
			if last := slice.Last(o.runs); file != last.file {
				last.end = int(s.Offset - span.Start)
				o.runs = append(o.runs, fileRun{file, span.Len()})
			}
		}
		if !isNamed {
			continue
		}
		o.name = lines.Names[own.Name()]
		if o.name == "" && strings.HasSuffix(home, ".dart") {
			o.name = "new" // as Dart refers to the constructor without a name
		}
	}
	if 2*inFunctions < len(lines.Segments) {
		return nil, debuginfo.ErrStale
	}
	return origins, nil
}

// ownSegment returns a segment that is the function's own, and not of inlined code.
// Usually that is the first, for its declaration. Where most have names, those are of
// functions, and it is the last, because an optimiser drops prologues. Where few have
// names, those are of variables, so its name is not the function's.
func ownSegment(segments []debuginfo.Segment) (own debuginfo.Segment, isNamed bool) {
	var first, lastNamed debuginfo.Segment
	placed, named := 0, 0
	for _, s := range segments {
		if s.Source() != debuginfo.None {
			first = cmp.Or(first, s)
			placed++
		}
		if s.Name() != debuginfo.None {
			lastNamed = s
			named++
		}
	}
	if 2*named > placed {
		return lastNamed, true
	}
	return first, false
}

// cleanPath gives a path or a URL one spelling, with slashes.
func cleanPath(name string) string {
	name = strings.ReplaceAll(strings.ToValidUTF8(name, "\ufffd"), `\`, "/")
	scheme, rest, isURL := strings.Cut(name, "://")
	switch {
	case !isURL:
		return path.Clean(name)
	case scheme != "file":
		return scheme + "://" + path.Clean(rest)
	}
	if plain, err := url.PathUnescape(rest); err == nil && utf8.ValidString(plain) {
		rest = plain
	}
	return path.Clean(rest)
}
