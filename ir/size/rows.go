package size

// The ways to list a report's bytes.

import (
	"slices"

	"wasm-outline/internal/slice"
	"wasm-outline/internal/symbol"
	"wasm-outline/ir"
	"wasm-outline/ir/size/internal/schema"
)

// A Row is a run of bytes that no other row has.
type Row struct {
	Kind     schema.Kind
	Name     string
	Bytes    int
	Gzip     int
	Module   int
	Function *Function // of a FunctionRow
	Piece    *Piece    // of a PieceRow
}

// Rows divides the file among functions, data segments, the other sections and
// headers, largest first. They sum to Bytes, and to Gzip if they have shares.
func (r *Report) Rows() []Row {
	return r.rowsWith(slice.Map(r.Data, func(s Segment) Row {
		return Row{Kind: schema.DataRow, Name: s.Name, Bytes: s.Bytes, Gzip: s.Gzip, Module: s.Module}
	}))
}

// PieceRows is [Report.Rows] with the pieces of the data in place of its
// segments, if the report has them.
func (r *Report) PieceRows() []Row {
	if !r.HasPieces {
		return r.Rows()
	}
	data := make([]Row, len(r.Pieces))
	for i := range r.Pieces {
		data[i] = r.Pieces[i].Row()
	}
	return r.rowsWith(data)
}

// Row returns the row of a function.
func (f *Function) Row() Row {
	return Row{Kind: schema.FunctionRow, Name: f.Name, Bytes: f.Bytes, Gzip: f.Gzip, Module: f.Module, Function: f}
}

// Row returns the row of a piece.
func (p *Piece) Row() Row {
	return Row{Kind: schema.PieceRow, Name: p.Label(), Bytes: p.Bytes, Gzip: p.Gzip, Module: p.Module, Piece: p}
}

// rowsWith adds all other rows to those of the data.
func (r *Report) rowsWith(data []Row) []Row {
	rows := make([]Row, 0, len(r.Functions)+len(data)+len(r.Sections))
	for i := range r.Functions {
		if f := &r.Functions[i]; !f.Imported() {
			rows = append(rows, f.Row())
		}
	}
	inCode, inData := r.sumByModule(rows), r.sumByModule(data)
	rows = append(rows, data...)
	for _, s := range r.Sections {
		row := Row{Kind: s.kind(), Name: s.Name, Bytes: s.Bytes, Gzip: s.Gzip, Module: s.Module}
		if s.split() {
			inside := inCode[s.Module]
			if s.is(ir.DataSection) {
				inside = inData[s.Module]
			}
			row.Kind, row.Name = schema.HeaderRow, s.Name+" section header"
			row.Bytes -= inside.Bytes
			row.Gzip -= inside.Gzip
		}
		rows = append(rows, row)
	}
	slices.SortStableFunc(rows, func(a, b Row) int { return b.Bytes - a.Bytes })
	return rows
}

func (r *Report) sumByModule(rows []Row) []Row {
	sums := make([]Row, len(r.Modules))
	for _, row := range rows {
		sums[row.Module].Bytes += row.Bytes
		sums[row.Module].Gzip += row.Gzip
	}
	return sums
}

const headerName = "header"

func (s Section) kind() schema.Kind {
	switch {
	case s.Custom:
		return schema.CustomRow
	case s.Name == headerName:
		return schema.HeaderRow
	}
	return schema.SectionRow
}

// Label returns the row's name with what it is, unless the name says so.
func (r Row) Label() string { return label(r.Kind, r.Name) }

func label(kind schema.Kind, name string) string {
	switch {
	case kind == schema.SectionRow:
		return name + " section"
	case kind == schema.CustomRow:
		return `custom section "` + name + `"`
	case kind == schema.DataRow && symbol.Stem(name) != "data":
		return "data " + name
	}
	return name
}
