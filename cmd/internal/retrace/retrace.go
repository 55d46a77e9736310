// Package retrace turns a stack trace of an outlined module into the one that its
// input would have given: without the frames of helpers, and with the input's
// function indices, offsets, names, files and lines. It needs only the two modules.
// With the output and its symbols alone, it still folds the helpers and gives the names.
package retrace

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"wasm-outline/internal/component"
	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/pairing"
	"wasm-outline/ir"
)

// A File is a module or a component, and what errors call it.
type File struct {
	Name  string
	Bytes []byte
}

// A Retracer rewrites the traces of one output. It is for one goroutine.
type Retracer struct {
	// HasStaleMap says that the input's source map is of other code, and so gives no lines.
	HasStaleMap bool

	pairs []*modulePair
}

// New pairs the functions of out with those of in, from which it was made. The options
// bring the input's source map and external DWARF, if it has any. If in has no bytes,
// out stands in for it. symbols may be a twin or a symbol map of either module, or the
// input's source map.
func New(ctx context.Context, in, out, symbols File, side debuginfo.Options) (*Retracer, error) {
	pairs, err := readPairs(ctx, in, out)
	if err != nil {
		return nil, err
	}
	r := &Retracer{pairs: pairs}
	for _, p := range pairs {
		p.byName = indexNames(p.out.names.Funcs, len(p.out.Funcs))
		if p.lines, err = readLines(ctx, p.in, side); errors.Is(err, debuginfo.ErrStale) {
			r.HasStaleMap = len(pairs) == 1 // In a component it may be another module's.
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", cmp.Or(in.Name, out.Name), err)
		}
	}
	if symbols.Name != "" && len(pairs) > 0 {
		largest := slices.MaxFunc(pairs, func(a, b *modulePair) int { return len(a.in.File) - len(b.in.File) })
		if err := largest.addSymbols(ctx, symbols.Bytes); err != nil {
			return nil, fmt.Errorf("%s: %w", symbols.Name, err)
		}
	}
	for _, p := range pairs {
		if p.isAlone() {
			p.findHelpersByName()
		}
	}
	return r, nil
}

func readPairs(ctx context.Context, in, out File) (pairs []*modulePair, err error) {
	var before []*module
	if in.Bytes != nil {
		if before, err = readModules(ctx, in); err != nil {
			return nil, err
		}
	}
	after, err := readModules(ctx, out)
	if err != nil {
		return nil, err
	}
	unrelated := func(cause error) error { return fmt.Errorf("%s was not made from %s: %w", out.Name, in.Name, cause) }
	if in.Bytes != nil && len(before) != len(after) {
		return nil, unrelated(errors.New("it holds another number of core modules"))
	}
	for i, m := range after {
		p := &modulePair{out: m, totals: map[classIn]int{}, ends: map[uint32]bool{}}
		if in.Bytes == nil {
			p.in, p.funcs = pairWithItself(m)
		} else if p.funcs, err = pairFunctions(before[i], m); err != nil {
			return nil, unrelated(err)
		} else {
			p.in = before[i]
		}
		pairs = append(pairs, p)
	}
	return pairs, nil
}

// readLines takes a module's DWARF, or else its source map. It returns nil if there is neither.
func readLines(ctx context.Context, m *module, side debuginfo.Options) (*debuginfo.Lines, error) {
	if lines, _ := debuginfo.ReadDWARF(ctx, m.File, m.Module, side.ExternalDWARF); lines != nil {
		return lines, nil
	}
	lines, err := debuginfo.ReadSourceMap(m.File, m.Module, side.SourceMap)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", debuginfo.ErrSourceMap, err)
	}
	return lines, ctx.Err()
}

func readModules(ctx context.Context, file File) (modules []*module, err error) {
	cores, err := component.Modules(file.Bytes)
	for i := 0; i < len(cores) && err == nil; i++ {
		var m *module
		m, err = readModule(ctx, cores[i].Bytes, cores[i].Offset)
		modules = append(modules, m)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	return modules, nil
}

// Counts says what became of the WebAssembly frames in some text.
type Counts struct {
	Retraced int // those of helpers too
	Orphaned int // left as they were: of helpers whose callers the trace lacks
}

// Copy writes the text of src to dst, with its stack traces rewritten. It passes
// each trace on as soon as the line after it has come.
func (r *Retracer) Copy(dst io.Writer, src io.Reader) (Counts, error) {
	in := bufio.NewReader(transform.NewReader(src, unicode.BOMOverride(transform.Nop)))
	t := &tracer{Retracer: r, out: bufio.NewWriter(dst)}
	for {
		text, err := in.ReadString('\n')
		for _, l := range splitLines(text) {
			t.add(l)
		}
		if err != nil {
			t.endTrace()
			if errors.Is(err, io.EOF) {
				err = nil
			}
			return t.counts, cmp.Or(t.out.Flush(), err)
		}
		if in.Buffered() == 0 {
			if err := t.out.Flush(); err != nil {
				return t.counts, err
			}
		}
	}
}

// A tracer holds the state of one Copy.
type tracer struct {
	*Retracer
	out    *bufio.Writer
	counts Counts

	frames []*frame // of the current trace, the innermost first
	trap   string   // what the engine gave as its cause, in lower case
}

func (t *tracer) add(l line) {
	if n := len(t.frames); n > 0 && t.frames[n-1].form.continues(t.frames[n-1], l.text) {
		t.frames[n-1].lines = append(t.frames[n-1].lines, l)
	} else if f := parseFrame(l); f != nil {
		t.frames = append(t.frames, f)
	} else {
		t.endTrace()
		t.write(l)
	}
	if cause, found := causeIn(l.text); found {
		t.trap = cause
	}
}

func (t *tracer) write(lines ...line) {
	for _, l := range lines {
		// A bufio.Writer keeps its error for Flush.
		_, _ = t.out.WriteString(l.text)
		_, _ = t.out.WriteString(l.end)
	}
}

// endTrace writes the frames that have been collected.
func (t *tracer) endTrace() {
	frames := t.frames
	if len(frames) == 0 {
		return
	}
	t.settleWAMR()
	t.identify(frames)
	folded := 0
	for next := 0; next < len(frames); {
		if frames[next].number == 0 {
			folded = 0
		}
		chain := chainAt(frames[next:])
		first, last := chain[0], chain[len(chain)-1]
		var callee *frame
		if next > 0 {
			callee = frames[next-1]
		}
		next += len(chain)
		switch p := last.pair; {
		case p != nil && p.funcs.Back[last.at.function] < pairing.Helper:
			t.counts.Retraced += len(chain)
			t.write(last.form.render(first.renumbered(folded), last, t.retrace(chain, callee))...)
			folded += len(chain) - 1
			continue
		case p != nil && p.isUnpacker(last.at.function) && callee != nil && callee.pair == p:
			t.counts.Retraced += len(chain)
			folded += len(chain)
			if last.suffix != "" {
				t.write(line{text: last.suffix, end: last.lines[0].end})
			}
			t.write(last.lines[1:]...)
			continue
		case p != nil && p.isHelper(last.at.function):
			t.counts.Orphaned += len(chain)
		}
		for _, f := range chain {
			t.write(f.renumbered(folded).lines...)
		}
	}
	t.frames, t.trap = nil, ""
}

// identify finds the module and the position of each frame that has one.
func (t *tracer) identify(frames []*frame) {
	for _, f := range frames {
		for _, p := range t.pairs {
			if at, ok := f.form.position(f, p); ok {
				f.pair, f.at = p, at
				break
			}
		}
	}
}

// chainAt returns the first frame and, while the last is a helper's, the one that called it.
func chainAt(frames []*frame) []*frame {
	n := 1
	for p := frames[0].pair; n < len(frames) && p != nil && frames[n].pair == p; n++ {
		if helper := frames[n-1].at.function; !p.isHelper(helper) || !frames[n].calls(helper) {
			break
		}
	}
	return frames[:n]
}

// calls reports whether f can be at a call to a function.
func (f *frame) calls(callee uint32) bool {
	isCall := func(in ir.Instr) bool { return in.Op == ir.OpCall && in.Index() == callee }
	code := f.pair.out.code(f.at.function)
	if f.at.instr == unknown {
		return len(f.homonyms) > 1 || slices.ContainsFunc(code, isCall)
	}
	return f.at.instr != entry && isCall(code[f.at.instr])
}

func (p *modulePair) isUnpacker(function uint32) bool {
	return p.out.Start != nil && *p.out.Start == function && p.isHelper(function)
}

// A result is a frame of the input.
type result struct {
	function uint32
	offsets  []uint32 // one, unless the trace lacks an offset and the code does not tell
	more     bool     // there are other candidates still
}

// retrace returns the input's frame for a chain. The callee is the frame before it, or nil.
func (t *tracer) retrace(chain []*frame, callee *frame) result {
	var positions []position
	for _, f := range slices.Backward(chain) {
		positions = append(positions, f.at)
	}
	p := chain[0].pair
	mayStop := func(in ir.Instr) bool { return mayCause(in.Op, t.trap) }
	if callee != nil {
		mayStop = func(in ir.Instr) bool { return p.mayLeadTo(in, callee) }
	}
	r := result{function: p.funcs.Back[positions[0].function]}
	// A name that several functions have does not tell whose code to look in.
	if len(chain[len(chain)-1].homonyms) <= 1 {
		r.offsets, r.more = p.offsets(positions, mayStop)
	}
	return r
}

// mayLeadTo reports whether a frame can lie on top of one that is at an instruction.
func (p *modulePair) mayLeadTo(in ir.Instr, callee *frame) bool {
	if !in.Op.IsDirectCall() {
		return in.Op.Has(ir.EffectCall)
	}
	isTailCall := func(in ir.Instr) bool { return in.Op.Has(ir.EffectCall) && in.Op.Has(ir.EffectReturn) }
	isCallee := callee.pair == p && (callee.at.function == in.Index() || slices.Contains(callee.homonyms, in.Index()))
	if isCallee || slices.ContainsFunc(p.out.code(in.Index()), isTailCall) {
		return true
	}
	return callee.pair != p && p.out.Funcs[in.Index()].Imported()
}
