package outline

// The release that was shipped last.

import (
	"context"
	"fmt"

	"wasm-outline/internal/component"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/validate"
)

// readPrevious gives each core module the one that stood in its place. Where there is
// no such, the options no longer have a previous release, and a note says why.
func (f *inputFile) readPrevious(ctx context.Context) {
	if f.opts.Previous == nil {
		return
	}
	modules, err := decodeModules(ctx, f.opts.Previous)
	if err == nil && len(modules) != len(f.modules) {
		err = fmt.Errorf("it has %d core modules, and the input %d", len(modules), len(f.modules))
	}
	if err != nil {
		f.opts.Previous, f.notes = nil, append(f.notes, "the previous release was not used: "+err.Error())
		return
	}
	for i, in := range f.modules {
		in.Previous = modules[i]
	}
}

func decodeModules(ctx context.Context, file []byte) (modules []*ir.Module, err error) {
	parts, err := component.Modules(file)
	if err != nil {
		return nil, err
	}
	for _, part := range parts {
		m, err := binary.Decode(ctx, part.Bytes)
		if err == nil {
			err = validate.Module(ctx, m)
		}
		if err != nil {
			return nil, err
		}
		modules = append(modules, m)
	}
	return modules, nil
}
