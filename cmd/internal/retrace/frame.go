package retrace

// The frames in a trace's text, whichever engine wrote them.

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/slice"
	"wasm-outline/ir"
)

// A line is some text and what ends it.
type line struct {
	text, end string
	quoted    bool // it is part of a JSON string
}

// splitLines returns the lines of some text that has no line feed but at its end.
func splitLines(text string) (lines []line) {
	body := strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
	for part := range strings.SplitSeq(body, "\r") {
		lines = appendLine(lines, part)
		slice.Last(lines).end = "\r"
	}
	slice.Last(lines).end = text[len(body):]
	return lines
}

// appendLine appends a line of the file as one, or as several if it holds a
// JavaScript trace in a JSON string, as logs do.
func appendLine(lines []line, text string) []line {
	const escapedBreak = `\n`
	if !strings.Contains(text, `"`) || !strings.Contains(text, escapedBreak) || !strings.Contains(text, scriptMarker) {
		return append(lines, line{text: text})
	}
	for part := range strings.SplitSeq(text, escapedBreak) {
		lines = append(lines, line{part, escapedBreak, true})
	}
	return lines
}

// escape returns text from a module as it may stand in l.
func (l line) escape(text string) string {
	text = ir.Printable(text)
	if l.quoted {
		return strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text)
	}
	return text
}

// A form is the way in which an engine writes frames.
type form interface {
	// continues reports whether a line after f belongs to it.
	continues(f *frame, text string) bool
	// position finds f in a module, if it is of that module.
	position(f *frame, p *modulePair) (position, bool)
	// render writes the input's frame for f. The innermost frame that folds into
	// it, which may be f, gives what stands before it on its line.
	render(innermost, f *frame, r result) []line
}

// A frame is one in the text. Its numbers are -1 where the text has none.
type frame struct {
	form  form
	lines []line
	plain string // its first line, without colours

	prefix, suffix string // what its first line has around it, such as a log's time stamp
	name           string
	index, offset  int64
	number         int64 // its place in the trace

	pair     *modulePair // nil if it is of another module, or of the host
	at       position
	homonyms []uint32 // all the functions with its name, where nothing else tells its function
}

// Deno colours a trace even for a pipe.
var colour = regexp.MustCompile("\x1b\\[[0-9;]*m")

// plainText returns a line without its colours, and with plain spaces for those of a web page.
func plainText(text string) string {
	if strings.Contains(text, "\x1b") {
		text = colour.ReplaceAllString(text, "")
	}
	return strings.ReplaceAll(text, "\u00a0", " ")
}

// parseFrame returns the frame that a line begins, or nil.
func parseFrame(l line) *frame {
	text := plainText(l.text)
	for _, parse := range []func(string) *frame{parseScript, parseSafari, parseWasmtime, parseWAMR, parseWazero} {
		if f := parse(text); f != nil {
			f.lines, f.plain = []line{l}, text
			return f
		}
	}
	return nil
}

// number reads digits that a pattern has matched, or gives -1 for none.
func number(digits string, base int) int64 {
	n, err := strconv.ParseInt(digits, base, 64)
	if err != nil {
		return -1
	}
	return n
}

// renumbered returns f as it is once so many frames before it have gone.
func (f *frame) renumbered(folded int) *frame {
	if f.number < int64(folded) || folded == 0 {
		return f
	}
	c := *f
	old, format := fmt.Sprint(f.number), "%*d"
	if _, ok := f.form.(wamrForm); ok {
		format = "%0*d"
	}
	start := strings.LastIndex(f.prefix, old)
	c.prefix = f.prefix[:start] + fmt.Sprintf(format, len(old), f.number-int64(folded)) + f.prefix[start+len(old):]
	c.lines = slices.Clone(f.lines)
	c.lines[0].text = c.prefix + f.plain[len(f.prefix):]
	return &c
}

// withEnds gives texts the line ends of f.
func (f *frame) withEnds(texts []string) []line {
	end := cmp.Or(f.lines[0].end, "\n")
	lines := slice.Map(texts, func(text string) line { return line{text: text, end: end} })
	slice.Last(lines).end = slice.Last(f.lines).end
	return lines
}

// functionsCalled returns the output's functions with a name, which may be an index after a prefix.
func (p *modulePair) functionsCalled(name, indexPrefix string) []uint32 {
	digits, ok := strings.CutPrefix(name, indexPrefix)
	if index := number(digits, 10); p.byName[name] == nil && ok && 0 <= index && index < int64(len(p.out.Funcs)) {
		return []uint32{uint32(index)}
	}
	return p.byName[name]
}

// somewhereIn returns the position of a frame that is known only to be in one of some functions.
func (f *frame) somewhereIn(p *modulePair, funcs []uint32) (position, bool) {
	if len(funcs) == 0 || p.out.Funcs[funcs[0]].Imported() {
		return position{}, false
	}
	f.homonyms = funcs
	return position{funcs[0], unknown}, true
}

// sourcesOf returns what follows a frame of one line: where it is in the source, or where it may be.
func (p *modulePair) sourcesOf(r result) string {
	var sources []string
	for _, offset := range r.offsets {
		source := strings.Join(slice.Map(p.lines.Places(offset), debuginfo.Place.String), ", inlined at ")
		if source != "" && !slices.Contains(sources, source) {
			sources = append(sources, source)
		}
	}
	if sources == nil {
		return ""
	}
	if r.more {
		sources = append(sources, "further on")
	}
	return " [" + strings.Join(sources, " or ") + "]"
}

// moduleName returns the name that a module gives itself, or "".
func (m *module) moduleName() string {
	if m.names.Module == nil {
		return ""
	}
	return *m.names.Module
}
