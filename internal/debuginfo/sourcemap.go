package debuginfo

// The source map, beside the module or inside its sourceMappingURL.

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"strings"

	"wasm-outline/internal/debuginfo/internal/sourcemap"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

const notFound = "which was not found and so was not rewritten"

type sourceMap struct {
	*sourcemap.Map
	inline bool // in a data: URL
	stale  bool
}

func (i *Info) openSourceMap() (_ *sourceMap, err error) {
	s, data := new(sourceMap), i.opts.SourceMap
	if data == nil && !i.opts.StripDebug {
		data, s.inline = inlineSourceMap(i.old), true
	}
	if data == nil {
		return nil, nil
	}
	s.Map, err = sourcemap.Parse(data)
	if err != nil {
		return nil, err
	}
	s.stale = !atInstructions(i.file, i.old, s.Segments)
	return s, nil
}

// MayBeSourceMap tells a source map from a module and from a symbol map, by how it begins.
func MayBeSourceMap(data []byte) bool {
	head := strings.TrimSpace(string(ir.Text(data[:min(len(data), 1024)])))
	return strings.HasPrefix(head, "{") || strings.HasPrefix(head, sourcemap.Guard)
}

// inlineSourceMap returns the map that m carries in a data: URL, or nil.
func inlineSourceMap(m *ir.Module) []byte {
	header, payload, _ := strings.Cut(link(m, sourceMapSection), ",")
	text, err := url.PathUnescape(payload)
	if !strings.HasPrefix(header, "data:") || err != nil {
		return nil
	}
	if !strings.HasSuffix(header, ";base64") {
		return []byte(text)
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
	if err != nil {
		return nil
	}
	return data
}

func (i *Info) sourceMapURL() string {
	if url, _ := Links(i.old); !i.sourceMap.inline {
		return cmp.Or(i.opts.SourceMapURL, url)
	}
	return link(i.old, sourceMapSection)
}

// encodeWithSourceMap encodes the module, and writes its source map.
func (w *writer) encodeWithSourceMap(module *ir.Module) error {
	s := w.sourceMap
	if s == nil || s.stale {
		if s != nil {
			w.note("dropped the source map: %v", ErrStale)
		} else if module.Custom(sourceMapSection) != nil {
			w.note("dropped the link to the source map %.200q, %s", link(module, sourceMapSection), notFound)
		}
		relink(module, sourceMapSection, "")
		w.result.Module = binary.Encode(module)
		return nil
	}
	code, err := w.code()
	if err != nil {
		return err
	}
	if s.inline {
		relink(module, sourceMapSection, "") // it goes last, where its length moves no code
	} else {
		relink(module, sourceMapSection, w.sourceMapURL())
	}
	w.result.Module = binary.Encode(module)
	written, err := binary.Skim(w.result.Module)
	if err != nil {
		return err
	}
	w.result.attach(s, s.Encode(s.Move(code, CodeStart(written)), w.renewDebugID))
	return nil
}

// attach adds a source map to the output: beside it, or at its end.
func (o *Output) attach(s *sourceMap, text []byte) {
	if !s.inline {
		o.SourceMap = text
		return
	}
	url := "data:application/json;base64," + base64.StdEncoding.EncodeToString(text)
	o.Module = appendLink(o.Module, sourceMapSection, url)
}

// appendLink appends a whole custom section that holds a URL.
func appendLink(b []byte, section, url string) []byte {
	contents := binary.AppendBytes(binary.AppendBytes(nil, section), url)
	return binary.AppendBytes(append(b, byte(ir.CustomSection)), contents)
}
