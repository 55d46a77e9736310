package debuginfo

// Writing a module whose code has changed.

import (
	"context"
	le "encoding/binary"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/go-set/v3"

	"wasm-outline/internal/debuginfo/internal/codemap"
	"wasm-outline/internal/debuginfo/internal/frame"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// A writer holds the state of one call of Write.
type writer struct {
	*Info
	ctx     context.Context
	code    func() (*codemap.Map, error) // made on first use
	frames  func() *frame.Rewrite        // likewise
	newCode func() []byte                // its hash; likewise
	out     *ir.Module
	m       Map
	result  Output
	noted   *set.Set[string]
}

func (w *writer) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); w.noted.Insert(note) {
		w.result.Notes = append(w.result.Notes, note)
	}
}

// Write encodes out with custom sections that are true of it, in place of those
// that it has. It changes neither out nor i.
func (i *Info) Write(ctx context.Context, out *ir.Module, m Map) (*Output, error) {
	w := &writer{Info: i, ctx: ctx, out: out, m: m, noted: set.New[string](0)}
	w.code = sync.OnceValues(func() (*codemap.Map, error) { return codemap.New(ctx, i.old, out, m.function) })
	w.frames = sync.OnceValue(func() *frame.Rewrite {
		return frame.NewRewrite(i.file, i.old, out, m.function, m.Accesses)
	})
	w.newCode = sync.OnceValue(func() []byte { return codeHash(out) })
	module := *out
	var err error
	module.Customs, err = w.customs(i.main)
	if err != nil {
		return nil, err
	}
	if err = w.externalDWARF(&module); err != nil {
		return nil, err
	}
	if err = w.encodeWithSourceMap(&module); err != nil {
		return nil, err
	}
	if i.symbols != nil {
		w.result.SymbolMap = EncodeSymbolMap(w.funcNames(i.symbols))
	}
	return &w.result, nil
}

// customs returns a file's new custom sections. Its links are still the old ones.
func (w *writer) customs(h *holder) ([]ir.Custom, error) {
	dwarf, err := w.dwarf(h)
	if err != nil {
		return nil, err
	}
	var customs []ir.Custom
	var seen [numKinds]bool
	for _, c := range h.customs {
		k := kindOf(c.Name)
		again := seen[k]
		seen[k] = true
		switch {
		case w.opts.strips(k), again && k == kindNames: // the first gets all the names
			continue
		case again && k.occursOnce():
			w.note("dropped a second section %q: readers take the first", c.Name)
			continue
		}
		switch k {
		case kindUnknown:
			if w.m.Renumbered {
				w.note("kept the section %q as it was: any function indices in it were not rewritten", c.Name)
			}
		case kindNames:
			c.Data, err = w.names(h)
			if err != nil {
				return nil, err
			}
		case kindDWARF:
			c.Data = dwarf[c.Name]
		case kindHints:
			c.Data = w.hints()
		case kindBuildID:
			c.Data = newBuildID(c.Data, w.newCode())
		case kindGoBuildID:
			c.Data = newGoBuildID(c.Data, w.newCode())
		case kindFuncList:
			c.Data = w.funcList(c.Data)
		case kindOffsets:
			w.note("dropped the section %q, which refers to the old code", c.Name)
			continue
		}
		if k == kindUnknown || k == kindPlain || len(c.Data) > 0 {
			customs = append(customs, c)
		}
		delete(dwarf, c.Name)
	}
	// A unit whose functions moved apart may have needed the first range list.
	for _, name := range slices.Sorted(maps.Keys(dwarf)) {
		customs = append(customs, ir.Custom{Name: name, Data: dwarf[name], After: ir.DataSection})
	}
	return customs, nil
}

// funcList rewrites a section that is a row of function indices, of four bytes each.
func (w *writer) funcList(old []byte) []byte {
	list := slices.Clone(old)
	for rest := list; len(rest) >= 4; rest = rest[4:] {
		if index := le.LittleEndian.Uint32(rest); uint64(index) < uint64(len(w.old.Funcs)) {
			le.LittleEndian.PutUint32(rest, w.m.function(index))
		}
	}
	return list
}

// relink gives a link section a URL, or drops the section if that is empty.
func relink(m *ir.Module, section, url string) {
	contents := binary.AppendBytes(nil, url)
	switch c := m.Custom(section); {
	case url == "":
		m.Customs = slices.DeleteFunc(m.Customs, func(c ir.Custom) bool { return c.Name == section })
	case c == nil:
		m.Customs = append(m.Customs, ir.Custom{Name: section, Data: contents, After: ir.DataSection})
	default:
		c.Data = contents
	}
}
