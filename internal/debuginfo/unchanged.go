package debuginfo

// Writing a module whose code has not changed. Its bytes are spliced rather than
// encoded, because encoding would shorten padded integers and so move the code.

import (
	"context"
	"slices"

	"wasm-outline/ir"
)

// Unchanged returns the input's very bytes, but for what the options strip or
// relink. The side files are the input's too.
func (i *Info) Unchanged(ctx context.Context) (*Output, error) {
	out := &Output{SourceMap: i.opts.SourceMap, ExternalDWARF: i.opts.ExternalDWARF, SymbolMap: i.opts.SymbolMap}
	// A link that changes is cut out and appended.
	var relinked [numKinds]bool
	var tail []byte
	if i.external != nil && i.externalURL() != link(i.old, externalDWARFSection) {
		relinked[kindExternalDWARF], tail = true, appendLink(tail, externalDWARFSection, i.externalURL())
	}
	if i.sourceMap != nil && i.sourceMapURL() != link(i.old, sourceMapSection) {
		relinked[kindSourceMap] = true
		if i.sourceMapURL() != "" {
			tail = appendLink(tail, sourceMapSection, i.sourceMapURL())
		}
	}
	cut := func(s ir.Section) bool { return i.opts.strips(kindOf(s.Name)) || relinked[kindOf(s.Name)] }
	var moved uint32
	out.Module, moved = i.splice(cut, tail)
	if moved == 0 || i.sourceMap == nil {
		return out, ctx.Err()
	}
	if i.sourceMap.inline {
		relinked[kindSourceMap] = true
		out.Module, moved = i.splice(cut, tail)
	}
	start := CodeStart(i.old)
	out.attach(i.sourceMap, i.sourceMap.Encode(i.sourceMap.Shift(start, start-moved), nil))
	return out, ctx.Err()
}

// splice returns the input without some sections and with a tail, and the number
// of bytes that it cut before the code.
func (i *Info) splice(cut func(ir.Section) bool, tail []byte) (module []byte, moved uint32) {
	if tail == nil && !slices.ContainsFunc(i.old.Sections, cut) {
		return i.file, 0
	}
	module = slices.Clone(i.file[:headerSize])
	code := CodeStart(i.old)
	for _, s := range i.old.Sections {
		switch section := i.file[s.Start:s.End]; {
		case cut(s) && s.Start < code:
			moved += s.End - s.Start
		case cut(s):
		case kindOf(s.Name) == kindGoBuildID:
			// The file is no longer what the linker would write. Its code is, so build_id stays.
			module = append(module, i.file[s.Start:s.Payload]...)
			module = append(module, newGoBuildID(i.file[s.Payload:s.End], i.file)...)
		default:
			module = append(module, section...)
		}
	}
	return append(module, tail...), moved
}
