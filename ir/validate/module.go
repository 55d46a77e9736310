// Package validate checks that a module is well-typed.
//
// Module checks a whole module. A Checker takes code one instruction at a time
// and shows the types on the stack, for whoever builds or analyses code.
//
// https://webassembly.github.io/spec/core/valid/
package validate

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/hashicorp/go-set/v3"

	"wasm-outline/internal/parallel"
	"wasm-outline/ir"
)

// An Error says where and why a module is invalid.
type Error struct {
	Offset uint32 // of the instruction or the section; 0 if the module was not decoded
	Place  string // such as "function 3"
	Cause  string

	// For a fault in the declarations, the section and the index in its space.
	Section ir.SectionID
	Entry   int
}

func (e *Error) Error() string {
	text := e.Cause
	if e.Place != "" {
		text = e.Place + ": " + text
	}
	if e.Offset != 0 {
		text = fmt.Sprintf("offset %#x: %s", e.Offset, text)
	}
	return text
}

// Module checks m, its functions in parallel. An invalid module gives an *Error.
func Module(ctx context.Context, m *ir.Module) error {
	env, err := Declarations(m)
	if err != nil {
		return err
	}
	first := m.NumImported(ir.ExternFunc)
	return parallel.For(ctx, len(m.Funcs)-first, func() func(int) error {
		c := env.NewChecker()
		return func(i int) error { return c.Func(uint32(first+i), &m.Funcs[first+i]) }
	})
}

// An Env is what code is checked against. Checkers may share one, as long as
// the module does not change meanwhile.
type Env struct {
	Module   *ir.Module
	registry Registry
	ids      TypeIDs
	declared []bool // functions that ref.func may name
}

// Declarations checks all of m but the bodies of its functions.
func Declarations(m *ir.Module) (*Env, error) {
	env := &Env{Module: m, declared: make([]bool, len(m.Funcs))}
	if err := env.Refresh(); err != nil {
		return nil, err
	}
	d := declarations{Checker: env.NewChecker()}
	d.all()
	return env, d.first
}

// Refresh checks and takes in types that were appended to the module. Appended
// functions and globals need no refresh.
func (env *Env) Refresh() error {
	m, known := env.Module, len(env.ids)
	if known == len(m.Types) {
		return nil
	}
	var err error
	if len(m.Types) > ir.MaxTypes {
		err = fmt.Errorf("more than %d types", ir.MaxTypes)
	} else {
		env.ids, err = env.registry.Register(m, env.ids)
	}
	entry := min(len(env.ids), len(m.Types)-1)
	for i := known; i < len(m.Types) && err == nil; i++ {
		if t := &m.Types[i]; len(t.Supers) > 0 && !env.extends(t, &m.Types[t.Supers[0]]) {
			entry, err = i, fmt.Errorf("sub type %d does not match its supertype, or that is final", i)
		}
	}
	if err != nil {
		const id = ir.TypeSection
		return &Error{Offset: m.Section(id).Start, Cause: err.Error(), Section: id, Entry: entry}
	}
	return nil
}

// Matches reports whether a value of type a may stand where a b is wanted.
func (env *Env) Matches(a, b ir.ValType) bool {
	return a == b || a == unknown || env.registry.Subtype(env.ids.Canonical(a), env.ids.Canonical(b))
}

func (env *Env) allMatch(a, b []ir.ValType) bool {
	return slices.Equal(a, b) || slices.EqualFunc(a, b, env.Matches)
}

func (env *Env) extends(t, super *ir.Type) bool {
	if !super.Open || t.Kind != super.Kind || len(t.Fields) < len(super.Fields) {
		return false
	}
	for i, want := range super.Fields {
		got := t.Fields[i]
		// A field that can be written must have the very same type.
		fits := env.Matches(got.Type, want.Type) && (!got.Mutable || env.Matches(want.Type, got.Type))
		if got.Mutable != want.Mutable || !fits {
			return false
		}
	}
	return env.allMatch(super.Params, t.Params) && env.allMatch(t.Results, super.Results)
}

// declarations checks the sections, borrowing a Checker for its look-ups.
type declarations struct {
	*Checker
	first error
}

// each checks the entries of a section, up to the first failure in the module.
func (d *declarations) each(id ir.SectionID, noun string, n int, check func(i int)) {
	for i := 0; i < n && d.first == nil; i++ {
		check(i)
		if d.err != nil {
			d.err.Place = fmt.Sprintf("%s %d", noun, i)
			d.err.Section = id
			d.err.Entry = i
			if d.err.Offset == 0 {
				d.err.Offset = max(d.m.Section(id).Start, d.m.Section(ir.ImportSection).Start)
			}
			d.first = d.err
		}
	}
}

func (d *declarations) all() {
	m := d.m
	importedGlobals := m.NumImported(ir.ExternGlobal)
	importedTables := m.NumImported(ir.ExternTable)
	d.each(ir.FunctionSection, "function", len(m.Funcs), func(i int) { d.definedType(m.Funcs[i].Type, ir.FuncKind) })
	d.each(ir.GlobalSection, "global", len(m.Globals), func(i int) {
		if g := &m.Globals[i]; d.valType(g.Type) && i >= importedGlobals {
			d.constant(&g.Init, g.Type, i)
		}
	})
	d.each(ir.TableSection, "table", len(m.Tables), func(i int) {
		t := &m.Tables[i]
		d.limits(t.Limits, math.MaxUint32, math.MaxUint64, "table size")
		switch {
		case !d.valType(t.Elem) || i < importedTables:
		case len(t.Init.Instrs) > 0:
			d.constant(&t.Init, t.Elem, importedGlobals)
		case !t.Elem.Defaultable():
			d.fail("type mismatch: a table of %s needs an initialiser", t.Elem)
		}
	})
	d.each(ir.MemorySection, "memory", len(m.Memories), d.memoryType)
	d.each(ir.TagSection, "tag", len(m.Tags), func(i int) {
		if len(d.definedType(m.Tags[i].Type, ir.FuncKind).Results) > 0 {
			d.fail("non-empty tag result type")
		}
	})
	names := set.New[string](len(m.Exports))
	d.each(ir.ExportSection, "export", len(m.Exports), func(i int) {
		e := m.Exports[i]
		if !names.Insert(e.Name) {
			d.fail("duplicate export name %q", e.Name)
		}
		if d.known(e.Kind.String(), e.Index, m.Count(e.Kind)) && e.Kind == ir.ExternFunc {
			d.env.declared[e.Index] = true
		}
	})
	if m.Start != nil {
		d.each(ir.StartSection, "start", 1, func(int) {
			if !d.funcType(*m.Start).SameSignature(nil, nil) {
				d.fail("the start function must take and return nothing")
			}
		})
	}
	d.each(ir.ElementSection, "element segment", len(m.Elems), d.elemSegment)
	d.each(ir.DataSection, "data segment", len(m.Datas), func(i int) {
		if s := &m.Datas[i]; s.Mode == ir.Active {
			d.constant(&s.Offset, d.addr(s.Memory), len(m.Globals))
		}
	})
}

func (d *declarations) limits(l ir.Limits, max32, max64 uint64, what string) {
	bound := max32
	if l.Is64 {
		bound = max64
	}
	if l.Min > bound || l.HasMax && l.Max > bound {
		d.fail("%s must be at most %d", what, bound)
	} else if l.HasMax && l.Min > l.Max {
		d.fail("size minimum must not be greater than maximum")
	}
}

func (d *declarations) memoryType(i int) {
	switch mem := &d.m.Memories[i]; {
	case i >= ir.MaxMemories:
		d.fail("more than %d memories", ir.MaxMemories)
	case mem.Shared && !mem.HasMax:
		d.fail("shared memory must have maximum")
	case mem.PageSize() == 1:
		d.limits(mem.Limits, math.MaxUint32, math.MaxUint64, "memory size")
	case mem.PageSize() == 1<<16:
		d.limits(mem.Limits, 1<<16, 1<<48, "memory size")
	default:
		d.fail("invalid custom page size")
	}
}

func (d *declarations) elemSegment(i int) {
	e := &d.m.Elems[i]
	if !d.valType(e.Type) {
		return
	}
	if e.Mode == ir.Active {
		table := d.table(e.Table)
		d.require(e.Type, table.Elem)
		d.constant(&e.Offset, table.AddrType(), len(d.m.Globals))
	}
	for _, f := range e.Funcs {
		if d.known("function", f, len(d.m.Funcs)) {
			d.env.declared[f] = true
		}
	}
	for j := range e.Exprs {
		d.constant(&e.Exprs[j], e.Type, len(d.m.Globals))
	}
}

// constant checks an initialiser, which sees only so many globals.
func (d *declarations) constant(code *ir.Code, t ir.ValType, globals int) {
	if d.err != nil {
		return
	}
	d.Begin(nil, nil, []ir.ValType{t})
	for _, in := range code.Instrs {
		switch {
		case in.Op != ir.OpEnd && !in.Op.Has(ir.EffectConst):
			d.fail("constant expression required, found %s", in.Op)
		case in.Op == ir.OpGlobalGet:
			if d.known("global", in.Index(), globals) && d.m.Globals[in.Index()].Mutable {
				d.fail("constant expression required, found a mutable global")
			}
		case in.Op == ir.OpRefFunc && d.known("function", in.Index(), len(d.m.Funcs)):
			d.env.declared[in.Index()] = true
		}
		if d.Step(code, in) != nil {
			return
		}
	}
	if !d.Done() {
		d.fail("the expression has no end")
	}
}
