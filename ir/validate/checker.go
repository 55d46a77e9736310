package validate

// The stacks of the validation algorithm.
// https://webassembly.github.io/spec/core/appendix/algorithm.html

import (
	"cmp"
	"fmt"
	"slices"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
)

// unknown is the type of an operand that dead code takes from nowhere.
const unknown ir.ValType = 0

// A Checker checks code one instruction at a time. Its first error sticks until
// the next Begin.
type Checker struct {
	env    *Env
	m      *ir.Module
	locals []ir.ValType
	params int
	stack  []ir.ValType
	frames []frame
	floor  int // the height of the stack where the innermost frame begins
	low    int
	popped []ir.ValType

	// Locals that have no default may be read only after a write in the same
	// or an enclosing block.
	written []bool
	writes  []uint32

	// What the quick way needs: the rules, and how many of the first locals are always initialised.
	rules       *ruleTable
	quickLocals uint64

	err *Error
}

type frame struct {
	op              ir.Opcode // the latest opening or dividing one
	params, results []ir.ValType
	height, writes  int
	dead            bool
}

// NewChecker returns a Checker for code of env's module.
func (env *Env) NewChecker() *Checker {
	return &Checker{env: env, m: env.Module, rules: rulesFor(env.Module)}
}

// Func checks f as the function at an index.
func (c *Checker) Func(index uint32, f *ir.Func) error {
	c.BeginFunc(f)
	for i := 0; i < len(f.Instrs) && c.err == nil; i++ {
		_ = c.Step(&f.Code, f.Instrs[i]) // kept in c.err
	}
	if !c.Done() {
		c.fail("the function has no end")
	}
	if c.err == nil {
		return nil
	}
	c.err.Place = fmt.Sprintf("function %d", index)
	c.err.Offset = cmp.Or(c.err.Offset, f.Body)
	return c.err
}

// BeginFunc starts on the body of f.
func (c *Checker) BeginFunc(f *ir.Func) {
	t := &c.m.Types[f.Type]
	c.Begin(t.Params, f.Locals, t.Results)
}

// Begin starts on a body with this signature and these locals.
func (c *Checker) Begin(params []ir.ValType, locals []ir.Locals, results []ir.ValType) {
	c.forget(0)
	c.err = nil
	c.stack = c.stack[:0]
	c.floor = 0
	c.low = 0
	c.frames = append(c.frames[:0], frame{op: ir.OpBlock, results: results})
	c.locals = append(c.locals[:0], params...)
	c.params = len(params)
	c.beginQuick()
	for _, l := range locals {
		c.AddLocals(l)
	}
}

// AddLocals declares more locals.
func (c *Checker) AddLocals(l ir.Locals) {
	if uint64(len(c.locals))+uint64(l.Count) > ir.MaxLocals {
		c.fail("too many locals: the limit is %d", ir.MaxLocals)
	} else if c.valType(l.Type) {
		if l.Type.Defaultable() && c.quickLocals == uint64(len(c.locals)) {
			c.quickLocals += uint64(l.Count)
		}
		c.locals = l.AppendTypes(c.locals)
	}
}

// general is Step for any instruction.
func (c *Checker) general(code *ir.Code, in ir.Instr) error {
	c.low, c.popped = len(c.stack), c.popped[:0]
	if c.Done() {
		c.fail("code after the final end")
	} else if c.err == nil {
		c.instr(code, in)
	}
	if c.err == nil {
		return nil
	}
	c.err.Offset = cmp.Or(c.err.Offset, in.Pos)
	return c.err
}

// Err returns the first error since Begin, which may be one in the locals.
func (c *Checker) Err() error {
	if c.err == nil {
		return nil
	}
	return c.err
}

// Done reports whether the final end has been seen.
func (c *Checker) Done() bool { return len(c.frames) == 0 }

// Locals returns the types of the parameters and locals.
func (c *Checker) Locals() []ir.ValType { return c.locals }

// Stack returns the types on the whole stack, bottom first, until the next
// Step. In dead code a type may be unknown, and is then zero or no real type.
func (c *Checker) Stack() []ir.ValType { return c.stack }

// Low returns the least height that the stack had during the last Step: what
// lay above it was popped, and what lies above it now was pushed.
func (c *Checker) Low() int { return c.low }

// Operands returns the types that the last Step demanded of its operands, the
// topmost first. Where any type would do, it gives the operand's own.
func (c *Checker) Operands() []ir.ValType { return c.popped }

// Floor returns the height of the stack at which the innermost block begins.
func (c *Checker) Floor() int { return c.floor }

// Depth returns the number of labels in scope, the function's included.
func (c *Checker) Depth() int { return len(c.frames) }

// Dead reports whether the innermost block has passed an instruction that never
// falls through. A block that opens in dead code is not itself dead.
func (c *Checker) Dead() bool { return !c.Done() && slice.Last(c.frames).dead }

// LabelTypes returns what a branch to a label carries.
func (c *Checker) LabelTypes(label uint32) []ir.ValType {
	if !c.known("label", label, len(c.frames)) {
		return nil
	}
	f := &c.frames[len(c.frames)-1-int(label)]
	if f.op == ir.OpLoop {
		return f.params
	}
	return f.results
}

func (c *Checker) fail(format string, args ...any) {
	if c.err == nil {
		c.err = &Error{Cause: fmt.Sprintf(format, args...)}
	}
}

func (c *Checker) push(t ir.ValType) { c.stack = append(c.stack, t) }

// pushAll is the only way for the stack to grow faster than the code.
func (c *Checker) pushAll(types []ir.ValType) {
	c.stack = append(c.stack, types...)
	if len(c.stack) > ir.MaxOperands {
		c.fail("too many values on the stack: the limit is %d", ir.MaxOperands)
	}
}

func (c *Checker) popAny() ir.ValType {
	t := c.take()
	c.popped = append(c.popped, t)
	return t
}

func (c *Checker) take() ir.ValType {
	top := len(c.stack) - 1
	if top < c.floor {
		if !c.Dead() {
			c.fail("type mismatch: an operand is missing")
		}
		return unknown
	}
	t := c.stack[top]
	c.stack = c.stack[:top]
	c.low = min(c.low, top)
	return t
}

func (c *Checker) pop(want ir.ValType) {
	c.popped = append(c.popped, want)
	if got := c.take(); got != want {
		c.require(got, want)
	}
}

// popAll pops types, the last one first.
func (c *Checker) popAll(types ...ir.ValType) {
	if rest := len(c.stack) - len(types); len(types) > 1 && rest >= c.floor && slices.Equal(c.stack[rest:], types) {
		first := len(c.popped)
		c.popped = append(c.popped, types...)
		slices.Reverse(c.popped[first:])
		c.stack = c.stack[:rest]
		c.low = min(c.low, rest)
		return
	}
	for _, t := range slices.Backward(types) {
		c.pop(t)
	}
}

func (c *Checker) popRef() ir.ValType {
	t := c.popAny()
	if t != unknown && !t.IsRef() {
		c.fail("type mismatch: expected a reference, found %s", t)
	}
	if !t.IsRef() {
		return ir.Ref(heapBottom, false)
	}
	return t
}

func (c *Checker) require(got, want ir.ValType) {
	if c.err == nil && !c.env.Matches(got, want) {
		c.fail("type mismatch: expected %s, found %s", want, got)
	}
}

func (c *Checker) requireAll(got, want []ir.ValType) {
	if c.err == nil && !c.env.allMatch(got, want) {
		c.fail("type mismatch: expected %v, found %v", want, got)
	}
}

// open begins a frame whose code finds these values on the stack.
func (c *Checker) open(op ir.Opcode, params, results, values []ir.ValType) {
	c.floor = len(c.stack)
	c.frames = append(c.frames, frame{op: op, params: params, results: results, height: c.floor, writes: len(c.writes)})
	c.pushAll(values)
}

func (c *Checker) close() frame {
	f := *slice.Last(c.frames)
	c.popAll(f.results...)
	if len(c.stack) > f.height {
		c.fail("type mismatch: %v left over at the end of a block", c.stack[f.height:])
	}
	c.forget(f.writes)
	slice.Pop(&c.frames)
	if !c.Done() {
		c.floor = slice.Last(c.frames).height
	}
	return f
}

func (c *Checker) forget(keep int) {
	for _, local := range c.writes[keep:] {
		c.written[local] = false
	}
	c.writes = c.writes[:keep]
}

func (c *Checker) die() {
	c.stack = c.stack[:c.floor]
	c.low = c.floor
	slice.Last(c.frames).dead = true
}
