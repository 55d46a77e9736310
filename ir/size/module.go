package size

// One core module's part of a report. Bodies are decoded one at a time, so
// memory stays near the size of the file.

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"wasm-outline/internal/callgraph"
	"wasm-outline/internal/component"
	"wasm-outline/internal/fingerprint"
	"wasm-outline/internal/fold"
	"wasm-outline/internal/parallel"
	"wasm-outline/internal/symbol"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/size/internal/static"
)

// sideFiles is what files beside a module say of it. Any may be missing.
type sideFiles struct {
	symbols  *Symbols
	debug    DebugFiles
	outlined *Outlined
}

// A moduleBuilder adds one core module to a report.
type moduleBuilder struct {
	*builder
	m      *ir.Module // skimmed
	file   []byte     // the module's own bytes
	offset uint32     // of those in the whole file
	number int        // in the report's Modules
	funcs  []Function
}

func (b *builder) addModule(ctx context.Context, name string, module component.Module, known sideFiles) error {
	m, err := binary.Skim(module.Bytes)
	if err != nil {
		return err
	}
	refs, err := callgraph.NewReferences(m)
	if err != nil {
		return err
	}
	r := b.r
	mb := &moduleBuilder{builder: b, m: m, file: module.Bytes, offset: uint32(module.Offset), number: len(r.Modules)}
	mb.addSections()
	if err := mb.addFunctions(); err != nil {
		return err
	}
	dataNames, err := mb.describeFunctions(ctx, known)
	if err != nil {
		return err
	}
	firstSegment := len(r.Data)
	labels := mb.addSegments(dataNames)

	layout := fingerprint.NewLayout(m)
	data, err := mb.readBodies(ctx, refs, layout, labels)
	if err != nil {
		return err
	}
	pieces := mb.addPieces(data, firstSegment)
	imported := importedStrings(m, refs, mb.funcs, mb.number)
	r.ImportedStrings = append(r.ImportedStrings, imported...)
	addHints(mb.funcs, data, pieces, imported)

	g, err := newGraph(m, refs, mb.funcs, pieces, data)
	if err != nil {
		return err
	}
	g.findPaths(data.Table)
	g.findRetained(data)
	for i := range mb.funcs {
		mb.funcs[i].Hint = r.Hint(&mb.funcs[i])
	}
	table := functionsAmong(mb.funcs, refs.Of(callgraph.Elems)...)
	r.Modules = append(r.Modules, Module{
		Name: name, Bytes: len(module.Bytes), Layout: layout.Hash, Table: table, SharesConstants: sharesConstants(m),
	})
	return nil
}

// sharesConstants looks for more globals with long constants than a linker makes. Binaryen puts them into the code.
func sharesConstants(m *ir.Module) bool {
	const fewest, shortestGet = 8, 2
	count := 0
	for i := range m.Globals {
		g := &m.Globals[i]
		if value, ok := fingerprint.ConstantIn(g); ok && binary.InstrSize(&g.Init, value) > shortestGet {
			count++
		}
	}
	for _, e := range m.Exports {
		if e.Kind == ir.ExternGlobal {
			count--
		}
	}
	return count >= fewest
}

func (b *moduleBuilder) inFile(span ir.Span) ir.Span {
	return ir.Span{Start: b.offset + span.Start, End: b.offset + span.End}
}

func (b *moduleBuilder) charge(span ir.Span, to func(*Report) *int) {
	b.chargeInFile(b.inFile(span), to)
}

func (b *moduleBuilder) addSections() {
	b.r.Code += b.m.CodeSize()
	b.addSection(Section{Name: headerName, Module: b.number}, b.inFile(ir.Span{End: headerBytes}))
	for _, s := range b.m.Sections {
		row := Section{Name: s.ID.String(), Module: b.number}
		if s.ID == ir.CustomSection {
			row.Name, row.Custom = s.Name, true
		}
		b.addSection(row, b.inFile(s.Span))
	}
}

func (b *moduleBuilder) addFunctions() error {
	first := len(b.r.Functions)
	b.r.Functions = append(b.r.Functions, make([]Function, len(b.m.Funcs))...)
	b.funcs = b.r.Functions[first:]
	for i := range b.funcs {
		f, id := &b.m.Funcs[i], ID(first+i)
		if int(f.Type) >= len(b.m.Types) {
			return fmt.Errorf("function %d has type %d, which does not exist", i, f.Type)
		}
		b.funcs[i] = Function{
			Bytes: f.Span.Len(), ID: id, Module: b.number, Index: uint32(i), From: None, Dominator: None,
		}
		b.charge(f.Span, func(r *Report) *int { return &r.Functions[id].Gzip })
	}
	return nil
}

// addSegments returns the name of each without its number.
func (b *moduleBuilder) addSegments(names binary.NameMap) (labels []string) {
	for i := range b.m.Datas {
		span, place := b.m.Datas[i].Span, len(b.r.Data)
		name := cmp.Or(strings.ToValidUTF8(names[uint32(i)], "\ufffd"), indexName("data", i))
		b.r.Data = append(b.r.Data, Segment{Name: name, Bytes: span.Len(), Module: b.number})
		b.charge(span, func(r *Report) *int { return &r.Data[place].Gzip })
		labels = append(labels, symbol.Stem(name))
	}
	return labels
}

func (b *moduleBuilder) addPieces(data *static.Result, firstSegment int) []Piece {
	first := len(b.r.Pieces)
	b.r.Pieces = append(b.r.Pieces, make([]Piece, len(data.Pieces))...)
	fillPieces(b.r.Pieces[first:], data, b.funcs, b.number, firstSegment)
	for i := range data.Pieces {
		b.charge(data.Pieces[i].Span, func(r *Report) *int { return &r.Pieces[first+i].Gzip })
	}
	return b.r.Pieces[first:]
}

// readBodies links each function, fills in its calls and fingerprints, and returns
// what the code says of the data.
func (b *moduleBuilder) readBodies(
	ctx context.Context, refs *callgraph.References, layout *fingerprint.Layout, labels []string,
) (*static.Result, error) {
	m := b.m
	var start ir.Func
	if m.Start != nil && int(*m.Start) < len(m.Funcs) && !m.Funcs[*m.Start].Imported() {
		if err := binary.DecodeBody(b.file, m, *m.Start, &start); err != nil {
			return nil, err
		}
	}
	data := static.New(m, start.Instrs, labels)
	err := parallel.For(ctx, len(b.funcs), func() func(int) error {
		var body ir.Func
		linker, scanner, folder := refs.NewLinker(), data.NewScanner(), fold.Folder{KeepsTraps: true}
		return func(i int) error {
			f := &b.funcs[i]
			if m.Funcs[i].Imported() {
				f.Fingerprint = layout.Report(&m.Funcs[i])
				return nil
			}
			if err := binary.DecodeBody(b.file, m, f.Index, &body); err != nil {
				return err
			}
			if err := linker.Link(f.Index, body.Instrs); err != nil {
				return err
			}
			scanner.Scan(f.Index, &body)
			f.Calls = functionsAmong(b.funcs, refs.Edges[i])
			for _, e := range refs.Edges[i] {
				if int(e.To) < len(b.funcs) {
					f.CallCounts = append(f.CallCounts, int(e.Calls))
				}
			}
			f.Fingerprint = layout.Report(&body)
			f.Skeleton = fingerprint.SkeletonOf(m, body.Code, &folder)
			return nil
		}
	})
	if err != nil {
		return nil, err
	}
	return data.Finish(), nil
}
