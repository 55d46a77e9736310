package text

// Types, printed. A type begins with the space that parts it from what came before.

import (
	"wasm-outline/ir"
)

func (p *printer) types() {
	for g, explicit := range p.m.Groups() {
		if explicit {
			p.line("(rec")
			p.depth++
		}
		for i := range g.Count {
			p.typeDefinition(g.First + i)
		}
		if explicit {
			p.str(")")
			p.depth--
		}
	}
}

func (p *printer) typeDefinition(index uint32) {
	t := &p.m.Types[index]
	p.line("")
	p.open(typeSpace, index)
	sub := t.Sub || t.Open || len(t.Supers) > 0
	if sub {
		p.str(" (sub")
		if !t.Open {
			p.str(" final")
		}
		for _, super := range t.Supers {
			p.index(typeSpace, super)
		}
	}
	switch t.Kind {
	case ir.FuncKind:
		p.str(" (func")
		p.signature(t, nil)
	case ir.ArrayKind:
		p.str(" (array")
		p.field(t.Fields[0])
	case ir.StructKind:
		p.str(" (struct")
		for i, f := range t.Fields {
			p.str(" (field")
			p.binder(p.fields[index][uint32(i)], -1)
			p.field(f)
			p.str(")")
		}
	}
	p.str("))")
	if sub {
		p.str(")")
	}
}

// signatureOf returns a type, or an empty one if the index is bad.
func signatureOf(m *ir.Module, index uint32) *ir.Type {
	if uint64(index) >= uint64(len(m.Types)) {
		return new(ir.Type)
	}
	return &m.Types[index]
}

// longestRepeated is the most values in a signature that is spelled out at each use of its type.
const longestRepeated = 64

func (p *printer) typeUse(index uint32, params identifiers) {
	p.use(typeSpace, index)
	if t := signatureOf(p.m, index); len(t.Params)+len(t.Results) <= longestRepeated || len(params) > 0 {
		p.signature(t, params)
	}
}

func (p *printer) signature(t *ir.Type, params identifiers) {
	p.members(" (param", t.Params, params, 0)
	p.members(" (result", t.Results, nil, 0)
}

// members prints the entries of a space from first on, those without names in shared lists.
func (p *printer) members(opening string, types []ir.ValType, ids identifiers, first int) {
	if len(ids) == 0 && len(types) > 0 {
		p.str(opening)
		p.valTypes(types)
		p.str(")")
		return
	}
	named := func(i int) bool { return ids[uint32(first+i)].text != "" }
	for i, t := range types {
		if i == 0 || named(i-1) || named(i) {
			p.str(opening)
			p.binder(ids[uint32(first+i)], -1)
		}
		p.valType(t)
		if i == len(types)-1 || named(i) || named(i+1) {
			p.str(")")
		}
	}
}

// valTypes copies the text of a type that repeats, as one does in a declaration of 50,000 locals.
func (p *printer) valTypes(types []ir.ValType) {
	for i := 0; i < len(types); {
		first, start := i, len(p.buf)
		for i < len(types) && types[i] == types[first] {
			i++
		}
		p.valType(types[first])
		end := start + (i-first)*(len(p.buf)-start)
		for len(p.buf) < end {
			p.buf = append(p.buf, p.buf[start:][:min(len(p.buf)-start, end-len(p.buf))]...)
		}
	}
}

func (p *printer) valType(t ir.ValType) {
	if t.IsRef() && t.Heap().IsIndex() {
		p.str(" (ref")
		if t.Nullable() {
			p.str(" null")
		}
		p.heapType(t.Heap())
		p.str(")")
		return
	}
	p.word(t.String())
}

func (p *printer) heapType(h ir.HeapType) {
	if h.IsIndex() {
		p.index(typeSpace, uint32(h))
	} else {
		p.word(h.String())
	}
}

func (p *printer) field(f ir.Field) {
	if !f.Mutable {
		p.valType(f.Type)
		return
	}
	p.str(" (mut")
	p.valType(f.Type)
	p.str(")")
}

func (p *printer) limits(l ir.Limits) {
	if l.Is64 {
		p.str(" i64")
	}
	p.number(" ", l.Min)
	if l.HasMax {
		p.number(" ", l.Max)
	}
}
