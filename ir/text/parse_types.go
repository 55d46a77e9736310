package text

// Types and their uses.
// https://webassembly.github.io/spec/core/text/types.html

import (
	"math/bits"
	"sync"

	"wasm-outline/internal/token"
	"wasm-outline/ir"
)

// typesByName holds the value types that are one keyword.
var typesByName = sync.OnceValue(func() map[string]ir.ValType {
	types := map[string]ir.ValType{}
	for t := ir.V128; t <= ir.I32; t++ {
		types[t.String()] = t
	}
	for h := ir.HeapExn; h <= ir.HeapNoExn; h++ {
		types[ir.Ref(h, true).String()] = ir.Ref(h, true)
	}
	return types
})

// typeIndex reads the index of a type. One past the limit is clamped to a value
// that is just as invalid, and fits a HeapType.
func (p *parser) typeIndex() uint32 { return min(p.index(typeSpace), ir.MaxTypes) }

func (p *parser) heapType() ir.HeapType {
	if p.atIndex() {
		return ir.HeapType(p.typeIndex())
	}
	return p.HeapType()
}

func (p *parser) atRefType() bool {
	return p.At(token.Open, "ref") || p.Tok.Kind == token.Keyword && typesByName()[string(p.Tok.Text)].IsRef()
}

func (p *parser) refType() ir.ValType {
	if !p.atRefType() {
		p.Unexpected("a reference type")
		return ir.FuncRef
	}
	return p.valType()
}

func (p *parser) valType() ir.ValType {
	if p.Accept(token.Open, "ref") {
		nullable := p.Accept(token.Keyword, "null")
		t := ir.Ref(p.heapType(), nullable)
		p.Leave()
		return t
	}
	t, ok := typesByName()[string(p.Tok.Text)]
	if !ok || p.Tok.Kind != token.Keyword {
		p.Unexpected("a value type")
	}
	p.Next()
	return t
}

func (p *parser) storageType() ir.ValType {
	switch {
	case p.Accept(token.Keyword, "i8"):
		return ir.I8
	case p.Accept(token.Keyword, "i16"):
		return ir.I16
	}
	return p.valType()
}

// mutable reads a type that may stand inside "(mut".
func (p *parser) mutable(read func() ir.ValType) ir.Field {
	if !p.Accept(token.Open, "mut") {
		return ir.Field{Type: read()}
	}
	f := ir.Field{Type: read(), Mutable: true}
	p.Leave()
	return f
}

// members reads lists such as "(param $x i32) (param i32 i32)": each has one
// named member or any number without names. They are bound in s; without s they
// must have no names.
func (p *parser) members(keyword string, s *space, member func()) {
	for p.Accept(token.Open, keyword) {
		var b binder
		if s != nil {
			b = p.binder()
		}
		if b.name != nil {
			p.bind(s, b)
			member()
		}
		for b.name == nil && p.More() {
			if s != nil {
				p.bind(s, binder{pos: p.Tok.Pos})
			}
			member()
		}
		p.Leave()
	}
}

func (p *parser) valTypes(keyword string, s *space) (types []ir.ValType) {
	p.members(keyword, s, func() {
		if len(types) == ir.MaxParams {
			p.Fail(p.Tok.Pos, "more than the limit of %d %ss", ir.MaxParams, keyword)
		}
		types = append(types, p.valType())
	})
	return types
}

func (p *parser) signature(params *space) ir.Type {
	t := ir.Type{Params: p.valTypes("param", params), Results: p.valTypes("result", nil)}
	if p.At(token.Open, "param") || p.At(token.Open, "type") {
		p.Fail(p.Tok.Pos, "%s is out of order: the type comes first, then parameters, then results", p.Tok)
	}
	return t
}

func (p *parser) typeField() {
	if !p.Accept(token.Open, "rec") {
		p.typeDefinition()
		return
	}
	g := ir.RecGroup{First: uint32(len(p.m.Types))}
	for ; p.More(); g.Count++ {
		p.typeDefinition()
	}
	p.m.RecGroups = append(p.m.RecGroups, g)
	p.Leave()
}

func (p *parser) typeDefinition() {
	p.mark(ir.TypeSection, p.Tok.Pos)
	p.Enter("type")
	p.binder()
	var t ir.Type
	if p.Accept(token.Open, "sub") {
		open := !p.Accept(token.Keyword, "final")
		var supers []uint32
		for p.atIndex() {
			supers = append(supers, p.typeIndex())
		}
		t = p.compositeType()
		t.Sub = true
		t.Open = open
		t.Supers = supers
		p.Leave()
	} else {
		t = p.compositeType()
	}
	p.m.Types = append(p.m.Types, t)
	p.Leave()
}

func (p *parser) compositeType() (t ir.Type) {
	switch {
	case p.Accept(token.Open, "func"):
		t = p.signature(&space{kind: localSpace})
	case p.Accept(token.Open, "array"):
		t = ir.Type{Kind: ir.ArrayKind, Fields: []ir.Field{p.mutable(p.storageType)}}
	case p.Accept(token.Open, "struct"):
		index, fields := uint32(len(p.m.Types)), &space{kind: fieldSpace}
		t.Kind, p.fieldIDs[index] = ir.StructKind, fields
		p.members("field", fields, func() { t.Fields = append(t.Fields, p.mutable(p.storageType)) })
		keepNames(&p.names.Fields, index, fields.names)
	default:
		p.Unexpected("a func, struct or array type")
	}
	p.Leave()
	return t
}

// typeUse reads a function type given by its index, by its signature or by
// both, and binds the parameters in params, if there is one.
func (p *parser) typeUse(params *space) uint32 {
	pos := p.Tok.Pos
	if !p.Accept(token.Open, "type") {
		return p.implicitType(pos, p.signature(params))
	}
	index := p.typeIndex()
	p.Leave()
	inline := p.signature(params)
	spelled := len(inline.Params)+len(inline.Results) > 0
	switch {
	case int(index) >= len(p.m.Types):
		p.earlyType = min(p.earlyType, uint64(index))
		if spelled && p.missingType == 0 {
			p.missingType = pos
		}
	case spelled && !p.m.Types[index].SameSignature(inline.Params, inline.Results):
		p.Fail(pos, "the inline function type differs from type %d", index)
	case params != nil:
		params.count = uint32(len(p.m.Types[index].Params))
	}
	return index
}

// implicitType returns the first plain type with t's signature, appending t if there is none.
func (p *parser) implicitType(pos int, t ir.Type) uint32 {
	key := string(ir.AppendSignatureKey(nil, t.Params, t.Results))
	if p.signatures[key] == 0 {
		p.mark(ir.TypeSection, pos)
		p.m.Types = append(p.m.Types, t)
		p.signatures[key] = uint32(len(p.m.Types))
	}
	return p.signatures[key] - 1
}

func (p *parser) blockType() ir.BlockType {
	if p.Tok.Kind != token.Open {
		return 0
	}
	if p.At(token.Open, "type") {
		return ir.BlockIndex(p.typeUse(nil))
	}
	pos := p.Tok.Pos
	switch t := p.signature(nil); {
	case len(t.Params) > 0 || len(t.Results) > 1:
		return ir.BlockIndex(p.implicitType(pos, t))
	case len(t.Results) == 1:
		return ir.BlockResult(t.Results[0])
	}
	return 0
}

// addrType reads an optional address type.
func (p *parser) addrType() ir.Limits {
	return ir.Limits{Is64: !p.Accept(token.Keyword, "i32") && p.Accept(token.Keyword, "i64")}
}

func (p *parser) limits(l *ir.Limits) {
	l.Min = p.Uint(64)
	if p.Tok.Kind == token.Number {
		l.HasMax, l.Max = true, p.Uint(64)
	}
}

func (p *parser) pageSize(m *ir.Memory) {
	if p.Accept(token.Open, "pagesize") {
		pos := p.Tok.Pos
		m.HasPageSize, m.PageLog2 = true, p.log2(pos, p.Uint(64), "invalid custom page size")
		p.Leave()
	}
}

func (p *parser) log2(pos int, n uint64, what string) uint32 {
	if bits.OnesCount64(n) != 1 {
		p.Fail(pos, "%s: %d is not a power of two", what, n)
		return 0
	}
	return uint32(bits.TrailingZeros64(n))
}
