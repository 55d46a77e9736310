package outline

// A whole file to outline: one core module, or a component with several.

import (
	"context"
	"errors"
	"slices"
	"sync"

	"wasm-outline/internal/component"
	"wasm-outline/internal/compress"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/input"
	"wasm-outline/outline/internal/search"
	"wasm-outline/outline/profile"
)

type inputFile struct {
	bytes   []byte
	opts    Options
	modules []*input.Input
	// unchanged has, by module, the draft that changes no code, once it was asked for.
	unchanged []*moduleDraft
	// notes are about the run as a whole.
	notes []string
	measures
	// measuring has the compressors that run beside the search.
	measuring sync.WaitGroup
}

func open(ctx context.Context, data []byte, opts Options) (*inputFile, error) {
	opts = opts.Implied()
	if err := opts.validate(); err != nil {
		return nil, err
	}
	opts.progress("read", 0)
	f := &inputFile{bytes: data, opts: opts, measures: newMeasures(ctx, compress.NewSizes(ctx, data), data)}
	debug := opts.Debug
	if component.Is(data) {
		// Files beside a component cannot be told to belong to one of its modules.
		debug = DebugOptions{StripDebug: debug.StripDebug, StripDWARF: debug.StripDWARF}
	}
	_, err := f.eachModule(func(_ int, module []byte) ([]byte, error) {
		in, err := input.Open(ctx, module, debug, opts.Symbols)
		if err != nil {
			return nil, err
		}
		in.Standalone = opts.Target != JS && (in.Standalone || component.Is(data))
		f.modules = append(f.modules, in)
		return module, nil
	})
	if err != nil {
		return nil, err
	}
	f.unchanged = make([]*moduleDraft, len(f.modules))
	if err := f.findKept(); err != nil {
		return nil, err
	}
	f.readPrevious(ctx)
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
		for i, in := range f.modules {
			in.Keep.InsertSlice(matches[i])
		}
	}
	return nil
}

// matching returns, by module, the defined functions that a pattern stands for. There is at least one.
func (f *inputFile) matching(pattern string) ([][]uint32, error) {
	matches, found := make([][]uint32, len(f.modules)), false
	miss := &NoMatchError{Pattern: pattern, Stripped: true}
	for i, in := range f.modules {
		all := in.Names().Matching(pattern)
		matches[i] = slices.DeleteFunc(all, func(index uint32) bool { return in.Module.Funcs[index].Imported() })
		found = found || len(matches[i]) > 0
		miss.OnlyImports = miss.OnlyImports || len(all) > 0
	}
	if found {
		return matches, nil
	}
	miss.Stripped = !slices.ContainsFunc(f.modules, func(in *input.Input) bool { return !in.Stripped() })
	return nil, miss
}

// applyProfiles gives the profiles to the modules that they are of, which must be one at least.
func (f *inputFile) applyProfiles(ctx context.Context) error {
	if len(f.opts.Profiles) == 0 {
		return nil
	}
	unrelated := profile.ErrUnrelated
	for _, in := range f.modules {
		if err := in.UseProfiles(ctx, f.opts.Profiles); errors.Is(err, profile.ErrUnrelated) {
			unrelated = err
		} else if err != nil {
			return err
		}
	}
	if slices.ContainsFunc(f.modules, func(in *input.Input) bool { return in.Profiled }) {
		return nil
	}
	return unrelated
}

func (f *inputFile) newSearch() *search.Search[*draft] {
	s := &search.Search[*draft]{Attempt: f.attempt, Unchanged: f.asItIs}
	for _, in := range f.modules {
		s.CodeBytes += in.Module.CodeSize()
	}
	return s
}

// reported returns the slowest size that the result gives in any case. Brotli would take most
// of the time of an update, whose users download a patch and not the file.
func (f *inputFile) reported() cost.Metric {
	if f.opts.Objective == Brotli && f.opts.Previous == nil {
		return cost.Brotli
	}
	return cost.Gzip
}

// best returns the best draft, checked.
func (f *inputFile) best(ctx context.Context) (best *draft, err error) {
	goal, wanted := f.opts.goal(), f.opts.Fit
	// This fills the gaps that the passes' serial steps leave.
	f.measuring.Go(func() { f.Size(f.reported()) })
	defer f.measuring.Wait()
	if wanted > 0 {
		best, err = f.newSearch().Fit(ctx, goal, wanted)
	} else {
		best, err = f.newSearch().Best(ctx, goal)
	}
	if err != nil {
		return nil, err
	}
	if wanted > 0 {
		if size := best.Size(goal.Objective); size > wanted {
			return nil, f.fitError(ctx, size)
		}
		thousandths, _ := best.AddedTime()
		best.Slowdown = float64(thousandths) / 10
	}
	return best, best.finish(ctx)
}
