package outline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"wasm-outline/internal/component"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/text"
	"wasm-outline/outline/internal/pass"
	"wasm-outline/outline/internal/repeat"
	"wasm-outline/outline/internal/survey"
	"wasm-outline/outline/internal/unit"
	"wasm-outline/stringify"
)

// ExplainOptions say how much to explain.
type ExplainOptions struct {
	// Top is how many taken repeats to list, and how many refused ones.
	Top int
	// Func, if set, picks functions to show, as a pattern of Options.Keep does.
	Func string
}

// An Explanation says what a run does to a module, and why it does no more.
type Explanation struct {
	Result
	// Passes has what each pass saved, if anything, in their order. Predicted is what
	// the cost model expected of outlining.
	Passes    []PassSaving
	Predicted int
	// Taken and Refused are the repeats with the greatest savings, in order.
	Taken, Refused []Repeat
	// Remaining divides up the code that is left after the last round, the most first.
	Remaining []Remainder
	Functions []FuncExplanation
}

// A PassSaving is the bytes that the module lost in one pass.
type PassSaving struct {
	Name  string
	Bytes int
}

// A Reason says why code was not outlined. Code that lies in several refused
// repeats is put down to the one that came closest to paying.
type Reason struct {
	// Filter names the stage that refused.
	Filter string
	// Text says what is true of the code.
	Text string
}

// A Repeat is one that became a helper, or one that was refused.
type Repeat struct {
	Sites  int
	Saving int      // as predicted; for a refused one, at best
	Code   []string // an instruction a line, indented

	Helper    *Helper // nil for a refused one
	Signature string
	Round     int

	Reason Reason // of a refused one
}

// A Remainder is the bytes of code that stay for one reason.
type Remainder struct {
	Reason Reason
	Bytes  int
}

// A FuncExplanation shows one function at each stage.
type FuncExplanation struct {
	Index         uint32 // in the input
	Name          string
	Symbols       []Symbol
	Before, After []string
}

// A Symbol is one element of the string that the first round searches.
type Symbol struct {
	Separator bool
	Number    uint32 // separators count from 1
	Text      string
}

// Explain outlines a core module as Run does, and gives an account of it.
func Explain(ctx context.Context, module []byte, opts Options, what ExplainOptions) (*Explanation, error) {
	if component.Is(module) {
		return nil, errors.New("a component, where a core module is needed")
	}
	file, err := open(ctx, module, opts)
	if err != nil {
		return nil, err
	}
	shown := [][]uint32{nil}
	if what.Func != "" {
		if shown, err = file.matching(what.Func); err != nil {
			return nil, err
		}
	}
	best, err := file.best(ctx)
	if err != nil {
		return nil, err
	}

	// Runs are reproducible, so the one that won can be made again, and watched.
	winner := best.modules[0].recipe
	u, err := cmp.Or(winner, &recipe{input: file.modules[0], goal: opts.goal()}).newUnit(ctx) // else with no allowance
	if err != nil {
		return nil, err
	}
	e := &explainer{result: &Explanation{Result: best.Result}, top: max(what.Top, 0), size: u.FinalSize()}
	if err := e.showFunctions(ctx, u, shown[0]); err != nil {
		return nil, err
	}
	observe := func(p pass.Pass) error { return e.observe(ctx, p, u) }
	if _, err := pass.Run(ctx, u, pass.Hooks{After: observe}); err != nil {
		return nil, err
	}
	if winner == nil {
		e.result.Passes = nil
	}
	e.listTaken(u)
	return e.result, nil
}

type explainer struct {
	result *Explanation
	top    int
	size   int // of the unit after the last pass
}

func (e *explainer) observe(ctx context.Context, p pass.Pass, u *unit.Unit) error {
	size := u.FinalSize()
	e.credit(cmp.Or(p.Serves, p.Name), e.size-size)
	e.size = size
	if p.Name != pass.OutlineEnd {
		return nil
	}

	var s survey.Survey
	if err := pass.Survey(ctx, u, &s); err != nil {
		return err
	}
	for reason, bytes := range s.Bytes(u) {
		if bytes > 0 {
			e.result.Remaining = append(e.result.Remaining, Remainder{reasonOf(repeat.Reason(reason)), bytes})
		}
	}
	slices.SortStableFunc(e.result.Remaining, func(a, b Remainder) int { return cmp.Compare(b.Bytes, a.Bytes) })
	for _, r := range s.Largest(e.top) {
		code := &u.Module.Funcs[r.Start.Func].Code
		e.result.Refused = append(e.result.Refused, Repeat{
			Sites: r.Sites, Saving: r.Saving, Reason: reasonOf(r.Reason),
			Code: lines(code, code.Instrs[r.Start.At:][:r.Length]),
		})
	}
	return nil
}

// credit adds to a pass's saving.
func (e *explainer) credit(name string, bytes int) {
	passes := &e.result.Passes
	if i := slices.IndexFunc(*passes, func(p PassSaving) bool { return p.Name == name }); i >= 0 {
		bytes += (*passes)[i].Bytes
		*passes = slices.Delete(*passes, i, i+1)
	}
	if bytes != 0 {
		*passes = append(*passes, PassSaving{Name: name, Bytes: bytes})
	}
}

func reasonOf(r repeat.Reason) Reason { return Reason{Filter: r.Filter(), Text: r.String()} }

// listTaken lists the best helpers, after the last pass.
func (e *explainer) listTaken(u *unit.Unit) {
	var taken []Repeat
	for i := range e.result.Helpers {
		h := &e.result.Helpers[i]
		chosen := u.Funcs[h.Index].Helper
		taken = append(taken, Repeat{Helper: h, Sites: chosen.Sites, Saving: chosen.Saving, Round: chosen.Round})
		e.result.Predicted += chosen.Saving
	}
	slices.SortStableFunc(taken, func(a, b Repeat) int { return cmp.Compare(b.Saving, a.Saving) })
	for _, r := range taken[:min(len(taken), e.top)] {
		t := u.Module.FuncType(r.Helper.Index)
		r.Signature, r.Code = fmt.Sprintf("%v -> %v", t.Params, t.Results), body(&u.Module.Funcs[r.Helper.Index])
		e.result.Taken = append(e.result.Taken, r)
	}
}

// showFunctions takes the unit before the first pass.
func (e *explainer) showFunctions(ctx context.Context, u *unit.Unit, shown []uint32) error {
	if len(shown) == 0 {
		return nil
	}
	after, err := binary.Decode(ctx, e.result.Module)
	if err != nil {
		return err
	}
	names := u.Input.Names()
	for _, index := range shown {
		f := FuncExplanation{
			Index: index, Name: names.First(index),
			Before: body(&u.Module.Funcs[index]), After: body(&after.Funcs[e.result.Funcs[index]]),
		}
		if f.Symbols, err = symbols(ctx, u, index); err != nil {
			return err
		}
		e.result.Functions = append(e.result.Functions, f)
	}
	return nil
}

// symbols returns the string of one function, whose symbols count from 0.
func symbols(ctx context.Context, u *unit.Unit, index uint32) ([]Symbol, error) {
	code, err := repeat.Symbols(u).Hash(ctx, u.Env, []uint32{index})
	if err != nil {
		return nil, err
	}
	f := &u.Module.Funcs[index].Code
	var out []Symbol
	add := func(description string) {
		s := Symbol{Number: code.Text[len(out)], Text: description, Separator: code.Places[len(out)] < 0}
		if s.Separator {
			s.Number = math.MaxUint32 - s.Number + 1
		}
		out = append(out, s)
	}
	w := stringify.StringifyWalker{
		Instr:     func(i int) { add(text.Instr(f, f.Instrs[i])) },
		Separator: func(why stringify.Separator, _ int) { add("(" + why.String() + ")") },
	}
	w.Walk(f)
	return out, nil
}

func body(f *ir.Func) []string { return lines(&f.Code, f.Instrs[:len(f.Instrs)-1]) }

func lines(code *ir.Code, instrs []ir.Instr) []string {
	const maxIndent = 20 // or deep code would take quadratic room
	out, depth := make([]string, len(instrs)), 0
	for i, in := range instrs {
		if in.Op.Has(ir.EffectEndsArm) {
			depth--
		}
		out[i] = strings.Repeat("  ", min(depth, maxIndent)) + text.Instr(code, in)
		if in.Op.Has(ir.EffectOpens | ir.EffectDivides) {
			depth++
		}
	}
	return out
}
