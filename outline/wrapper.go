package outline

// Modules that are not to be outlined.

import (
	"context"
	"slices"

	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/outline/internal/cost"
)

// IsWrapper reports whether a module is a .NET assembly. Its loader reads the
// file by offset, so [Run] returns its very bytes, whatever the options.
//
// https://github.com/dotnet/runtime/blob/main/docs/design/mono/webcil.md
func IsWrapper(module []byte) bool {
	m, err := binary.Skim(module)
	return err == nil && slices.ContainsFunc(m.Exports, func(e ir.Export) bool { return e.Name == "webcilVersion" })
}

// Measure returns the result of changing no code. Of the options it heeds only
// Debug, Objective, Fit and Previous.
func Measure(ctx context.Context, module []byte, opts Options) (*Result, error) {
	file, err := open(ctx, module, Options{Debug: opts.Debug, Objective: opts.Objective, Previous: opts.Previous})
	if err != nil {
		return nil, err
	}
	same, err := file.asItIs(ctx)
	if err == nil {
		err = same.finish(ctx)
	}
	if err != nil {
		return nil, err
	}
	if size := same.Size(cost.Metric(opts.Objective)); opts.Fit > 0 && size > opts.Fit {
		return nil, &FitError{Wanted: opts.Fit, Smallest: size}
	}
	return &same.Result, nil
}
