package size

// From a file to a report. The compressors run beside the analysis.

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"wasm-outline/internal/component"
	"wasm-outline/internal/compress"
	"wasm-outline/internal/ordered"
	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/size/internal/gzipshare"
)

// Options say what to measure, and what else is known of a module.
type Options struct {
	// Brotli also measures that size, which takes far longer than all the rest.
	Brotli bool
	// GzipShares divides the gzip size among the rows.
	GzipShares bool
	// Symbols and Debug describe a module, or the largest core module of a component.
	Symbols *Symbols
	Debug   DebugFiles
	// StrictDebug makes debug information that cannot be used an error, not a note.
	StrictDebug bool
	// Outlined has an entry for each core module, if the file was outlined.
	// Without it, helpers are known only by their names.
	Outlined []Outlined
}

// Outlined is what a function map says of one module.
type Outlined struct {
	Funcs   []uint32 // the new index for each old one
	Helpers []uint32
}

// Analyze reports on a module or a component. It must be well-formed, but its
// types are not checked.
func Analyze(ctx context.Context, file []byte, opts Options) (*Report, error) {
	gzip, brotli := compress.GzipCodec(), compress.BrotliCodec()
	r := &Report{Totals: Totals{Bytes: len(file)}, HasPieces: true, HasGzipShares: opts.GzipShares}
	r.Compressors.Gzip = describe(gzip)
	b := &builder{r: r, opts: opts}
	group, ctx := errgroup.WithContext(ctx)
	if opts.Brotli {
		r.Compressors.Brotli = describe(brotli)
		group.Go(func() (err error) {
			r.Brotli, err = brotli.Size(ctx, file)
			return err
		})
	}
	var gzipped bytes.Buffer
	group.Go(func() (err error) {
		if opts.GzipShares {
			return gzip.Encode(ctx, &gzipped, file)
		}
		r.Gzip, err = gzip.Size(ctx, file)
		return err
	})
	group.Go(func() error { return b.addFile(ctx, file) })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if opts.GzipShares {
		b.shareGzip(gzipped.Bytes())
	}
	return r, nil
}

// A builder fills in a report.
type builder struct {
	r       *Report
	opts    Options
	files   ordered.Map[string, struct{}]
	charges []charge
}

// A charge adds the compressed size of a span of the file to a figure in the report.
type charge struct {
	span ir.Span
	to   func(*Report) *int
}

func (b *builder) chargeInFile(span ir.Span, to func(*Report) *int) {
	if b.opts.GzipShares {
		b.charges = append(b.charges, charge{span, to})
	}
}

func (b *builder) shareGzip(gzipped []byte) {
	offsets := make([]uint32, 0, 2*len(b.charges))
	for _, c := range b.charges {
		offsets = append(offsets, c.span.Start, c.span.End)
	}
	offsets = slice.Distinct(offsets)
	before := gzipshare.Before(gzipped, offsets)
	at := func(offset uint32) int {
		i, _ := slices.BinarySearch(offsets, offset)
		return before[i]
	}
	for _, c := range b.charges {
		*c.to(b.r) += at(c.span.End) - at(c.span.Start)
	}
	b.r.Gzip = len(gzipped)

	rest := len(gzipped) - slice.Sum(b.r.Sections, func(s Section) int { return s.Gzip })
	isWiring := func(s Section) bool { return s.Name == wiringName && !s.Custom }
	if i := slices.IndexFunc(b.r.Sections, isWiring); i >= 0 {
		b.r.Sections[i].Gzip = rest
	}
}

func (b *builder) addSection(s Section, span ir.Span) {
	i := len(b.r.Sections)
	s.Bytes = span.Len()
	b.r.Sections = append(b.r.Sections, s)
	b.chargeInFile(span, func(r *Report) *int { return &r.Sections[i].Gzip })
}

func (b *builder) addFile(ctx context.Context, file []byte) error {
	modules, err := component.Modules(file)
	if err != nil {
		return err
	}
	if component.Is(file) {
		b.addOwnSections(file, modules)
	}
	if n := len(b.opts.Outlined); b.opts.Outlined != nil && n != len(modules) {
		return fmt.Errorf("the function map is of another file: it has %d modules, not %d", n, len(modules))
	}
	described := largestModule(modules)
	for i, m := range modules {
		var known sideFiles
		if i == described {
			known.symbols, known.debug = b.opts.Symbols, b.opts.Debug
		}
		if b.opts.Outlined != nil {
			known.outlined = &b.opts.Outlined[i]
		}
		if m.Path == nil {
			return b.addModule(ctx, "", m, known)
		}
		if err := b.addModule(ctx, m.String(), m, known); err != nil {
			return fmt.Errorf("%s: %w", m, err)
		}
		if len(b.r.Sections)+len(b.r.Functions)+len(b.r.Data) > ir.MaxReportRows {
			return fmt.Errorf("it has more than the limit of %d sections, functions and segments", ir.MaxReportRows)
		}
	}
	return nil
}

func largestModule(modules []component.Module) (largest int) {
	for i, m := range modules {
		if len(m.Bytes) > len(modules[largest].Bytes) {
			largest = i
		}
	}
	return largest
}

const (
	headerBytes = 8
	// wiringName is the section of all that a component has beside its header,
	// its custom sections and its core modules.
	wiringName = "component"
)

// addOwnSections adds what a component holds beside its core modules.
func (b *builder) addOwnSections(file []byte, modules []component.Module) {
	wiring := len(file) - headerBytes
	for _, m := range modules {
		wiring -= len(m.Bytes)
	}
	var customs []ir.Section
	for r := binary.NewReader(file, headerBytes); r.Len() > 0; {
		r.Section("a section", func(s ir.Section) {
			if s.ID == ir.CustomSection {
				customs = append(customs, s)
				wiring -= s.Len()
			}
			r.Rest()
		})
	}
	b.addSection(Section{Name: headerName, Module: OwnSection}, ir.Span{End: headerBytes})
	if wiring > 0 {
		b.r.Sections = append(b.r.Sections, Section{Name: wiringName, Bytes: wiring, Module: OwnSection})
	}
	for _, s := range customs {
		b.addSection(Section{Name: s.Name, Custom: true, Module: OwnSection}, s.Span)
	}
}
