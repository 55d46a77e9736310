package main

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
)

// This file generates modules of any size: the worst cases of a repeat finder,
// and one that looks like a compiler's output. Every function is (i32) -> i32.

type scaleCase struct {
	name     string
	n        int
	unit     string // what n counts
	generate func(n int) []byte
}

var scaleCases = []scaleCase{
	{"instruction", 1_000_000, "times one instruction", oneInstruction},
	{"functions", 100_000, "equal functions", equalFunctions},
	{"nesting", 50_000, "nested blocks", nestedBlocks},
	{"locals", 50_000, "locals in one function", manyLocals},
	{"ordinary", 20_000, "varied functions", ordinaryModule},
}

const (
	typeI32, typeFunc, typeEmpty = 0x7f, 0x60, 0x40

	opBlock, opLoop, opIf, opElse, opEnd, opBrIf, opCall = 0x02, 0x03, 0x04, 0x05, 0x0b, 0x0d, 0x10
	opGet, opSet, opLoad, opStore, opConst               = 0x20, 0x21, 0x28, 0x36, 0x41
	opLess, opClz, opAdd, opSub, opMul, opAnd, opShl     = 0x48, 0x67, 0x6a, 0x6b, 0x6c, 0x71, 0x74
)

// code is a run of encoded instructions.
type code []byte

// op appends an instruction with unsigned immediates.
func (c code) op(opcode byte, immediates ...int) code {
	c = append(c, opcode)
	for _, immediate := range immediates {
		c = binary.AppendUvarint(c, uint64(immediate))
	}
	return c
}

// constant appends an i32.const of a value that is not negative.
func (c code) constant(value int) code {
	c = c.op(opConst, value)
	if last := &c[len(c)-1]; *last&0x40 != 0 { // it would be read as the sign
		*last |= 0x80
		c = append(c, 0)
	}
	return c
}

// prefixed returns the parts after a count.
func prefixed(n int, parts ...[]byte) []byte {
	return append(binary.AppendUvarint(nil, uint64(n)), slices.Concat(parts...)...)
}

func sized(contents []byte) []byte { return prefixed(len(contents), contents) }

// function encodes a body that has so many locals beside its parameter.
func function(locals int, body code) []byte {
	return sized(slices.Concat([]byte{1}, prefixed(locals, []byte{typeI32}), body.op(opEnd)))
}

// assemble makes a module with a memory, and exports the last function.
func assemble(functions ...[]byte) []byte {
	n := len(functions)
	section := func(id byte, contents []byte) []byte { return append([]byte{id}, sized(contents)...) }
	return slices.Concat([]byte(preamble),
		section(typeSection, []byte{1, typeFunc, 1, typeI32, 1, typeI32}),
		section(functionSection, prefixed(n, make([]byte, n))),
		section(memorySection, []byte{1, 0, 1}),
		section(exportSection, prefixed(1, sized([]byte("run")), []byte{0}, prefixed(n-1))),
		section(codeSection, prefixed(n, functions...)))
}

func oneInstruction(n int) []byte {
	return assemble(function(0, append(code{}.op(opGet, 0), bytes.Repeat([]byte{opClz}, n)...)))
}

// scramble appends a few instructions that change the top of the stack.
func (c code) scramble() code {
	return c.constant(40503).op(opMul).op(opGet, 0).op(opLoad, 2, 8).op(opAdd).constant(0xffff).op(opAnd)
}

func equalFunctions(n int) []byte {
	body := code{}.op(opGet, 0).scramble().op(opClz).scramble()
	return assemble(slices.Repeat([][]byte{function(0, body)}, n)...)
}

func nestedBlocks(n int) []byte {
	open := code{}.op(opBlock, typeEmpty).op(opGet, 1).scramble().op(opSet, 1).op(opGet, 1).op(opBrIf, 0)
	body := code(slices.Concat(bytes.Repeat(open, n), bytes.Repeat([]byte{opEnd}, n)))
	return assemble(function(1, body.op(opGet, 1)))
}

// manyLocals writes each local in a branch and reads them all at the end, so
// that they are live together across as many blocks.
func manyLocals(n int) []byte {
	var body code
	for local := 1; local < n; local++ {
		body = body.op(opGet, 0).op(opIf, typeEmpty).op(opGet, local-1).scramble().op(opSet, local).op(opEnd)
	}
	body = body.op(opGet, 0)
	for local := 1; local < n; local++ {
		body = body.op(opGet, local).op(opAdd)
	}
	return assemble(function(n-1, body))
}

func ordinaryModule(n int) []byte {
	random := rand.New(rand.NewPCG(1, 1))
	functions := make([][]byte, n)
	for i := range functions {
		g := generator{Rand: random, locals: 2 + random.IntN(10), callees: i}
		functions[i] = function(g.locals-1, g.expression(g.statements(nil, 3), 2))
	}
	return assemble(functions...)
}

// A generator writes one random function.
type generator struct {
	*rand.Rand
	locals, callees int
}

// skewed returns a number below n, most often a small one, as indices and
// offsets are in real code.
func (g generator) skewed(n int) int { return g.IntN(1 + g.IntN(1+g.IntN(n))) }

func (g generator) expression(c code, depth int) code {
	switch choice := g.IntN(10); {
	case depth == 0 && choice < 3:
		return c.constant(g.skewed(1 << g.IntN(16)))
	case depth == 0 || choice < 2:
		return c.op(opGet, g.skewed(g.locals))
	case choice < 5:
		return g.expression(c, depth-1).op(opLoad, 2, 4*g.skewed(32))
	case choice < 6 && g.callees > 0:
		return g.expression(c, depth-1).op(opCall, g.skewed(g.callees))
	}
	operators := []byte{opAdd, opAnd, opSub, opShl, opMul}
	return g.expression(g.expression(c, depth-1), 0).op(operators[g.skewed(len(operators))])
}

func (g generator) statements(c code, depth int) code {
	condition := func(c code) code { return g.expression(g.expression(c, 1), 0).op(opLess) }
	for range 1 + g.IntN(2+2*depth) {
		switch choice := g.IntN(12); {
		case depth > 0 && choice == 0:
			c = condition(g.statements(c.op(opLoop, typeEmpty), depth-1)).op(opBrIf, 0).op(opEnd)
		case depth > 0 && choice == 1:
			c = g.statements(condition(c.op(opBlock, typeEmpty)).op(opBrIf, 0), depth-1).op(opEnd)
		case depth > 0 && choice == 2:
			c = g.statements(g.statements(condition(c).op(opIf, typeEmpty), depth-1).op(opElse), depth-1).op(opEnd)
		case choice < 7:
			c = g.expression(g.expression(c, 0), 2).op(opStore, 2, 4*g.skewed(32))
		default:
			c = g.expression(c, 3).op(opSet, g.skewed(g.locals))
		}
	}
	return c
}
