package outline

// A whole file to outline: one core module, or a component with several.

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"wasm-outline/internal/component"
	"wasm-outline/internal/compress"
	"wasm-outline/internal/debuginfo"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/search"
	"wasm-outline/outline/internal/unit"
	"wasm-outline/outline/profile"
)

type inputFile struct {
	bytes   []byte
	opts    Options
	modules []*unit.Input
	// unchanged has, by module, the draft that changes no code, once it was asked for.
	unchanged []*moduleDraft
	sizes     *compress.Sizes
	shipped   func() *compress.Sizes // without DWARF
}

func open(ctx context.Context, data []byte, opts Options) (*inputFile, error) {
	if err := opts.validate(); err != nil {
		return nil, err
	}
	opts.progress("read", 0)
	f := &inputFile{bytes: data, opts: opts, sizes: compress.NewSizes(data)}
	f.shipped = sync.OnceValue(func() *compress.Sizes { return f.sizes.Of(debuginfo.WithoutDWARF(data)) })
	debug := debuginfo.Options(opts.Debug)
	if component.Is(data) {
		// Files beside a component cannot be told to belong to one of its modules.
		debug = debuginfo.Options{StripDebug: debug.StripDebug, StripDWARF: debug.StripDWARF}
	}
	_, err := f.eachModule(func(_ int, module []byte) ([]byte, error) {
		input, err := unit.Open(ctx, module, debug, opts.Symbols)
		f.modules = append(f.modules, input)
		return module, err
	})
	if err != nil {
		return nil, err
	}
	f.unchanged = make([]*moduleDraft, len(f.modules))
	if err := f.findKept(); err != nil {
		return nil, err
	}
	return f, f.applyProfiles(ctx)
}

// eachModule returns the file with each core module replaced.
func (f *inputFile) eachModule(replace func(i int, module []byte) ([]byte, error)) ([]byte, error) {
	if !component.Is(f.bytes) {
		return replace(0, f.bytes)
	}
	i := -1
	return component.Rewrite(f.bytes, func(m component.Module) ([]byte, error) {
		i++
		return replace(i, m.Bytes)
	})
}

func (f *inputFile) findKept() error {
	for _, pattern := range f.opts.Keep {
		matches, err := f.matching(pattern)
		if err != nil {
			return err
		}
		for i, input := range f.modules {
			input.Keep.InsertSlice(matches[i])
		}
	}
	return nil
}

// matching returns, by module, the defined functions that a pattern stands for. There is at least one.
func (f *inputFile) matching(pattern string) ([][]uint32, error) {
	matches, found := make([][]uint32, len(f.modules)), false
	miss := &NoMatchError{Pattern: pattern, Stripped: true}
	for i, input := range f.modules {
		all := input.Names().Matching(pattern)
		matches[i] = slices.DeleteFunc(all, func(index uint32) bool { return input.Module.Funcs[index].Imported() })
		found = found || len(matches[i]) > 0
		miss.OnlyImports = miss.OnlyImports || len(all) > 0
	}
	if found {
		return matches, nil
	}
	miss.Stripped = !slices.ContainsFunc(f.modules, func(input *unit.Input) bool { return !input.Stripped() })
	return nil, miss
}

// applyProfiles gives the profiles to the modules that they are of, which must be one at least.
func (f *inputFile) applyProfiles(ctx context.Context) error {
	if len(f.opts.Profiles) == 0 {
		return nil
	}
	unrelated := profile.ErrUnrelated
	for _, input := range f.modules {
		if err := input.UseProfiles(ctx, f.opts.Profiles); errors.Is(err, profile.ErrUnrelated) {
			unrelated = err
		} else if err != nil {
			return err
		}
	}
	if slices.ContainsFunc(f.modules, (*unit.Input).Profiled) {
		return nil
	}
	return unrelated
}

func (f *inputFile) newSearch() *search.Search[*draft] {
	s := &search.Search[*draft]{Attempt: f.attempt, Unchanged: f.asItIs, Check: f.check, Grows: f.grows, Goal: f.opts.goal()}
	for _, input := range f.modules {
		s.CodeBytes += input.Module.CodeSize()
	}
	return s
}

// search returns the best draft, checked.
func (f *inputFile) search(ctx context.Context) (*draft, error) {
	var beside sync.WaitGroup
	// This fills the gaps that the passes' serial steps leave.
	beside.Go(func() { sizeBy(f.sizes, max(cost.Gzip, cost.Metric(f.opts.Objective))) })
	defer beside.Wait()
	var best *draft
	var err error
	fits := true
	if f.opts.Fit > 0 {
		best, fits, err = f.newSearch().Fit(ctx, f.opts.Fit)
	} else {
		best, err = f.newSearch().Best(ctx)
	}
	if err != nil {
		return nil, err
	}
	if fits {
		if size := best.sizes.KnownBrotli(); size > 0 {
			best.Before.Brotli, best.After.Brotli = f.sizes.Brotli(), size
		}
		return best, nil
	}
	remedy, err := f.findRemedy(ctx)
	if err != nil {
		return nil, err
	}
	return nil, &FitError{Wanted: f.opts.Fit, Smallest: best.Size(cost.Metric(f.opts.Objective)), Remedy: remedy}
}

// findRemedy returns further options with which the file fits, and none that it can do without.
func (f *inputFile) findRemedy(ctx context.Context) (*Remedy, error) {
	all := Remedy{
		Renumber: !f.opts.Renumber, StripDebug: !f.opts.Debug.StripDebug,
		PackData: !f.opts.goal().PackData && f.opts.Objective == Raw,
	}
	if all == (Remedy{}) {
		return nil, nil
	}
	best, err := f.tryRemedy(ctx, all)
	for _, without := range []func(*Remedy) *bool{
		func(r *Remedy) *bool { return &r.StripDebug },
		func(r *Remedy) *bool { return &r.PackData },
		func(r *Remedy) *bool { return &r.Renumber },
	} {
		if err != nil || best == nil {
			return nil, err
		}
		fewer := Remedy{Renumber: best.Renumber, PackData: best.PackData, StripDebug: best.StripDebug}
		needed := without(&fewer)
		if !*needed {
			continue
		}
		*needed = false
		if fewer == (Remedy{}) {
			continue
		}
		var tried *Remedy
		tried, err = f.tryRemedy(ctx, fewer)
		best = cmp.Or(tried, best)
	}
	return best, err
}

// tryRemedy returns the remedy with its size, or nil if the file does not fit with it.
func (f *inputFile) tryRemedy(ctx context.Context, remedy Remedy) (*Remedy, error) {
	opts := f.opts
	opts.Renumber = opts.Renumber || remedy.Renumber
	opts.PackData = opts.PackData || remedy.PackData
	opts.Debug.StripDebug = opts.Debug.StripDebug || remedy.StripDebug
	other, err := open(ctx, f.bytes, opts)
	if err != nil {
		return nil, err
	}
	best, fits, err := other.newSearch().Fit(ctx, opts.Fit)
	if err != nil || !fits {
		return nil, err
	}
	remedy.Size = best.Size(cost.Metric(opts.Objective))
	return &remedy, nil
}
