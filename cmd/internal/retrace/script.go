package retrace

// The frames of JavaScript engines: V8's, those in Chrome's console, Firefox's and
// Deno's, which all have the index 0. Wasmer's, in the last line, have the same shape.
// The offset counts from the start of the module.
//
//	at app.parse (wasm://wasm/app-cd73263e:wasm-function[12]:0x28)
//	at wasm://wasm/535a774e:wasm-function[12]:0x28
//	at $func12 (app.wasm:0x28)
//	$parse @ app.wasm:0x28
//	app.parse@https://example.com/app.wasm:wasm-function[12]:0x28
//	at <anonymous> (wasm://wasm/535a774e:wasm-function[0]:0x28)
//	at <unnamed> (<module>[12]:0x28)

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const (
	scriptMarker   = "wasm-function["
	v8URL          = "wasm://wasm/"
	denoNoName     = "<anonymous>"
	wasmerNoName   = "<unnamed>"
	wasmerNoModule = "<module>"
)

var (
	scriptLocation = regexp.MustCompile(`(?:\[(\d+)\]|\.wasm):0x([0-9a-f]+)`)
	v8Start        = regexp.MustCompile(`(?:^|\s)at (?:async )?`)
)

type scriptForm struct {
	isV8, isWasmer bool // the second implies the first
	// url is all between the name and the location's numbers, without V8's parenthesis.
	url string
}

func parseScript(text string) *frame {
	if !strings.Contains(text, ":0x") {
		return nil
	}
	m := scriptLocation.FindStringSubmatchIndex(text)
	if m == nil {
		return nil
	}
	f := &frame{index: -1, offset: number(text[m[4]:m[5]], 16), number: -1, suffix: text[m[1]:]}
	head := text[:m[4]-len(":0x")]
	if m[2] >= 0 {
		f.index, head = number(text[m[2]:m[3]], 10), text[:m[0]]
	}
	starts := v8Start.FindAllStringIndex(head, -1)
	isWasmer := f.index >= 0 && !strings.HasSuffix(head+"[", scriptMarker)
	if starts == nil && isWasmer {
		return nil
	} else if starts == nil {
		// Firefox's name has nothing to mark its start; position cuts it from the prefix.
		f.prefix, f.form = head, &scriptForm{}
		return f
	}
	start := starts[len(starts)-1][1]
	form := &scriptForm{isV8: true, isWasmer: isWasmer, url: head[start:]}
	f.prefix, f.form = head[:start], form
	if open := strings.LastIndex(form.url, " ("); open >= 0 && strings.HasPrefix(f.suffix, ")") {
		f.name, form.url, f.suffix = form.url[:open], form.url[open+len(" ("):], f.suffix[1:]
	}
	return f
}

func (*scriptForm) continues(*frame, string) bool { return false }

func (s *scriptForm) position(f *frame, p *modulePair) (position, bool) {
	at, ok := p.positionAt(uint64(f.offset))
	mayBeDeno := ok && f.index == 0 && s.isV8 && !s.isWasmer && p.mayStopAt(at)
	if !ok || f.index >= 0 && f.index != int64(at.function) && !mayBeDeno {
		return at, false
	}
	if s.isV8 {
		return at, true
	}
	name, separator := s.name(p.out, at.function), "@"
	if strings.Contains(f.prefix, " @ ") {
		name, separator = consoleName(p.out, at.function), " @ "
	}
	if start := strings.Index(f.prefix, name+separator); start >= 0 {
		f.prefix, f.name, s.url = f.prefix[:start], name, f.prefix[start+len(name):]
	}
	return at, true
}

// name returns what the engine calls a function.
func (s *scriptForm) name(m *module, function uint32) string {
	module, name := m.moduleName(), m.names.Funcs[function]
	if module == "" || s.isV8 && name == "" {
		return module + name
	}
	return module + "." + name
}

func consoleName(m *module, function uint32) string {
	if name := m.names.Funcs[function]; name != "" {
		return "$" + name
	}
	return "$func" + strconv.Itoa(int(function))
}

// inputName returns the name for a frame in a function of the input. It keeps the
// text's where it can, since that may be demangled.
func (s *scriptForm) inputName(f *frame, function uint32) string {
	p, l := f.pair, f.lines[0]
	before, after := p.in.names.Funcs[function], p.out.names.Funcs[f.at.function]
	switch {
	case f.name == consoleName(p.out, f.at.function):
		return l.escape(consoleName(p.in, function))
	case f.name == denoNoName || f.name == wasmerNoName:
		return l.escape(cmp.Or(before, f.name))
	case before == after && (f.name == after && after != "" || s.isWasmer):
		return f.name
	case s.isWasmer:
		return l.escape(cmp.Or(before, wasmerNoName))
	case s.name(p.in, function) != s.name(p.out, f.at.function) && (s.isV8 || s.url != ""):
		return l.escape(s.name(p.in, function))
	}
	return f.name
}

func (s *scriptForm) render(innermost, f *frame, r result) []line {
	p, l, location := f.pair, f.lines[0], s.url
	name := s.inputName(f, r.function)
	if location == wasmerNoModule {
		location = l.escape(cmp.Or(p.in.moduleName(), wasmerNoModule))
	}
	// V8's own URL for a module has its name, if it has one, and a hash.
	if hash, found := strings.CutPrefix(location, v8URL); found && p.out.moduleName() == "" && p.in.moduleName() != "" {
		location = v8URL + l.escape(p.in.moduleName()) + "-" + hash
	}
	if !s.isV8 && s.url == "" {
		innermost = f // its name is still in its prefix
	}
	if f.index >= 0 {
		location += fmt.Sprintf("[%d]", r.function)
	}
	location += fmt.Sprintf(":%#x", r.offsets[0])
	if s.isV8 && name != "" {
		location = " (" + location + ")"
	}
	location += l.escape(p.sourcesOf(r))
	return []line{{text: innermost.prefix + name + location + f.suffix, end: l.end}}
}
