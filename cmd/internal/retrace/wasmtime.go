package retrace

// Wasmtime's frames. The offset counts from the start of the file, which may be a
// component. A frame with DWARF has a name and a place for each inlined call.
//
//	0:  0x10d - <unknown>!<wasm function 6>
//	1:   0xb7 - quotient
//	                at /src/app.c:2:47
//	          - parse
//	                at /src/app.c:6:1

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

var (
	wasmtimeFrame   = regexp.MustCompile(`^((?:.*?\s)??(\d+): )( *0x([0-9a-f]+)) - (.+)$`)
	wasmtimeUnnamed = regexp.MustCompile(`<wasm function (\d+)>$`)
	wasmtimeDetail  = regexp.MustCompile(` {20}at | {14}- `)
)

const (
	wasmtimeNumberWidth = len("    0: ")
	wasmtimeInlined     = "              - "
	wasmtimePlace       = "                    at "
)

type wasmtimeForm struct{ offsetWidth int }

func parseWasmtime(text string) *frame {
	if !strings.Contains(text, " - ") {
		return nil
	}
	m := wasmtimeFrame.FindStringSubmatch(text)
	if m == nil {
		return nil
	}
	f := &frame{
		form: wasmtimeForm{len(m[3])}, prefix: m[1], name: m[5],
		number: number(m[2], 10), offset: number(m[4], 16), index: -1,
	}
	if unnamed := wasmtimeUnnamed.FindStringSubmatch(f.name); unnamed != nil {
		f.index = number(unnamed[1], 10)
	}
	return f
}

func (wasmtimeForm) continues(_ *frame, text string) bool { return wasmtimeDetail.MatchString(text) }

func (wasmtimeForm) position(f *frame, p *modulePair) (position, bool) {
	at, ok := p.positionAt(uint64(f.offset - int64(p.out.start)))
	if !ok || f.index >= 0 {
		return at, ok && f.index == int64(at.function)
	}
	// Names are demangled, so it is the instruction that tells another module's frame from ours.
	return at, p.mayStopAt(at)
}

func (w wasmtimeForm) render(innermost, f *frame, r result) []line {
	p, l := f.pair, f.lines[0]
	module, name := wasmtimeNames(f, r.function)
	text := fmt.Sprintf("%s%#*x - ", innermost.prefix, w.offsetWidth, p.in.start+r.offsets[0])
	places := p.lines.Places(r.offsets[0])
	if places == nil {
		return f.withEnds([]string{text + module + "!" + name})
	}
	indent := strings.Repeat(" ", max(0, len(f.prefix)-wasmtimeNumberWidth))
	var texts []string
	for i, place := range places {
		function := name
		if i < len(places)-1 || place.Function != "" && p.in.names.Funcs[r.function] == "" {
			function = l.escape(cmp.Or(place.Function, "<inlined function>"))
		}
		texts = append(texts, text+function, indent+wasmtimePlace+l.escape(place.String()))
		text = indent + wasmtimeInlined
	}
	return f.withEnds(texts)
}

// wasmtimeNames returns the names of a function of the input and of its module. It
// keeps the function's from the text where it can, since that is demangled.
func wasmtimeNames(f *frame, function uint32) (module, name string) {
	p, l := f.pair, f.lines[0]
	module, name = l.escape(cmp.Or(p.in.moduleName(), "<unknown>")), p.in.names.Funcs[function]
	switch {
	case name == "":
		return module, fmt.Sprintf("<wasm function %d>", function)
	case name != p.out.names.Funcs[f.at.function]:
		return module, l.escape(name)
	case len(f.lines) == 1:
		if module, name, found := strings.Cut(f.name, "!"); found {
			return module, name
		}
	}
	name = f.name
	for _, detail := range f.lines[1:] {
		if _, outer, found := strings.Cut(detail.text, wasmtimeInlined); found {
			name = outer
		}
	}
	return module, name
}
