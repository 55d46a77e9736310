package site

// Reading and outlining the modules.

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"wasm-outline/internal/component"
	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/display"
	"wasm-outline/internal/fspath"
	"wasm-outline/internal/infile"
	"wasm-outline/internal/parallel"
	"wasm-outline/internal/script/inner"
	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/convert"
	"wasm-outline/outline"
)

// A Module is a core module, a component or a script that holds modules, and what became of it.
type Module struct {
	In, Out string // Plan.Renamed may give Out another name
	Input   []byte // in the binary format, unless it is a script
	Script  bool
	// Wrapper says that it only carries a payload, which its loader may read by offset. It keeps its bytes.
	Wrapper bool
	// Options are the caller's to set, before Plan.Outline. That adds the side files.
	Options outline.Options

	// Plan.Outline sets these.
	Result  *outline.Result
	Written []string // its side files, copies and links
	Notes   []string // beyond those of Result
	Padding int      // the spaces that keep a script's source map true
	Took    time.Duration

	name               string     // its path below the folder that was searched
	from, to           string     // In and Out or, where the module is replaced through a link, its target
	mapLink, dwarfLink string     // as the module has them
	sourceMap, dwarf   string     // the files that it links to, if they were found
	source, output     []byte     // the contents of its files, which may be text
	skimmed            *ir.Module // empty for a component
	alone              bool       // no folder that holds it was given
	spared             bool       // it keeps its bytes, because a file that cannot be mended records them
}

func (m *Module) note(format string, args ...any) {
	m.Notes = append(m.Notes, fmt.Sprintf(format, args...))
}

func (m *Module) inPlace() bool { return fspath.Same(m.In, m.Out) }

// Changed reports whether the output is another module than the input.
func (m *Module) Changed() bool { return !bytes.Equal(m.Input, m.Result.Module) }

// A module with so little code and so much data is taken for a wrapper, unless the
// user named it. The code of a .NET assembly takes 29 bytes.
const maxWrapperCode, minWrapperPayload = 128, 2 << 10

func (p *Plan) open(e infile.Entry) (err error) {
	m := &Module{In: e.Path, Out: p.destination(e), name: e.Name, skimmed: new(ir.Module)}
	if m.Out == "" {
		p.note("%s was left alone: a link leads out of %s", e.Path, e.Root)
		return nil
	}
	m.from, m.to = m.In, m.Out
	if m.inPlace() {
		m.from, m.to = fspath.Target(m.In), fspath.Target(m.Out)
	}
	m.alone = e.Root == "" && !slices.ContainsFunc(p.job.Paths, func(path string) bool {
		return fspath.IsFolder(path) && fspath.IsWithin(m.In, path)
	})
	if m.Script = infile.HasScriptName(m.In); m.Script {
		return p.openScript(m)
	}
	if m.source, err = infile.ReadChecked(m.In, infile.BeginsModule); err != nil {
		return err
	}
	if m.Input, err = infile.AsBinary(m.In, m.source); err != nil {
		return err
	}
	if !component.Is(m.Input) {
		m.skimmed, err = binary.Skim(m.Input)
	} else if infile.HasTextName(m.Out) {
		err = errors.New("a component cannot be written as text; give the output a name that ends in .wasm")
	}
	if err != nil {
		return infile.Error(m.In, err)
	}
	m.mapLink, m.dwarfLink = debuginfo.Links(m.skimmed)
	m.sourceMap, m.dwarf = m.linked(m.mapLink), m.linked(m.dwarfLink)
	usual := infile.PlainName(m.from) + infile.DWARFSuffix
	if m.dwarfLink == "" && !component.Is(m.Input) && p.succeeds(m) && fspath.IsFile(usual) {
		m.dwarf = usual // A debugger pairs the two by their build id.
	}
	code, data := m.skimmed.Section(ir.CodeSection), m.skimmed.Section(ir.DataSection)
	shaped := code.Len() <= maxWrapperCode && data.Len() >= minWrapperPayload
	m.Wrapper = outline.IsWrapper(m.Input) || e.Root != "" && shaped
	p.Modules = append(p.Modules, m)
	return nil
}

// planModule adds the module's files to the plan, still without their contents.
func (p *Plan) planModule(m *Module) error {
	if !m.Wrapper && !m.Script {
		if err := p.planSideFiles(m); err != nil {
			return err
		}
	}
	f := file{module: m, from: m.from, to: m.to, old: m.source, binary: true}
	f.result = func() []byte { return m.output }
	if !p.succeeds(m) {
		p.job.Inputs = append(p.job.Inputs, m.In)
		f.from, f.through = "", true
	}
	p.add(f)
	return nil
}

// succeeds reports whether the output stands for the input, rather than being a file of its own.
func (p *Plan) succeeds(m *Module) bool { return p.job.Out == "" || m.inPlace() }

// maxBytesAtOnce bounds the modules that are outlined at one time, and so the
// memory. A larger one runs alone, and has work enough for every processor.
const maxBytesAtOnce = 64 << 20

// outlineAll gives the planned files their contents.
func (p *Plan) outlineAll(ctx context.Context) error {
	// With the largest first, the processors finish at about the same time.
	queue := slice.SortBy(slices.Clone(p.Modules), func(m *Module) int { return -len(m.Input) })
	memory := semaphore.NewWeighted(maxBytesAtOnce)
	err := parallel.Over(ctx, queue, func(m *Module) error {
		weight := int64(min(len(m.Input), maxBytesAtOnce))
		if err := memory.Acquire(ctx, weight); err != nil {
			return err
		}
		defer memory.Release(weight)
		return p.outline(ctx, m)
	})
	if err != nil {
		return err
	}
	if err := keepTwins(ctx, queue); err != nil {
		return err
	}
	for _, m := range p.Modules {
		if err := m.render(ctx); err != nil {
			return err
		}
	}
	for _, f := range p.files[len(p.job.Reports):] {
		f.made = f.result()
		f.new = f.made
	}
	p.files = slices.DeleteFunc(p.files, func(f *file) bool { return f.module != nil && f.made == nil })
	p.noteLeftBehind()
	_, err = p.compressAll(ctx)
	return err
}

func (p *Plan) outline(ctx context.Context, m *Module) (err error) {
	start := time.Now()
	defer func() { m.Took = time.Since(start) }()
	if m.Script {
		text := inner.Script{Text: m.Input, Literals: m.freeLiterals(), KeepPositions: m.hasScriptMap()}
		m.Result, m.Padding, err = text.Outline(ctx, m.Options)
		return infile.Error(m.In, err)
	}
	if m.Wrapper || m.spared {
		return m.leave(ctx, outline.DebugOptions{})
	}
	m.Result, err = outline.Run(ctx, m.Input, m.Options)
	if errors.Is(err, debuginfo.ErrSourceMap) && m.Options.Debug.SourceMap != nil {
		return infile.Error(m.sourceMap, err)
	} else if err != nil {
		return infile.Error(m.In, err)
	}

	// A module that gains nothing may still grow, by the new names of its side files.
	linkBytes := func(module []byte) int {
		sourceMap, dwarf := infile.Links(module)
		return len(sourceMap) + len(dwarf)
	}
	longer := linkBytes(m.Result.Module) - linkBytes(m.Input)
	switch {
	case len(m.Result.Module) <= len(m.Input) || longer <= 0:
	case m.inPlace() && p.job.Side == SideFiles{} && !m.Options.Debug.StripDWARF:
		m.note("it was left as it is, since side files of its own would need longer links than outlining pays for")
		return m.leave(ctx, outline.DebugOptions{})
	default:
		m.note("the output is larger than the input, since its links to side files are %s longer",
			display.Plural(longer, "byte"))
	}
	return nil
}

// leave discards any result, for one that changes no code.
func (m *Module) leave(ctx context.Context, debug outline.DebugOptions) (err error) {
	opts := m.Options
	opts.Debug = debug
	m.Result, err = outline.Measure(ctx, m.Input, opts)
	return infile.Error(m.In, err)
}

// render makes the output's contents, as text if its name asks for that.
func (m *Module) render(ctx context.Context) (err error) {
	var dropped []string
	m.output = m.Result.Module
	if infile.HasTextName(m.Out) {
		m.output, dropped, err = convert.Text(ctx, m.output)
	}
	if len(dropped) > 0 {
		m.note("left out of the text, which has no byte offsets: %s", strings.Join(dropped, ", "))
	}
	return infile.Error(m.Out, err)
}
