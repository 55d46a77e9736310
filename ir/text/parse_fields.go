package text

// The fields of a module, but for its types.
// https://webassembly.github.io/spec/core/text/modules.html

import (
	"wasm-outline/internal/token"
	"wasm-outline/ir"
)

func (p *parser) field() {
	pos := p.Tok.Pos
	switch {
	case p.Accept(token.Annotation, token.CustomAnnotation):
		p.custom()
	case p.Accept(token.Open, "import"):
		p.imports(pos)
	case p.Accept(token.Open, "export"):
		name, kind := p.Name(), p.externKind()
		p.addExport(pos, ir.Export{Name: name, Kind: kind, Index: p.index(spaceKind(kind))})
		p.Leave()
	case p.Accept(token.Open, "start"):
		p.mark(ir.StartSection, pos)
		if p.m.Start != nil {
			p.Fail(pos, "multiple start sections")
		}
		p.m.Start = new(p.index(funcSpace))
	case p.Accept(token.Open, "elem"):
		p.addElem(pos, p.elem())
	case p.Accept(token.Open, "data"):
		p.addData(pos, p.data())
	default:
		p.definition(pos, p.externKind())
	}
	p.Leave()
}

func (p *parser) addExport(pos int, e ir.Export) {
	p.mark(ir.ExportSection, pos)
	if len(p.m.Exports) == ir.MaxExports {
		p.Fail(pos, "more than the limit of %d exports", ir.MaxExports)
	}
	p.m.Exports = append(p.m.Exports, e)
}

func (p *parser) addElem(pos int, e ir.Elem) {
	p.mark(ir.ElementSection, pos)
	if e.Len() > ir.MaxElemItems {
		p.Fail(pos, "more than the limit of %d elements", ir.MaxElemItems)
	}
	p.m.Elems = append(p.m.Elems, e)
}

func (p *parser) addData(pos int, d ir.Data) {
	p.mark(ir.DataSection, pos)
	p.m.Datas = append(p.m.Datas, d)
}

// definition reads a function, table, memory, global or tag, with its inline
// exports and import.
func (p *parser) definition(pos int, kind ir.ExternKind) {
	p.binder()
	for at := p.Tok.Pos; p.Accept(token.Open, "export"); at = p.Tok.Pos {
		p.addExport(at, ir.Export{Name: p.Name(), Kind: kind, Index: uint32(p.m.Count(kind))})
		p.Leave()
	}
	imported := p.Accept(token.Open, "import")
	if imported {
		p.addImport(pos, ir.Import{Module: p.Name(), Name: p.Name(), Kind: kind})
		p.Leave()
	}
	p.defined = p.defined || !imported
	p.entry(pos, kind, imported)
}

// entry reads the type of an entry and, unless that is imported, its contents.
func (p *parser) entry(pos int, kind ir.ExternKind, imported bool) {
	switch m := p.m; kind {
	case ir.ExternFunc:
		p.mark(ir.FunctionSection, pos)
		m.Funcs = append(m.Funcs, p.function(imported))
	case ir.ExternTable:
		p.mark(ir.TableSection, pos)
		m.Tables = append(m.Tables, p.table(imported))
	case ir.ExternMemory:
		p.mark(ir.MemorySection, pos)
		m.Memories = append(m.Memories, p.memory(imported))
	case ir.ExternGlobal:
		p.mark(ir.GlobalSection, pos)
		t := p.mutable(p.valType)
		g := ir.Global{Type: t.Type, Mutable: t.Mutable}
		if !imported {
			g.Init = p.expr()
		}
		m.Globals = append(m.Globals, g)
	case ir.ExternTag:
		p.mark(ir.TagSection, pos)
		m.Tags = append(m.Tags, ir.Tag{Type: p.typeUse(&space{kind: localSpace})})
	}
}

func (p *parser) function(imported bool) (f ir.Func) {
	index, locals, labels := uint32(len(p.m.Funcs)), &p.spaces[localSpace], &p.spaces[labelSpace]
	*labels = space{kind: labelSpace}
	f.Type = p.typeUse(locals)
	if !imported {
		p.members("local", locals, func() { f.Locals = ir.AppendLocal(f.Locals, p.valType()) })
		p.inFunc = true
		f.Code = p.expr()
		p.inFunc = false
	}
	keepNames(&p.names.Locals, index, locals.names)
	keepNames(&p.names.Labels, index, labels.names)
	*locals = space{kind: localSpace}
	return f
}

func (p *parser) table(imported bool) ir.Table {
	t := ir.Table{Limits: p.addrType()}
	if imported || !p.atRefType() {
		p.limits(&t.Limits)
		t.Elem = p.refType()
		if !imported && p.More() {
			t.Init = p.expr()
		}
		return t
	}
	t.Elem = p.refType()
	pos := p.Tok.Pos
	p.Enter("elem")
	e := ir.Elem{Table: uint32(len(p.m.Tables)), Offset: zeroOffset(t.Limits)}
	if t.Elem == ir.FuncRef && p.Tok.Kind != token.Open {
		p.elemFuncs(&e)
	} else {
		e.Type, e.UsesExprs = t.Elem, true
		for p.atIndex() {
			e.Exprs = append(e.Exprs, ir.Constant(ir.New(ir.OpRefFunc, p.index(funcSpace))))
		}
		if len(e.Exprs) == 0 {
			p.elemExprs(&e, t.Elem)
		}
	}
	p.Leave()
	p.addElem(pos, e)
	t.Min, t.Max = uint64(e.Len()), uint64(e.Len())
	t.HasMax = true
	return t
}

func (p *parser) memory(imported bool) ir.Memory {
	m := ir.Memory{Limits: p.addrType()}
	if imported || p.Tok.Kind != token.Open {
		p.limits(&m.Limits)
		m.Shared = p.Accept(token.Keyword, "shared")
		p.pageSize(&m)
		return m
	}
	p.pageSize(&m)
	pos := p.Tok.Pos
	p.Enter("data")
	d := ir.Data{Memory: uint32(len(p.m.Memories)), Offset: zeroOffset(m.Limits), Bytes: p.Bytes()}
	p.Leave()
	p.addData(pos, d)
	pages := (uint64(len(d.Bytes)) + m.PageSize() - 1) / m.PageSize()
	m.Min = pages
	m.Max = pages
	m.HasMax = true
	return m
}

func zeroOffset(l ir.Limits) ir.Code {
	if l.Is64 {
		return ir.Constant(ir.Instr{Op: ir.OpI64Const})
	}
	return ir.Constant(ir.Instr{Op: ir.OpI32Const})
}

// placement reads where a segment goes. Only a passive one says nothing.
func (p *parser) placement(kind spaceKind) (mode ir.SegmentMode, index uint32, offset ir.Code) {
	switch {
	case p.Accept(token.Open, spaceInfo[kind].keyword):
		index = p.index(kind)
		p.Leave()
	case p.Tok.Kind == token.Number: // as WebAssembly 1.0 has it
		index = p.index(kind)
	case p.Tok.Kind != token.Open || p.atRefType():
		return ir.Passive, 0, offset
	}
	return ir.Active, index, p.wrappedExpr("offset")
}

func (p *parser) elem() (e ir.Elem) {
	p.binder()
	if p.Accept(token.Keyword, "declare") {
		e.Mode = ir.Declarative
	} else {
		e.Mode, e.Table, e.Offset = p.placement(tableSpace)
	}
	switch {
	case p.atRefType():
		p.elemExprs(&e, p.refType())
	case p.Accept(token.Keyword, "func") || e.Mode == ir.Active:
		p.elemFuncs(&e)
	default:
		p.Unexpected(`"func" or a reference type`)
	}
	return e
}

func (p *parser) elemFuncs(e *ir.Elem) {
	for e.Type = ir.Ref(ir.HeapFunc, false); p.More(); {
		e.Funcs = append(e.Funcs, p.index(funcSpace))
	}
}

func (p *parser) elemExprs(e *ir.Elem, t ir.ValType) {
	for e.Type, e.UsesExprs = t, true; p.More(); {
		e.Exprs = append(e.Exprs, p.wrappedExpr("item"))
	}
}

func (p *parser) data() (d ir.Data) {
	p.binder()
	d.Mode, d.Memory, d.Offset = p.placement(memorySpace)
	d.Bytes = p.Bytes()
	return d
}
