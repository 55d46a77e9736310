package debuginfo

// Where a module's code was written. DWARF's line tables are read into the form of a
// source map, so that one look-up and one test for staleness serve both.

import (
	"errors"
	"fmt"
	"sort"

	"wasm-outline/internal/debuginfo/internal/sourcemap"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// CodeStart returns the file offset from which DWARF counts, in a module that was read from a file.
func CodeStart(m *ir.Module) uint32 { return m.Section(ir.CodeSection).Payload }

// ErrStale is the error for debug information of other code.
var ErrStale = errors.New("it does not match the code, so it is from another build or from before an earlier tool")

// A Segment gives the place of the code from its offset up to the next segment.
type Segment = sourcemap.Segment

// None is the source or the name of a segment that has none.
const None = sourcemap.None

// Lines say where the code of one module was written.
type Lines struct {
	Segments     []Segment // by offset
	Files, Names []string  // that segments refer to
	entries      *entries  // nil for a source map
}

// ReadSourceMap reads a source map of m, which is file, skimmed. If data is nil, it
// reads the one that m carries, and returns nil if there is none.
func ReadSourceMap(file []byte, m *ir.Module, data []byte) (*Lines, error) {
	if data == nil {
		data = inlineSourceMap(m)
	}
	if data == nil {
		return nil, nil
	}
	parsed, err := sourcemap.Parse(data)
	if err != nil {
		return nil, err
	}
	files, names, err := parsed.Tables()
	if err != nil {
		return nil, err
	}
	if !atInstructions(file, m, parsed.Segments) {
		return nil, ErrStale
	}
	return &Lines{Segments: parsed.Segments, Files: files, Names: names}, nil
}

// Within returns those of some sorted segments that begin in a span.
func Within(segments []Segment, span ir.Span) []Segment {
	return segments[countBefore(segments, span.Start):countBefore(segments, span.End)]
}

func countBefore(segments []Segment, offset uint32) int {
	return sort.Search(len(segments), func(i int) bool { return segments[i].Offset >= offset })
}

// atInstructions reports whether most segments begin where instructions do, in a sample
// of the functions. A compiler's do. By chance, fewer than half would.
func atInstructions(file []byte, m *ir.Module, segments []Segment) bool {
	const fewestSegments, sampledFuncs, hitsPerMiss = 32, 64, 2
	var f ir.Func
	hits, misses := 0, 0
	for i := len(m.Funcs) - 1; i >= 0; i -= 1 + len(m.Funcs)/sampledFuncs {
		if binary.DecodeBody(file, m, uint32(i), &f) != nil {
			continue
		}
		for _, s := range Within(segments, ir.Span{Start: f.Instrs[0].Pos, End: f.Span.End}) {
			if f.Instrs[f.InstrAt(s.Offset)].Pos == s.Offset {
				hits++
			} else {
				misses++
			}
		}
	}
	return hits+misses < fewestSegments || hits >= hitsPerMiss*misses
}

// A Place is a position in the source. Line and Column count from 1, and are 0 where not known.
type Place struct {
	Function     string // may be empty
	File         string
	Line, Column int
}

// String returns file:line:column, as far as they are known.
func (p Place) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Places returns the place of a file offset, and then those of the calls that were
// inlined around it. l may be nil, and then knows none.
func (l *Lines) Places(offset uint32) []Place {
	if l == nil {
		return nil
	}
	n := countBefore(l.Segments, offset+1)
	if n == 0 || l.Segments[n-1].Source() == None {
		return nil
	}
	s := l.Segments[n-1]
	place := Place{File: l.Files[s.Source()], Line: int(s.Fields[1]) + 1, Column: int(s.Fields[2]) + 1}
	if l.entries == nil {
		return []Place{place}
	}
	return l.entries.inliningChain(s.Source(), offset, place)
}
