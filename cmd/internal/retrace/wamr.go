package retrace

// WAMR's frames. A function goes by its name, by that of its export, or by its index.
// The offset counts from the start of the module. Compiled code gives that of the
// instruction, and the classic interpreter that of the next. The fast interpreter's
// says nothing, since it counts in code of its own.
//
//	#00: 0x010f - $f6
//	#01: 0x0082 - parse
//	#02 _start

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

const wamrError = "Exception: "

var wamrFrame = regexp.MustCompile(`^((?:.*?\s)??#(\d\d+):? )(?:0x([0-9a-f]{4,}) - )?(.+)$`)

// wamrForm holds 1 if offsets are those of the next instruction, and else 0.
type wamrForm struct{ ahead int }

func parseWAMR(text string) *frame {
	if !strings.Contains(text, "#") {
		return nil
	}
	m := wamrFrame.FindStringSubmatch(text)
	if m == nil {
		return nil
	}
	return &frame{
		form: wamrForm{}, prefix: m[1], name: m[4],
		number: number(m[2], 10), offset: number(m[3], 16), index: -1,
	}
}

// settleWAMR gives WAMR's frames the reading of their offsets that fits most of them.
func (t *tracer) settleWAMR() {
	var fits [2]int
	var forms []*form
	for _, f := range t.frames {
		if _, ok := f.form.(wamrForm); !ok {
			continue
		}
		forms = append(forms, &f.form)
		for _, p := range t.pairs {
			for ahead := range fits {
				if _, ok := (wamrForm{ahead}).byOffset(f, p); ok {
					fits[ahead]++
				}
			}
		}
	}
	if fits[1] >= fits[0] {
		for _, form := range forms {
			*form = wamrForm{ahead: 1}
		}
	}
}

// continues takes in the blank line after a trace, and the cause that may follow it.
func (wamrForm) continues(f *frame, text string) bool {
	return len(f.lines) == 1 && text == "" || len(f.lines) == 2 && strings.HasPrefix(text, wamrError)
}

func wamrName(m *module, function uint32) string {
	return cmp.Or(m.names.Funcs[function], m.exportNames[function], fmt.Sprint("$f", function))
}

func (w wamrForm) byOffset(f *frame, p *modulePair) (position, bool) {
	at, ok := p.positionAt(uint64(f.offset))
	if at.instr -= w.ahead; !ok || at.instr < 0 || !p.mayStopAt(at) {
		return at, false
	}
	// WAMR cuts a long name short, and can be built not to read names at all.
	isNamed := strings.HasPrefix(wamrName(p.out, at.function), strings.TrimSuffix(f.name, "..."))
	return at, isNamed || f.name == cmp.Or(p.out.exportNames[at.function], fmt.Sprint("$f", at.function))
}

func (w wamrForm) position(f *frame, p *modulePair) (position, bool) {
	if at, ok := w.byOffset(f, p); ok {
		return at, true
	}
	funcs := p.functionsCalled(f.name, "$f")
	for function, name := range p.out.exportNames {
		if name == f.name && len(funcs) == 0 {
			funcs = []uint32{function}
		}
	}
	return f.somewhereIn(p, funcs)
}

func (w wamrForm) render(innermost, f *frame, r result) []line {
	p, l, text := f.pair, f.lines[0], innermost.prefix
	if f.offset >= 0 {
		offset := uint32(0) // as WAMR has it where it does not know
		if len(r.offsets) == 1 {
			body := p.in.body(r.function)
			offset = body.Instrs[min(body.InstrAt(r.offsets[0])+w.ahead, len(body.Instrs)-1)].Pos
		}
		text += fmt.Sprintf("0x%04x - ", offset)
	}
	text += l.escape(wamrName(p.in, r.function) + p.sourcesOf(r))
	return append([]line{{text: text, end: l.end}}, f.lines[1:]...)
}
