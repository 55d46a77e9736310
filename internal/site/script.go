package site

// Scripts and pages that hold modules in strings. One that is named stands in the plan
// as a Module, whose sizes are those of its text. One that a search finds only gets a note.

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"

	"wasm-outline/internal/compress"
	"wasm-outline/internal/display"
	"wasm-outline/internal/fspath"
	"wasm-outline/internal/infile"
	"wasm-outline/internal/parallel"
	"wasm-outline/internal/script"
	"wasm-outline/internal/site/internal/needle"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/validate"
	"wasm-outline/outline"
)

// Inner returns the modules that are outlined: those inside a script, or else the input itself.
func (m *Module) Inner() [][]byte {
	if m.Script {
		return script.Modules(m.Input)
	}
	return [][]byte{m.Input}
}

// openScript reads a script. It adds none to the plan that has no sign of a module.
func (p *Plan) openScript(m *Module) (err error) {
	if infile.HasModuleName(m.Out) || infile.HasTextName(m.Out) {
		return infile.Error(m.In, errors.New("it is a script, so its output cannot have the name of a module"))
	}
	if m.source, err = infile.Read(m.In); err != nil {
		return err
	}
	if m.Input = m.source; script.Find(m.Input) == nil {
		p.Notes = append(p.Notes, m.In+" holds no module in a string")
		return nil
	}
	p.Modules = append(p.Modules, m)
	return nil
}

// outlineScript outlines the modules of a script. A size to fit is the script's, not each module's.
// So it does not search: it takes the smallest level if the one that was asked for falls short.
func (m *Module) outlineScript(ctx context.Context) error {
	opts, literals := m.Options, m.freeLiterals()
	opts.Fit = 0
	for {
		if err := m.rewriteScript(ctx, literals, opts); err != nil {
			return err
		}
		switch size := sizeBy(opts.Objective, m.Result.After); {
		case m.Options.Fit == 0 || size <= m.Options.Fit:
			return nil
		case opts.Level == outline.Smallest:
			return &outline.FitError{Wanted: m.Options.Fit, Smallest: size}
		}
		opts.Level = outline.Smallest
	}
}

func sizeBy(objective outline.Objective, s outline.Sizes) int {
	return []int{outline.Raw: s.File, outline.Gzip: s.Gzip, outline.Brotli: s.Brotli}[objective]
}

// freeLiterals returns those of a script that may change, and notes the others.
func (m *Module) freeLiterals() (free []script.Literal) {
	literals := script.Find(m.Input)
	lengths := script.CheckLengths(m.Input, literals)
	needles := needle.Set{}
	for _, digest := range m.innerDigests() {
		addNeedles(needles, digest, m.In)
	}
	var recorded error
	if found, _ := needles.Finder().Search(bytes.NewReader(m.Input)); found != nil {
		recorded = errors.New("the script records a digest that would change")
	}
	for i, l := range literals {
		if err := cmp.Or(l.Err, lengths[i], recorded); err != nil {
			m.note("the module at byte %d was left as it is: %v", l.Start, err)
		} else if !m.spared {
			free = append(free, l)
		}
	}
	return free
}

// innerDigests returns those of the modules inside a script, and of a page's inline scripts that hold any.
func (m *Module) innerDigests() (all []string) {
	for _, part := range recordable(m.Input) {
		if infile.IsBinary(part) || script.Modules(part) != nil {
			all = append(all, digests{}.of(part)...)
		}
	}
	return all
}

// rewriteScript sets the result of outlining some literals, unless the script would be worse for it.
func (m *Module) rewriteScript(ctx context.Context, literals []script.Literal, opts outline.Options) error {
	r, changed, err := outlineLiterals(ctx, literals, opts)
	if err != nil {
		return err
	}
	var refusal error
	r.Module, m.Padding, refusal = script.Replace(m.Input, changed, m.hasScriptMap())
	if err := cmp.Or(measure(ctx, &r.Before, m.Input, opts), measure(ctx, &r.After, r.Module, opts)); err != nil {
		return err
	}
	// Each module's own guard has not seen how it compresses once it is spelt as text.
	mayGrow := opts.Uncompressed || opts.Level == outline.Smallest && opts.Objective == outline.Raw
	download := max(opts.Objective, outline.Gzip)
	if !mayGrow && sizeBy(download, r.After) > sizeBy(download, r.Before) {
		refusal = errors.New("its compressed size would have grown")
	}
	if refusal != nil {
		notes := []string{"it was left as it is, since " + refusal.Error()}
		r, m.Padding = &outline.Result{Module: m.Input, Before: r.Before, After: r.Before, Notes: notes}, 0
	}
	m.Result = r
	return nil
}

// outlineLiterals returns the sum of their results, and those that changed.
func outlineLiterals(ctx context.Context, literals []script.Literal, opts outline.Options) (
	r *outline.Result, changed []script.Literal, _ error,
) {
	r = &outline.Result{Parts: []*outline.Result{}}
	previous := script.Modules(opts.Previous)
	for i, l := range literals {
		if opts.Previous = nil; i < len(previous) {
			opts.Previous = previous[i]
		}
		which := fmt.Sprint("the module at byte ", l.Start)
		part, err := outline.Run(ctx, l.Module, opts)
		if isMalformed(err) { // A script may hold one for an engine with features that we do not know.
			r.Notes = append(r.Notes, fmt.Sprintf("%s was left as it is: %v", which, err))
			continue
		} else if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", which, err)
		}
		addPart(r, part)
		for _, note := range part.Notes {
			r.Notes = append(r.Notes, which+": "+note)
		}
		if !bytes.Equal(l.Module, part.Module) {
			l.Module = part.Module
			changed = append(changed, l)
		}
	}
	return r, changed, nil
}

func isMalformed(err error) bool {
	return errors.As(err, new(*binary.Error)) || errors.As(err, new(*validate.Error))
}

func addPart(r, part *outline.Result) {
	r.Parts, r.Helpers = append(r.Parts, part), append(r.Helpers, part.Helpers...)
	r.Before.Code += part.Before.Code
	r.After.Code += part.After.Code
	r.Sites += part.Sites
	r.Globals += part.Globals
	r.Update += part.Update
	r.Profiled += part.Profiled
	r.Profilable += part.Profilable
}

// measure sets the sizes of a script, but for that of its modules' code.
func measure(ctx context.Context, sizes *outline.Sizes, text []byte, opts outline.Options) (err error) {
	sizes.File = len(text)
	sizes.Gzip, err = compress.GzipCodec().Size(ctx, text)
	if err == nil && opts.Objective == outline.Brotli {
		sizes.Brotli, err = compress.BrotliCodec().Size(ctx, text)
	}
	return err
}

// hasScriptMap reports whether a source map describes the script. A build may keep one without a link to it.
func (m *Module) hasScriptMap() bool {
	return bytes.Contains(m.Input, []byte("# sourceMappingURL=")) || fspath.IsFile(infile.PlainName(m.In)+mapSuffix)
}

// Digests returns the new digest for each old one of the modules that changed inside a script, in hex.
func (m *Module) Digests() map[string]string {
	if !m.Script {
		return nil
	}
	digests, old, new := map[string]string{}, m.Inner(), script.Modules(m.Result.Module)
	for i := range min(len(old), len(new)) {
		if bytes.Equal(old[i], new[i]) {
			continue
		}
		next := sums(new[i])
		for algorithm, sum := range sums(old[i]) {
			digests[hex.EncodeToString(sum)] = hex.EncodeToString(next[algorithm])
		}
	}
	return digests
}

// noteScripts says what the scripts that a search found would save.
func (p *Plan) noteScripts(ctx context.Context, scripts []infile.Entry) error {
	notes := make([]string, len(scripts))
	err := parallel.Each(ctx, len(scripts), func(i int) {
		text, _ := infile.Read(scripts[i].Path) // It has been read before.
		modules, saving := script.Modules(text), 0
		for _, module := range modules {
			saving += estimate(ctx, module)
		}
		notes[i] = fmt.Sprintf("%s was left alone: it holds %s, and naming it would save about %s",
			scripts[i].Path, display.Plural(len(modules), "module"), display.Plural(saving, "byte"))
	})
	p.Notes = append(p.Notes, notes...)
	return err
}

// With a sample of sampleBytes of code, the estimates for eight published scripts were within a fifth of the truth.
const sampleBytes = 256 << 10

// estimate returns about what outlining would take from a module, or 0 if it is malformed or a component. To be
// quick it outlines only a sample, which is stretches of functions from all over the module.
func estimate(ctx context.Context, module []byte) int {
	m, err := binary.Skim(module)
	if err != nil {
		return 0
	}
	const stretches = 16
	code, sampled := m.Section(ir.CodeSection), 0
	stride := max(code.Len(), sampleBytes) / stretches
	for i := m.NumImported(ir.ExternFunc); i < len(m.Funcs); i++ {
		f := &m.Funcs[i]
		stretchesBegun := int(f.Span.Start-code.Start)/stride + 1
		isDue := sampled < stretchesBegun*sampleBytes/stretches
		if isDue && binary.DecodeBody(module, m, uint32(i), f) == nil {
			sampled += f.Span.Len()
		} else {
			f.Locals, f.Code = nil, ir.Constant(ir.New(ir.OpUnreachable, 0))
		}
	}
	m.Customs = nil
	for i := range m.Datas {
		m.Datas[i].Bytes = nil
	}
	r, err := outline.Run(ctx, binary.Encode(m), outline.Options{Uncompressed: true})
	if err != nil || sampled == 0 {
		return 0
	}
	return int(int64(r.Before.Code-r.After.Code) * int64(code.Len()) / int64(sampled))
}
