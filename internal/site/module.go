package site

// Reading and outlining the modules.

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"wasm-outline/internal/component"
	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/display"
	"wasm-outline/internal/fspath"
	"wasm-outline/internal/infile"
	"wasm-outline/internal/parallel"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/convert"
	"wasm-outline/outline"
)

// A Module is a core module or a component, and what became of it.
type Module struct {
	In, Out string // Plan.Renamed may give Out another name
	Input   []byte // in the binary format
	// Wrapper says that it only carries a payload, which its loader may read by offset. It keeps its bytes.
	Wrapper bool

	// Plan.Outline sets these.
	Result  *outline.Result
	Written []string // its side files, copies and links
	Notes   []string // beyond those of Result
	Took    time.Duration

	source    []byte     // the file's contents, which may be text
	skimmed   *ir.Module // empty for a component
	opts      outline.Options
	alone     bool     // no folder that holds it was given
	spared    bool     // it keeps its bytes, because a file that cannot be mended records them
	described []string // the side files that are true of the input alone
	text      []byte   // the output, where that is text
}

func (m *Module) note(format string, args ...any) {
	m.Notes = append(m.Notes, fmt.Sprintf(format, args...))
}

func (m *Module) inPlace() bool { return fspath.Same(m.In, m.Out) }

// homes returns the paths under which a file has neighbours: its own and, if it is a link, its target's.
func homes(path string) []string {
	if fspath.IsLink(path) {
		return []string{path, fspath.Resolve(path)}
	}
	return []string{path}
}

// homes returns those of the input's in which the output will stand for it.
func (m *Module) homes() []string {
	if m.inPlace() {
		return homes(m.In)
	}
	return []string{m.In}
}

// A module with so little code and so much data is taken for a wrapper, unless the
// user named it. The code of a .NET assembly takes 29 bytes.
const maxWrapperCode, minWrapperPayload = 128, 2 << 10

func (p *Plan) open(e infile.Entry) (err error) {
	m := &Module{In: e.Path, Out: p.destination(e), opts: p.job.Options, skimmed: new(ir.Module)}
	switch {
	case m.Out == "":
		p.Notes = append(p.Notes, fmt.Sprintf("%s was left alone: a link leads out of %s, to %s", e.Path, e.Root, e.Real))
		return nil
	case p.job.Out == "" && !fspath.IsFile(m.In):
		return infile.Error(m.In, ErrStream)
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
	bytesOf := map[ir.SectionID]int{}
	for _, s := range m.skimmed.Sections {
		bytesOf[s.ID] = s.Len()
	}
	shaped := bytesOf[ir.CodeSection] <= maxWrapperCode && bytesOf[ir.DataSection] >= minWrapperPayload
	m.Wrapper = outline.IsWrapper(m.Input) || e.Root != "" && shaped
	m.alone = e.Root == "" && !slices.ContainsFunc(p.job.Paths, func(path string) bool {
		return fspath.IsFolder(path) && fspath.IsWithin(m.In, path)
	})
	p.Modules = append(p.Modules, m)
	return nil
}

// planModule adds the module's files to the plan, still without their contents.
func (p *Plan) planModule(m *Module) error {
	if !m.Wrapper {
		if err := p.planSideFiles(m); err != nil {
			return err
		}
	}
	f := file{module: m, old: m.source, binary: true, pick: func(r *outline.Result) []byte {
		if m.text != nil {
			return m.text
		}
		return r.Module
	}}
	if !p.succeeds(m) {
		p.job.Inputs = append(p.job.Inputs, m.In)
		f.to, f.through = m.Out, true
		p.add(f)
		return nil
	}
	for _, home := range m.homes() {
		f.from, f.to = home, m.successor(home)
		p.add(f)
	}
	return nil
}

// succeeds reports whether the output stands for the input, rather than being a file of its own.
func (p *Plan) succeeds(m *Module) bool { return p.job.Out == "" || m.inPlace() }

// successor returns the output's path for one of the module's homes.
func (m *Module) successor(home string) string {
	if home == m.In {
		return m.Out
	}
	return home
}

// maxBytesAtOnce bounds the modules that are outlined at one time, and so the
// memory. A larger one runs alone, and has work enough for every processor.
const maxBytesAtOnce = 64 << 20

// outlineAll gives the planned files their contents.
func (p *Plan) outlineAll(ctx context.Context) error {
	p.shareProgress()
	// With the largest first, the processors finish at about the same time.
	queue := slices.Clone(p.Modules)
	slices.SortStableFunc(queue, func(a, b *Module) int { return cmp.Compare(len(b.Input), len(a.Input)) })
	memory := semaphore.NewWeighted(maxBytesAtOnce)
	work := func(i int) error {
		weight := int64(min(len(queue[i].Input), maxBytesAtOnce))
		if err := memory.Acquire(ctx, weight); err != nil {
			return err
		}
		defer memory.Release(weight)
		return p.outline(ctx, queue[i])
	}
	if err := parallel.For(ctx, len(queue), func() func(int) error { return work }); err != nil {
		return err
	}
	if err := keepTwins(ctx, queue); err != nil {
		return err
	}
	for _, m := range p.Modules {
		if err := m.printText(ctx); err != nil {
			return err
		}
	}
	p.files = slices.DeleteFunc(p.files, func(f *file) bool {
		f.made = f.pick(f.module.Result)
		f.new = f.made
		return f.made == nil
	})
	p.noteLeftBehind()
	return nil
}

// shareProgress has the modules report as one, each by its size.
func (p *Plan) shareProgress() {
	report := p.job.Options.Progress
	if report == nil || len(p.Modules) == 1 {
		return
	}
	var mu sync.Mutex
	var allBytes, doneBytes float64
	for _, m := range p.Modules {
		size, before := float64(len(m.Input)), 0.0
		allBytes += size
		m.opts.Progress = func(_ string, done float64) {
			mu.Lock()
			defer mu.Unlock()
			doneBytes += (done - before) * size
			before = done
			report(filepath.Base(m.In), doneBytes/allBytes)
		}
	}
}

func (p *Plan) outline(ctx context.Context, m *Module) (err error) {
	start := time.Now()
	defer func() { m.Took = time.Since(start) }()
	if m.Wrapper || m.spared {
		return m.leave(ctx, outline.DebugOptions{})
	}
	m.Result, err = outline.Run(ctx, m.Input, m.opts)
	if errors.Is(err, debuginfo.ErrSourceMap) && m.opts.Debug.SourceMap != nil {
		return infile.Error(m.described[0], err)
	} else if err != nil {
		return infile.Error(m.In, err)
	}

	// A module that gains nothing may still grow, by the new names of its side files.
	linkBytes := func(module []byte) int {
		sourceMap, dwarf := linksOf(module)
		return len(sourceMap) + len(dwarf)
	}
	longer := linkBytes(m.Result.Module) - linkBytes(m.Input)
	switch {
	case len(m.Result.Module) <= len(m.Input) || longer <= 0:
	case m.inPlace() && p.job.Side == SideFiles{} && !m.opts.Debug.StripDWARF:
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
	opts := m.opts
	opts.Debug = debug
	m.Result, err = outline.Measure(ctx, m.Input, opts)
	return infile.Error(m.In, err)
}

// printText makes the output's text, if its name asks for that.
func (m *Module) printText(ctx context.Context) (err error) {
	var dropped []string
	if infile.HasTextName(m.Out) {
		m.text, dropped, err = convert.Text(ctx, m.Result.Module)
	}
	if len(dropped) > 0 {
		m.note("left out of the text, which has no byte offsets: %s", strings.Join(dropped, ", "))
	}
	return infile.Error(m.Out, err)
}

// Changed reports whether the output is another module than the input.
func (m *Module) Changed() bool { return !bytes.Equal(m.Input, m.Result.Module) }
