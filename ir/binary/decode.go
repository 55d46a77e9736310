package binary

// The sections of a module, read.
// https://webassembly.github.io/spec/core/binary/modules.html

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"wasm-outline/internal/parallel"
	"wasm-outline/internal/proposal"
	"wasm-outline/ir"
)

// Magic begins every module and component.
const Magic = "\x00asm"

const version = "\x01\x00\x00\x00"

// Decode reads a module, its functions in parallel. The module's data segments
// and custom sections are slices of data. A malformed file gives an *Error.
func Decode(ctx context.Context, data []byte) (*ir.Module, error) {
	m, err := Skim(data)
	if err != nil {
		return nil, err
	}
	first := m.NumImported(ir.ExternFunc)
	err = parallel.For(ctx, len(m.Funcs)-first, func() func(int) error {
		var scratch ir.Func
		return func(i int) error {
			f := &m.Funcs[first+i]
			err := DecodeBody(data, m, uint32(first+i), &scratch)
			f.Locals = append([]ir.Locals(nil), scratch.Locals...)
			f.Code = scratch.Clone()
			return err
		}
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

// Skim reads all of a module but the locals and code of its functions, which
// DecodeBody can then read one at a time.
func Skim(data []byte) (*ir.Module, error) {
	d := decoder{Reader: NewReader(data, 0), m: new(ir.Module), dataCount: -1}
	d.header()
	order, after := ir.SectionOrder(), ir.CustomSection
	for d.Len() > 0 {
		id := ir.SectionID(d.peek())
		if id > ir.TagSection {
			d.refuse(d.pos, only(id == proposal.StringSection, proposal.Strings), "malformed", "section id %d", id)
			break
		}
		if id != ir.CustomSection {
			if slices.Index(order, id) <= slices.Index(order, after) {
				d.Fail(d.pos, "unexpected %s section after the %s section", id, after)
			}
			after = id
			d.m.Present |= 1 << id
		}
		d.Section("the "+id.String()+" section", func(s ir.Section) {
			d.m.Sections = append(d.m.Sections, s)
			if id == ir.CustomSection {
				d.m.Customs = append(d.m.Customs, ir.Custom{Name: s.Name, Data: d.Rest(), After: after})
			} else {
				d.section(id)
			}
		})
	}
	if d.declared > 0 {
		d.Fail(len(data), "unexpected end: %d functions are declared, but there is no code section", d.declared)
	}
	if d.dataCount >= 0 && d.dataCount != int64(len(d.m.Datas)) {
		d.Fail(len(data), "data count and data section have inconsistent lengths")
	}
	if d.err != nil {
		return nil, d.err
	}
	return d.m, nil
}

// DecodeBody reads a function of a skimmed module into f, reusing f's slices.
func DecodeBody(data []byte, m *ir.Module, index uint32, f *ir.Func) error {
	from := &m.Funcs[index]
	f.Type = from.Type
	f.Span = from.Span
	f.Body = from.Body
	f.Instrs = slices.Grow(f.Instrs[:0], f.Span.Len()/2)
	f.Words = f.Words[:0]
	f.Locals = f.Locals[:0]
	r := Reader{data: data[:f.Span.End], pos: int(f.Body)}
	total := uint64(0)
	for n := r.Count("local declarations", ir.MaxEntries); n > 0 && r.err == nil; n-- {
		start := r.pos
		l := ir.Locals{Count: r.U32(), Type: r.valType()}
		total += uint64(l.Count)
		if total > ir.MaxLocals {
			r.Fail(start, "too many locals: the limit is %d", ir.MaxLocals)
		}
		f.Locals = append(f.Locals, l)
	}
	r.code(&f.Code)
	if r.Len() > 0 {
		r.Fail(r.pos, "it has %d bytes after its end", r.Len())
	}
	if m.Present&(1<<ir.DataCountSection) == 0 && r.err == nil {
		namesData := func(in ir.Instr) bool { return in.Op.Info().Imm.NamesData() }
		if i := slices.IndexFunc(f.Instrs, namesData); i >= 0 {
			r.Fail(int(f.Instrs[i].Pos), "data count section required")
		}
	}
	r.blameFunction(int(index))
	return r.err
}

// blameFunction says of the error, if there is one, which function it lies in.
func (r *Reader) blameFunction(index int) {
	if e, ok := errors.AsType[*Error](r.err); ok {
		e.Cause = fmt.Sprintf("function %d: %s", index, e.Cause)
	}
}

type decoder struct {
	*Reader
	m         *ir.Module
	declared  int // functions that wait for their code
	dataCount int64
	// moduleNames is the bytes of every import's module name, were each written out.
	moduleNames int64
}

func (d *decoder) header() {
	switch {
	case len(d.data) > ir.MaxModuleBytes:
		d.Fail(ir.MaxModuleBytes, "the module is larger than the limit of 1 GiB")
	case len(d.data) == 0:
		d.Fail(0, "the file is empty")
	case !bytes.HasPrefix([]byte(Magic), d.data[:min(4, len(d.data))]):
		d.Fail(0, "not a WebAssembly module: %s", describe(d.data))
	}
	d.Bytes(4)
	if v := d.Bytes(4); len(v) == 4 && v[0]|v[1] != 0 && v[2] == 1 && v[3] == 0 {
		d.Fail(4, "a component, where a core module is needed")
	} else if string(v) != version {
		d.Fail(4, "unknown binary version %x", v)
	}
}

func (d *decoder) section(id ir.SectionID) {
	r, m := d.Reader, d.m
	switch id {
	case ir.TypeSection:
		d.types()
	case ir.ImportSection:
		d.imports()
	case ir.FunctionSection:
		d.declared = r.Count("functions", ir.MaxFuncs)
		m.Funcs = slices.Grow(m.Funcs, d.declared)
		for range d.declared {
			m.Funcs = append(m.Funcs, ir.Func{Type: r.U32()})
		}
	case ir.TableSection:
		m.Tables = vector(r, m.Tables, "tables", ir.MaxTables, d.table)
	case ir.MemorySection:
		m.Memories = vector(r, m.Memories, "memories", ir.MaxMemories, r.memoryType)
	case ir.TagSection:
		m.Tags = vector(r, m.Tags, "tags", ir.MaxTags, r.tagType)
	case ir.GlobalSection:
		m.Globals = vector(r, m.Globals, "globals", ir.MaxGlobals, func() ir.Global {
			g := r.globalType()
			g.Init = r.expr()
			return g
		})
	case ir.ExportSection:
		m.Exports = vector(r, nil, "exports", ir.MaxExports, func() ir.Export {
			return ir.Export{Name: r.Name(), Kind: d.externKind(), Index: r.U32()}
		})
	case ir.StartSection:
		m.Start = new(r.U32())
	case ir.ElementSection:
		m.Elems = vector(r, nil, "element segments", ir.MaxElemSegments, r.elem)
	case ir.DataCountSection:
		d.dataCount = int64(r.U32())
	case ir.CodeSection:
		d.bodies()
	case ir.DataSection:
		m.Datas = vector(r, nil, "data segments", ir.MaxDataSegments, r.dataSegment)
	}
}

func (d *decoder) types() {
	m := d.m
	for n := d.Count("types", ir.MaxTypes); n > 0 && d.err == nil; n-- {
		if d.peek() != codeRec {
			m.Types = append(m.Types, d.subType())
			continue
		}
		d.pos++
		first := len(m.Types)
		m.Types = vector(d.Reader, m.Types, "types", ir.MaxTypes-first, d.subType)
		m.RecGroups = append(m.RecGroups, ir.RecGroup{First: uint32(first), Count: uint32(len(m.Types) - first)})
	}
}

func (d *decoder) externKind() ir.ExternKind {
	kind := ir.ExternKind(d.Byte())
	if kind > ir.ExternTag {
		needs := only(kind == proposal.ExactFunc, proposal.CustomDescriptors)
		d.refuse(d.pos-1, needs, "malformed", "import or export kind %d", byte(kind))
		return ir.ExternFunc
	}
	return kind
}

const codeTableInit = 0x40

func (d *decoder) table() ir.Table {
	if d.peek() != codeTableInit {
		return d.tableType()
	}
	d.pos++
	d.zero()
	t := d.tableType()
	t.Init = d.expr()
	return t
}

func (d *decoder) bodies() {
	start := d.pos
	if n := d.Count("function bodies", ir.MaxFuncs); n != d.declared {
		d.Fail(start, "function and code section have inconsistent lengths: %d and %d", d.declared, n)
	}
	for ; d.declared > 0 && d.err == nil; d.declared-- {
		index := len(d.m.Funcs) - d.declared
		f := &d.m.Funcs[index]
		f.Span.Start = uint32(d.pos)
		size := d.U32()
		f.Body = uint32(d.pos)
		d.Bytes(size)
		f.Span.End = uint32(d.pos)
		d.blameFunction(index)
	}
}
