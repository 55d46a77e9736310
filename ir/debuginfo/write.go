package debuginfo

// Writing a module whose code has changed.

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// A writer holds the state of one call of Write.
type writer struct {
	*Info
	out    *ir.Module
	m      Map
	result Output
}

func (w *writer) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(w.result.Notes, note) {
		w.result.Notes = append(w.result.Notes, note)
	}
}

// Write encodes out with custom sections that are true of it, in place of those
// that it has. It changes neither out nor i.
func (i *Info) Write(ctx context.Context, out *ir.Module, m Map) (*Output, error) {
	w := &writer{Info: i, out: out, m: m}
	module := *out
	module.Customs = nil
	var seen [numKinds]bool
	for _, c := range i.main.customs {
		k := kindOf(c.Name)
		if i.opts.strips(k) {
			continue
		}
		var err error
		switch k {
		case kindDylink:
		case kindOther:
			if m.Renumbered {
				w.note("kept the section %q as it was: any function indices in it were not rewritten", c.Name)
			}
		case kindNames:
			c.Data, err = w.names(i.main)
		case kindHints:
			c.Data = w.hints()
		case kindBuildID:
			c.Data = w.buildID(c.Data)
		default:
			w.note("dropped the section %q, which refers to the old code", c.Name)
			continue
		}
		if err != nil {
			return nil, err
		}
		if k == kindOther || !seen[k] && len(c.Data) > 0 {
			module.Customs = append(module.Customs, c)
		}
		seen[k] = true
	}
	w.result.Module = binary.Encode(&module)
	if i.symbols != nil {
		w.result.SymbolMap = encodeSymbolMap(w.funcNames(i.symbols))
	}
	return &w.result, ctx.Err()
}

// buildID returns a build_id section with an id as long as the old one. It
// hashes the old id and the standard sections, so a stripped output has the id
// of its unstripped twin, which is how debuggers pair them.
func (w *writer) buildID(old []byte) []byte {
	r := binary.NewReader(old, 0)
	id := r.Bytes(r.U32())
	prefixed := r.Err() == nil && r.Len() == 0
	if !prefixed {
		id = old // early tools wrote no length
	}
	bare := *w.out
	bare.Customs = nil
	hash := sha256.New()
	hash.Write(id)
	hash.Write(binary.Encode(&bare))
	var sum []byte
	for len(sum) < len(id) {
		sum = hash.Sum(sum)
		hash.Write(sum[len(sum)-sha256.Size:])
	}
	if prefixed {
		return binary.AppendBytes(nil, sum[:len(id)])
	}
	return sum[:len(id)]
}
