// Package text reads and writes WebAssembly's text format, flat and folded.
//
// Identifiers and @name annotations come from and go to the name section, and
// branch hints likewise. Other custom sections are @custom annotations.
//
// https://webassembly.github.io/spec/core/text/
package text

// A module is read in three passes over its fields, because a field may name
// any other: the first binds identifiers, the second defines the types, and the
// third reads the rest and unfolds code into stack order. Each body then goes
// through the builder.

import (
	"context"
	"errors"
	"math"

	"wasm-outline/internal/parallel"
	"wasm-outline/internal/token"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/build"
	"wasm-outline/ir/validate"
)

// An Error gives the line and column at which a text is wrong. If the text is
// well-formed but invalid, it wraps a *validate.Error.
type Error = token.Error

// Parse reads and validates a module. The "(module" around its fields may be
// left out. The instructions have no positions, as they lie in no binary file.
func Parse(src []byte) (*ir.Module, error) {
	src = ir.Text(src)
	if uint64(len(src)) > ir.MaxTextBytes {
		return nil, errors.New("the text is larger than the limit of 4 GiB")
	}
	p := newParser(src)
	p.module(nil)
	if p.Err() == nil && p.earlyType < uint64(len(p.m.Types)) {
		// A type was used by its index before the inline signature that defines it.
		types := p.m.Types
		p = newParser(src)
		p.module(types)
	}
	if p.missingType != 0 {
		p.Fail(p.missingType, "unknown type")
	}
	if p.Err() != nil {
		return nil, p.Err()
	}
	if err := p.build(); err != nil {
		return nil, err
	}
	p.finishCustoms()
	return p.m, nil
}

type parser struct {
	token.Scanner
	src []byte
	m   *ir.Module

	spaces      [numSpaces]space
	fieldIDs    map[uint32]*space // by struct type
	signatures  map[string]uint32 // 1 + the type that an inline signature stands for
	earlyType   uint64            // the least type index that was used before it existed
	missingType int               // where such a type has a signature to check, if anywhere
	defined     bool              // a definition has been seen, so no import may follow

	places  [ir.TagSection + 1][]int // where each entry of each section is written
	names   binary.Names
	customs []placedCustom
	hints   []hint

	body // the code being read
}

func newParser(src []byte) *parser {
	p := &parser{
		Scanner: token.NewScanner(src), src: src, m: new(ir.Module),
		fieldIDs: map[uint32]*space{}, signatures: map[string]uint32{}, earlyType: math.MaxUint64,
	}
	p.body = body{opcodes: opcodesByName(), labels: map[string]int{}}
	for kind := range numSpaces {
		p.spaces[kind].kind = kind
	}
	return p
}

// module reads the whole text. A second reading is given the types that the first found.
func (p *parser) module(types []ir.Type) {
	wrapped := p.Accept(token.Open, "module")
	if wrapped {
		p.names.Module = p.binder().name
	}
	var typeFields, otherFields []token.Scanner
	for p.More() {
		if p.At(token.Open, "type") || p.At(token.Open, "rec") {
			typeFields = append(typeFields, p.Scanner)
		} else {
			otherFields = append(otherFields, p.Scanner)
		}
		p.declare()
	}
	if wrapped {
		p.Leave()
	}
	if p.Tok.Kind != token.EOF {
		p.Unexpected("the end of the text")
	}

	revisit := func(fields []token.Scanner, read func()) {
		for i := 0; i < len(fields) && p.Err() == nil; i++ {
			p.Scanner = fields[i]
			read()
		}
	}
	revisit(typeFields, p.typeField)
	if types != nil {
		p.m.Types = types
	}
	for index, t := range p.m.PlainFuncTypes() {
		if key := string(ir.AppendSignatureKey(nil, t.Params, t.Results)); p.signatures[key] == 0 {
			p.signatures[key] = index + 1
		}
	}
	revisit(otherFields, p.field)
}

// mark notes where the next entry of a section is written, for errors.
func (p *parser) mark(id ir.SectionID, pos int) { p.places[id] = append(p.places[id], pos) }

// build validates the module, and takes the text's offsets out of its code.
func (p *parser) build() error {
	env, err := validate.Declarations(p.m)
	if err != nil {
		return p.invalid(err, 0)
	}
	for code := range p.m.Initializers() {
		for i := range code.Instrs {
			code.Instrs[i].Pos = 0
		}
	}
	first := p.m.NumImported(ir.ExternFunc)
	err = parallel.For(context.Background(), len(p.m.Funcs)-first, func() func(int) error {
		b := build.New(env)
		return func(i int) error { return p.buildFunc(b, first+i) }
	})
	if err != nil {
		return err
	}
	return p.checkHints()
}

func (p *parser) buildFunc(b *build.Builder, index int) error {
	f := &p.m.Funcs[index]
	b.BeginFunc(f)
	if b.Err() != nil {
		return p.invalidCode(b, "locals", p.places[ir.FunctionSection][index])
	}
	for _, in := range f.Instrs {
		pos := in.Pos
		in.Pos = 0
		b.Copy(&f.Code, in)
		if b.Err() != nil {
			return p.invalidCode(b, in.Op.String(), int(pos))
		}
	}
	return b.Finish(f)
}

func (p *parser) invalidCode(b *build.Builder, place string, pos int) error {
	e, _ := errors.AsType[*validate.Error](b.Err())
	return p.invalid(&validate.Error{Place: place, Cause: e.Cause}, pos)
}

// invalid places a *validate.Error in the text: at its instruction, at its
// entry, or else at pos.
func (p *parser) invalid(err error, pos int) error {
	e, _ := errors.AsType[*validate.Error](err)
	if places := p.places[e.Section]; e.Offset != 0 {
		pos = int(e.Offset)
	} else if e.Entry < len(places) {
		pos = places[e.Entry]
	}
	e.Offset = 0
	return token.ErrorAt(p.src, pos, e)
}
