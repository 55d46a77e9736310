// Package equivalence proves that an outlined module behaves as its original.
//
// It reads both from their bytes and shares no analysis with the outliner. Everything
// but the code and the data (data.go) must be equal under the map of function indices.
//
// Where a function's code differs, the old and the new are run side by side on symbolic
// values, the new with its helpers inlined (paths.go, try.go). An instruction is silent
// if it only moves a value between the stack, locals, arguments and results, and each
// side runs its silent instructions alone (side.go, stack.go). Every other instruction
// must come on both sides in the same order, with equal operands, and both sides must
// branch and join at the same points. An if and a br_if count as the same two-way branch.
// The witness names the labels that only one side has.
//
// Locals are not matched by name. A read gives "what that local held where this
// stretch of code began". The claim that two such values are equal is carried back along
// every path that leads there, until it reaches writes (proof.go). So a write that was
// lost fails the check exactly if some path can still use it.
package equivalence

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"wasm-outline/internal/parallel"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/validate"
)

// A Witness tells Check where to look. A wrong one can only make the check fail.
type Witness struct {
	// Funcs gives the new index of each old function. All others are helpers.
	Funcs []uint32
	// Wrapped are the helpers that begin with a block which the old code lacks.
	Wrapped []uint32
	// Flagged are the helpers whose first result is a constant for a br_if at the site.
	Flagged []uint32
	// Adders are the helpers that add a displacement to an address (offsets.go).
	Adders []uint32
	Data   DataWitness
	// Respelt goes by old function. It may be shorter than Funcs.
	Respelt []Respellings
}

// An Error names a function whose new code could not be shown to equal the old.
type Error struct {
	Func                 uint32 // its old index
	OldOffset, NewOffset uint32
	Cause                string
}

func (e *Error) Error() string {
	return fmt.Sprintf("function %d: %s (input offset %#x, output offset %#x)",
		e.Func, e.Cause, e.OldOffset, e.NewOffset)
}

// Check returns nil if after is valid and behaves as before, a valid module,
// does. A function that differs gives an *Error.
func Check(ctx context.Context, before, after []byte, witness Witness) error {
	c := &comparison{before: before, after: after, funcs: witness.Funcs, respelt: witness.Respelt}
	var err error
	if c.old, err = binary.Skim(before); err != nil {
		return err
	}
	if c.new, err = binary.Skim(after); err != nil {
		return err
	}
	if c.env, err = validate.Declarations(c.new); err != nil {
		return err
	}
	if err := c.loadHelpers(ctx, witness); err != nil {
		return err
	}
	if err := c.compareDeclarations(witness.Data.Rewritten); err != nil {
		return err
	}
	if witness.Data.Rewritten {
		if err := c.checkData(ctx, witness.Data); err != nil {
			return err
		}
	}
	c.numScratch = countScratch(c.new.Globals[len(c.old.Globals):])
	first := c.old.NumImported(ir.ExternFunc)
	return parallel.For(ctx, len(c.old.Funcs)-first, func() func(int) error {
		p := newProver(c)
		return func(i int) error { return p.check(uint32(first + i)) }
	})
}

type comparison struct {
	before, after []byte
	old, new      *ir.Module
	env           *validate.Env // of new
	funcs         []uint32
	respelt       []Respellings
	numScratch    uint32
	helpers       []*body // by new index; nil for a function that has an old one
}

func (c *comparison) loadHelpers(ctx context.Context, witness Witness) error {
	if len(c.funcs) != len(c.old.Funcs) {
		return errors.New("the map of functions is not of this module")
	}
	paired := make([]bool, len(c.new.Funcs))
	for old, index := range c.funcs {
		if int(index) >= len(paired) || paired[index] || !c.mayPair(uint32(old), index) {
			return fmt.Errorf("function %d has no counterpart of its type", old)
		}
		paired[index] = true
	}
	c.helpers = make([]*body, len(paired))
	err := parallel.For(ctx, len(paired), func() func(int) error {
		checker := c.env.NewChecker()
		return func(i int) error {
			if paired[i] || c.new.Funcs[i].Imported() {
				return nil
			}
			c.helpers[i] = new(body)
			return c.helpers[i].load(c.after, c.new, uint32(i), checker)
		}
	})
	if err != nil {
		return err
	}
	for _, index := range slices.Concat(witness.Wrapped, witness.Flagged, witness.Adders) {
		if int(index) >= len(paired) || c.helpers[index] == nil {
			return fmt.Errorf("function %d is no helper", index)
		}
	}
	for _, index := range witness.Wrapped {
		c.helpers[index].passed[0] = c.helpers[index].Instrs[0].Op == ir.OpBlock
	}
	for _, index := range witness.Flagged {
		c.helpers[index].flagged = true
	}
	return c.loadAdders(witness.Adders)
}

// mayPair reports whether two functions have one type and, if either is imported, one index.
func (c *comparison) mayPair(oldIndex, newIndex uint32) bool {
	a, b := &c.old.Funcs[oldIndex], &c.new.Funcs[newIndex]
	if a.Imported() || b.Imported() {
		return a.Type == b.Type && oldIndex == newIndex
	}
	return a.Type == b.Type
}

// compareDeclarations encodes all that the modules must share, and compares the bytes.
func (c *comparison) compareDeclarations(dataRewritten bool) error {
	old, err := binary.Skim(c.before) // a copy to renumber
	if err != nil {
		return err
	}
	for code := range old.Initializers() {
		c.renumber(code)
	}
	for _, e := range old.Elems {
		for i, f := range e.Funcs {
			e.Funcs[i] = c.funcs[f]
		}
	}
	for i, e := range old.Exports {
		if e.Kind == ir.ExternFunc {
			old.Exports[i].Index = c.funcs[e.Index]
		}
	}
	if old.Start != nil {
		*old.Start = c.funcs[*old.Start]
	}
	keptTypes := len(c.new.Types) >= len(old.Types) && slices.Equal(c.new.RecGroups, old.RecGroups)
	keptGlobals := len(c.new.Globals) >= len(old.Globals)
	keptImports := len(c.new.Imports) == len(old.Imports) &&
		c.new.NumImported(ir.ExternGlobal) == old.NumImported(ir.ExternGlobal)
	if !keptTypes || !keptGlobals || !keptImports {
		return errors.New("types, globals or imports were lost or added")
	}
	for i, g := range c.new.Globals[len(old.Globals):] {
		// Another initialiser could trap.
		if len(g.Init.Instrs) != 2 || !g.Init.Instrs[0].Op.IsNumberConst() {
			return fmt.Errorf("the added global %d does not begin as a number", len(old.Globals)+i)
		}
	}
	shared := func(m ir.Module) []byte {
		m.Types, m.Globals = m.Types[:len(old.Types)], m.Globals[:len(old.Globals)]
		m.Funcs = m.Funcs[:m.NumImported(ir.ExternFunc)]
		m.Customs, m.Present = nil, 0
		if dataRewritten {
			m.Datas, m.Start = nil, nil
		}
		return binary.Encode(&m)
	}
	if !bytes.Equal(shared(*old), shared(*c.new)) {
		return errors.New("the modules differ outside their code")
	}
	return nil
}

func (c *comparison) renumber(code *ir.Code) {
	for i := range code.Instrs {
		if in := &code.Instrs[i]; in.Op.NamesFunc() {
			in.Imm = uint64(c.funcs[in.Index()])
		}
	}
}

// check proves one function of the old module equal to its counterpart.
func (p *prover) check(index uint32) error {
	if err := binary.DecodeBody(p.before, p.old, index, &p.oldBody.Func); err != nil {
		return err
	}
	p.renumber(&p.oldBody.Code)
	var claims Respellings
	if int(index) < len(p.respelt) {
		claims = p.respelt[index]
	}
	falseClaim := p.respell(claims)
	if falseClaim == nil {
		falseClaim = p.negate(claims.Negations)
	}
	if falseClaim != nil {
		falseClaim.Func = index
		return falseClaim
	}
	if err := p.newBody.load(p.after, p.new, p.funcs[index], p.checker); err != nil {
		return err
	}
	if slices.Equal(p.oldBody.Locals, p.newBody.Locals) && p.oldBody.Equal(&p.newBody.Code) {
		return nil
	}
	p.oldBody.resolve(p.old)
	p.oldBody.pass(claims.Passed)
	if err := p.prove(); err != nil {
		err.Func = index
		return err
	}
	return nil
}
