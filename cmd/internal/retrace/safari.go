package retrace

// The frames of JavaScriptCore, the engine of Safari. None has an offset. Older
// releases give either the index or the name, as the last two lines show.
//
//	parse@app:wasm-function[12]
//	(null)@https://example.com/app.wasm:wasm-function[12]
//	12@<?>:wasm-function[12]
//	<?>.wasm-function[12]@[wasm code]
//	app.wasm-function[parse]@[wasm code]

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const (
	safariNoModule = "<?>"
	safariOldEnd   = "@[wasm code]"
)

var safariFrame = regexp.MustCompile(`^(.*)wasm-function\[(?:(.+)\](@\[wasm code\].*)|(\d+)\]($|[^:].*))$`)

// safariForm holds what stands between the name and the index.
type safariForm struct{ url string }

func parseSafari(text string) *frame {
	if !strings.Contains(text, scriptMarker) {
		return nil
	}
	m := safariFrame.FindStringSubmatch(text)
	if m == nil {
		return nil
	}
	name := m[2] + m[4]
	return &frame{
		form: &safariForm{}, prefix: m[1], suffix: m[3] + m[5], name: name,
		index: number(name, 10), offset: -1, number: -1,
	}
}

func (*safariForm) continues(*frame, string) bool { return false }

func (s *safariForm) position(f *frame, p *modulePair) (position, bool) {
	module := cmp.Or(p.out.moduleName(), safariNoModule)
	if strings.HasPrefix(f.suffix, safariOldEnd) {
		at, ok := f.somewhereIn(p, p.functionsCalled(f.name, ""))
		return at, ok && strings.HasSuffix(f.prefix, module+".")
	}
	if f.index < 0 || f.index >= int64(len(p.out.Funcs)) {
		return position{}, false
	}
	// Nothing marks where the name starts, and only the name tells another module's frame from ours.
	name := p.out.names.Funcs[uint32(f.index)]
	for _, name := range []string{cmp.Or(name, "(null)"), cmp.Or(name, f.name)} {
		if start := strings.Index(f.prefix, name+"@"); start >= 0 {
			f.prefix, f.name, s.url = f.prefix[:start], name, f.prefix[start+len(name):]
			return f.somewhereIn(p, []uint32{uint32(f.index)})
		}
	}
	return position{}, false
}

func (s *safariForm) render(innermost, f *frame, r result) []line {
	p, l := f.pair, f.lines[0]
	index, name := strconv.Itoa(int(r.function)), l.escape(p.in.names.Funcs[r.function])
	module := l.escape(cmp.Or(p.in.moduleName(), safariNoModule))
	sources := l.escape(p.sourcesOf(r))
	if rest, isOld := strings.CutPrefix(f.suffix, safariOldEnd); isOld {
		prefix := strings.TrimSuffix(innermost.prefix, cmp.Or(p.out.moduleName(), safariNoModule)+".")
		text := fmt.Sprintf("%s%s.%s%s]%s", prefix, module, scriptMarker, cmp.Or(name, index), safariOldEnd)
		return []line{{text: text + sources + rest, end: l.end}}
	}
	if name == "" && len(p.in.names.Funcs) > 0 {
		name = "(null)"
	}
	url := strings.Replace(s.url, safariNoModule, module, 1)
	text := fmt.Sprintf("%s%s%s%s%s]", innermost.prefix, cmp.Or(name, index), url, scriptMarker, index)
	return []line{{text: text + sources + f.suffix, end: l.end}}
}
