// Package verify runs two modules side by side in the interpreter and compares
// what they do. Agreement is evidence, and no proof.
//
// Both modules are instantiated with the same stubs for imports, and started.
// Then come trials. A trial makes a few calls with seeded arguments and seeded
// answers from the imports, compares after each call, and rolls both instances
// back. Trials call every export and, where the second module is an outlined
// form of the first, every function that changed. They go on longest with the
// functions that still reach new blocks, or have helpers which have not run yet.
//
// A call that runs out of fuel, stack or memory on either side ends its trial.
// Only the import calls that both sides made up to then are compared.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"wasm-outline/internal/component"
)

// Options say how to compare. The zero value is the command's default.
type Options struct {
	// Seed picks the arguments and the answers. The same seed gives the same report.
	Seed uint64
	// Funcs gives the index in b of each function of a; for components it runs
	// through the core modules in order. Without it, functions are paired by
	// where they are exported, stored and called.
	Funcs []uint32
	// Effort multiplies the work. Zero means 1.
	Effort int
	// Names are what messages call the two modules: "A" and "B" by default.
	Names [2]string
	// Progress, if set, is told the share of the work that is done, from 0 to 1.
	Progress func(done float64)
}

// MaxEffort is the greatest Options.Effort.
const MaxEffort = 1_000_000

// ErrFuncs is in the error for an Options.Funcs that is not of these modules.
var ErrFuncs = errors.New("the function map does not fit these modules")

// Compare runs two modules, or the core modules of two components pair by pair.
// A difference is in the Report; the error is for input that cannot be run.
func Compare(ctx context.Context, a, b []byte, opts Options) (*Report, error) {
	opts.Names = [2]string{cmp.Or(opts.Names[0], "A"), cmp.Or(opts.Names[1], "B")}
	opts.Effort = min(max(opts.Effort, 1), MaxEffort)
	var parts [2][]component.Module
	for i, file := range [2][]byte{a, b} {
		parts[i] = []component.Module{{Bytes: file}}
		if component.Is(file) {
			var err error
			if parts[i], err = component.Modules(file); err != nil {
				return nil, fmt.Errorf("%s: %w", opts.Names[i], err)
			}
		}
	}
	if component.Is(a) != component.Is(b) {
		return nil, fmt.Errorf("of %s and %s, one is a component and the other is not", opts.Names[0], opts.Names[1])
	}
	report := new(Report)
	if na, nb := len(parts[0]), len(parts[1]); na != nb {
		report.Difference = differ(na, nb, "the number of core modules")
		report.Difference.Names = opts.Names
		return report, nil
	}
	rest := opts.Funcs
	for i := 0; i < len(parts[0]) && report.Difference == nil; i++ {
		modules, err := readPair(ctx, [2]component.Module{parts[0][i], parts[1][i]}, opts.Names)
		if err != nil {
			return nil, err
		}
		part := opts
		if n := len(modules[0].Funcs); opts.Funcs != nil {
			if n > len(rest) || i == len(parts[0])-1 && n < len(rest) {
				return nil, fmt.Errorf("%w: it has another number of functions than %s", ErrFuncs, opts.Names[0])
			}
			part.Funcs = rest[:n]
			rest = rest[n:]
		}
		part.Progress = func(done float64) {
			if opts.Progress != nil {
				opts.Progress((float64(i) + min(done, 1)) / float64(len(parts[0])))
			}
		}
		if err := comparePair(ctx, modules, part, report); err != nil {
			return nil, err
		}
		if report.Difference != nil && component.Is(a) {
			report.Difference.Module = parts[0][i].String()
		}
	}
	return report, nil
}

func readPair(ctx context.Context, parts [2]component.Module, names [2]string) (modules [2]*module, err error) {
	for i, part := range parts {
		if modules[i], err = read(ctx, part.Bytes, names[i]); err != nil {
			if part.Path != nil {
				err = fmt.Errorf("%s: %w", part, err)
			}
			return modules, fmt.Errorf("%s: %w", names[i], err)
		}
	}
	return modules, nil
}

// comparePair adds the comparison of two core modules to a report.
func comparePair(ctx context.Context, modules [2]*module, opts Options, report *Report) error {
	// From here on the first module is the original, whichever way they were given.
	if a, b := modules[0], modules[1]; opts.Funcs == nil && !b.extends(a) && a.extends(b) {
		modules = [2]*module{b, a}
	}
	pairs, err := pair(modules[0], modules[1], opts.Funcs)
	if err != nil {
		return err
	}
	r := &run{ctx: ctx, opts: opts, report: report, pairs: pairs}
	err = r.all()
	if d, ok := errors.AsType[*Difference](err); ok {
		d.Names = [2]string{modules[0].name, modules[1].name}
		report.Difference, err = d, nil
	}
	return err
}
