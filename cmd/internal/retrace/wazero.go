package retrace

// wazero's frames. One has an offset, from the start of the code section, only if
// the module has DWARF for it, which a helper never has. The instruction is then
// found by what it must be: a call to the frame before, or the cause of the trap.
//
//	app.$12(i32,i32) i32
//	app.parse(i32) i32
//		0xb7: /src/app.c:2:47 (inlined)
//		      /src/app.c:6:1

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/slice"
)

var (
	wazeroFrame  = regexp.MustCompile(`^(.*\t| *)([^\t ][^\t]*?|)(\([a-z0-9,]*\)(?: [a-z0-9]+| \([a-z0-9,]+\))?)$`)
	wazeroOffset = regexp.MustCompile(`(?:^|\s)0x([0-9a-f]+): `)
)

type wazeroForm struct{ signature string }

func parseWazero(text string) *frame {
	if !strings.Contains(text, "(") {
		return nil
	}
	m := wazeroFrame.FindStringSubmatch(text)
	if m == nil || !strings.Contains(m[2], ".") {
		return nil
	}
	return &frame{form: wazeroForm{m[3]}, prefix: m[1], name: m[2], index: -1, offset: -1, number: -1}
}

// continues takes the offset from a line that has it.
func (wazeroForm) continues(f *frame, text string) bool {
	if len(f.lines) > 1 {
		return strings.HasSuffix(slice.Last(f.lines).text, " (inlined)")
	}
	m := wazeroOffset.FindStringSubmatch(text)
	if m != nil {
		f.offset = number(m[1], 16)
	}
	return m != nil
}

func wazeroName(m *module, function uint32) string {
	if name := m.names.Funcs[function]; name != "" {
		return m.moduleName() + "." + name
	}
	return m.moduleName() + ".$" + strconv.Itoa(int(function))
}

func (wazeroForm) position(f *frame, p *modulePair) (position, bool) {
	if f.offset >= 0 {
		at, ok := p.positionAt(uint64(f.offset) + uint64(debuginfo.CodeStart(p.out.Module)))
		if ok && wazeroName(p.out, at.function) == f.name {
			return at, true
		}
	}
	name, ok := strings.CutPrefix(f.name, p.out.moduleName()+".")
	at, found := f.somewhereIn(p, p.functionsCalled(name, "$"))
	return at, ok && found && wazeroName(p.out, at.function) == f.name
}

func (w wazeroForm) render(innermost, f *frame, r result) []line {
	p, l, name := f.pair, f.lines[0], f.name
	if before := wazeroName(p.in, r.function); before != name {
		name = l.escape(before)
	}
	texts := []string{innermost.prefix + name + w.signature}
	indent := f.prefix[len(strings.TrimRight(f.prefix, " \t")):] + "\t"
	for i, offset := range r.offsets {
		head := fmt.Sprintf("%#x: ", offset-debuginfo.CodeStart(p.in.Module))
		if i > 0 {
			head = "or " + head
		}
		places := p.lines.Places(offset)
		for j, place := range places {
			text := indent + head + l.escape(place.String())
			if j < len(places)-1 {
				text += " (inlined)"
			}
			texts, head = append(texts, text), strings.Repeat(" ", len(head))
		}
	}
	if r.more && len(texts) > 1 {
		texts = append(texts, indent+"or further on")
	}
	return f.withEnds(texts)
}
