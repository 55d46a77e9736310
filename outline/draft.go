package outline

// The output of one attempt at a file, as the search sees it.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"wasm-outline/internal/compress"
	"wasm-outline/internal/debuginfo"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/equivalence"
	"wasm-outline/outline/internal/input"
	"wasm-outline/outline/internal/previous"
)

// measures has the compressed sizes of a file.
type measures struct {
	sizes *compress.Sizes
	// shipped leaves out DWARF. How well that compresses once it is rewritten would drown what the code does.
	shipped func() *compress.Sizes
}

func newMeasures(ctx context.Context, sizes *compress.Sizes, data []byte) measures {
	shipped := func() *compress.Sizes { return sizes.Of(ctx, debuginfo.WithoutDWARF(data)) }
	return measures{sizes, sync.OnceValue(shipped)}
}

func (m *measures) Size(by cost.Metric) int { return sizeBy(m.sizes, by) }

func sizeBy(sizes *compress.Sizes, by cost.Metric) int {
	switch by {
	case cost.Gzip:
		return sizes.Gzip()
	case cost.Brotli:
		return sizes.Brotli()
	}
	return sizes.Raw
}

// A draft is a file's result before it is checked.
type draft struct {
	Result
	measures
	file    *inputFile
	modules []*moduleDraft
	// reported is the size to start measuring once this draft is likely to win.
	reported cost.Metric
	checked  bool
}

func (d *draft) Grows(by cost.Metric) bool {
	if !slices.ContainsFunc(d.modules, func(m *moduleDraft) bool { return m.recipe != nil }) {
		// It changes nothing, and another goal may do better.
		return by != cost.Raw && len(d.Module) > compress.OnePacket
	}
	change := d.change()
	switch by {
	case cost.Brotli:
		return !change.ShrinksBrotli()
	case cost.Gzip:
		return !change.ShrinksGzip()
	}
	return change.MayGrowDownload()
}

func (d *draft) change() compress.Change {
	return compress.Change{Before: d.file.shipped(), After: d.shipped(), CodeBytes: d.Before.Code}
}

func (d *draft) SurelyShrinks() bool { return d.change().SurelyShrinksBrotli() && !d.Grows(cost.Raw) }

func (d *draft) LosesTo(other *draft, by cost.Metric) bool {
	change := compress.Change{Before: other.shipped(), After: d.shipped(), CodeBytes: other.After.Code}
	if by == cost.Brotli && change.SurelyShrinksBrotli() {
		return false
	}
	return sizeBy(change.Before, by) < sizeBy(change.After, by)
}

func (d *draft) AddedTime() (thousandths int, weight int64) {
	for _, m := range d.modules {
		if m.addedTime > thousandths {
			thousandths, weight = m.addedTime, m.model.Weight
		}
	}
	return thousandths, weight
}

func (d *draft) Kinship() previous.Kinship {
	closest := previous.Unrelated
	for _, m := range d.modules {
		closest = min(closest, m.kinship)
	}
	return closest
}

func (d *draft) NumHelpers() int { return len(d.Helpers) }

func (d *draft) HoldBack(note string) {
	d.HeldBack = true
	d.Note(note)
}

func (d *draft) Note(text string) {
	if text != "" {
		d.Notes = append(slices.Clip(d.Notes), text)
	}
}

// Check proves a draft, from its very bytes, while its compressed sizes are worked out.
func (d *draft) Check(ctx context.Context) error {
	if d.checked {
		return ctx.Err()
	}
	d.checked = true
	f := d.file
	f.opts.progress("check", passesDone)
	f.measuring.Go(func() { d.Size(d.reported) })
	var sizes sync.WaitGroup
	defer sizes.Wait()
	sizes.Go(func() { d.After.Gzip, d.Before.Gzip = d.sizes.Gzip(), f.sizes.Gzip() })
	if f.opts.Previous != nil {
		sizes.Go(func() { d.Update = compress.Patch(f.opts.Previous, d.Module) })
	}
	for i, in := range f.modules {
		m := d.modules[i]
		if err := equivalence.Check(ctx, in.File, m.Module, m.witness); err != nil {
			return internalError(ctx, fmt.Errorf("the output failed the equivalence check: %w%s", err, nameIn(err, in)))
		}
	}
	return nil
}

// nameIn returns a remark that names the function which an error is about, if it has a name.
func nameIn(err error, in *input.Input) string {
	if e, ok := errors.AsType[*equivalence.Error](err); ok {
		if name := in.Names().First(e.Func); name != "" {
			return fmt.Sprintf("; the function is %q", name)
		}
	}
	return ""
}

// finish checks the draft that won, and completes its result.
func (d *draft) finish(ctx context.Context) error {
	if err := d.Check(ctx); err != nil {
		return err
	}
	d.Notes = slices.Concat(d.Notes, d.file.notes)
	if d.file.reported() == cost.Brotli || d.sizes.KnownBrotli() > 0 {
		d.Before.Brotli, d.After.Brotli = d.file.sizes.Brotli(), d.sizes.Brotli()
	}
	return ctx.Err() // which would have cut the sizes short
}
