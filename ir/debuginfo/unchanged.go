package debuginfo

// Writing a module whose code has not changed. Its bytes are spliced rather than
// encoded, because encoding would shorten padded integers and so move the code.

import (
	"context"
	"slices"
)

// Unchanged returns the input's very bytes, but for what the options strip or relink.
func (i *Info) Unchanged(ctx context.Context) (*Output, error) {
	out := &Output{Module: i.file}
	if i.symbols != nil {
		out.SymbolMap = encodeSymbolMap(i.symbols)
	}
	var parts [][]byte
	copied := uint32(0)
	for _, s := range i.old.Sections {
		if i.opts.strips(kindOf(s.Name)) {
			parts, copied = append(parts, i.file[copied:s.Start]), s.End
		}
	}
	if parts != nil {
		out.Module = slices.Concat(append(parts, i.file[copied:])...)
	}
	return out, ctx.Err()
}
