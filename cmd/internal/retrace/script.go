package retrace

// The frames of JavaScript engines: V8's, those in Chrome's console, and Firefox's.
// The offset counts from the start of the module.
//
//	at app.parse (wasm://wasm/app-cd73263e:wasm-function[12]:0x28)
//	at wasm://wasm/535a774e:wasm-function[12]:0x28
//	at $func12 (app.wasm:0x28)
//	$parse @ app.wasm:0x28
//	app.parse@https://example.com/app.wasm:wasm-function[12]:0x28

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const (
	scriptMarker = "wasm-function["
	v8URL        = "wasm://wasm/"
)

var (
	scriptLocation = regexp.MustCompile(`(?:wasm-function\[(\d+)\]|\.wasm):0x([0-9a-f]+)`)
	v8Start        = regexp.MustCompile(`(?:^|\s)at (?:async )?`)
)

type scriptForm struct {
	isV8 bool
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
	if starts == nil {
		// Firefox's name has nothing to mark its start; position cuts it from the prefix.
		f.prefix, f.form = head, &scriptForm{}
		return f
	}
	start := starts[len(starts)-1][1]
	form := &scriptForm{isV8: true, url: head[start:]}
	f.prefix, f.form = head[:start], form
	if open := strings.LastIndex(form.url, " ("); open >= 0 && strings.HasPrefix(f.suffix, ")") {
		f.name, form.url, f.suffix = form.url[:open], form.url[open+len(" ("):], f.suffix[1:]
	}
	return f
}

func (*scriptForm) continues(*frame, string) bool { return false }

func (s *scriptForm) position(f *frame, p *modulePair) (position, bool) {
	at, ok := p.positionAt(uint64(f.offset))
	if !ok || f.index >= 0 && f.index != int64(at.function) {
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

func (s *scriptForm) render(innermost, f *frame, r result) []line {
	p, l, name := f.pair, f.lines[0], f.name
	before, after := s.name(p.in, r.function), s.name(p.out, f.at.function)
	switch {
	case name == consoleName(p.out, f.at.function):
		name = l.escape(consoleName(p.in, r.function))
	case before != after && (s.isV8 || s.url != ""):
		name = l.escape(before)
	}
	location := s.url
	// V8's own URL for a module has its name, if it has one, and a hash.
	if hash, found := strings.CutPrefix(location, v8URL); found && p.out.moduleName() == "" && p.in.moduleName() != "" {
		location = v8URL + l.escape(p.in.moduleName()) + "-" + hash
	}
	if !s.isV8 && s.url == "" {
		innermost = f // its name is still in its prefix
	}
	if f.index >= 0 {
		location += fmt.Sprintf("%s%d]", scriptMarker, r.function)
	}
	location += fmt.Sprintf(":%#x", r.offsets[0])
	if s.isV8 && name != "" {
		location = " (" + location + ")"
	}
	var places []string
	for _, place := range p.lines.Places(r.offsets[0]) {
		places = append(places, l.escape(place.String()))
	}
	if places != nil {
		location += " [" + strings.Join(places, ", inlined at ") + "]"
	}
	return []line{{text: innermost.prefix + name + location + f.suffix, end: l.end}}
}
