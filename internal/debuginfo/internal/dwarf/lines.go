package dwarf

// Line tables. Each function gets a sequence of its own, so functions may move
// apart, and no sequence covers a helper.

import (
	"context"
	"slices"
	"sort"

	"wasm-outline/internal/debuginfo/internal/codemap"
	"wasm-outline/internal/parallel"
	"wasm-outline/internal/slice"
)

func (r *rewriter) lineTables(ctx context.Context) error {
	var tables []*lineTable
	c := newCursor(secLine, r.in[secLine], 0)
	for c.more() {
		tables = append(tables, readLineTable(&c))
	}
	if c.err != nil {
		return c.err
	}
	if err := r.showLines(ctx, tables); err != nil {
		return err
	}
	err := parallel.Over(ctx, tables, func(t *lineTable) error {
		t.out = make([]byte, 0, len(t.program.data)-t.program.pos)
		return r.pieces(t, func(p piece) { r.writePiece(t, p) }, func(op []byte) { t.out = append(t.out, op...) })
	})
	if err != nil || len(tables) == 0 {
		return err
	}
	r.tables = make(map[uint64]uint64, len(tables))
	b := make([]byte, 0, len(c.data))
	for _, t := range tables {
		r.tables[uint64(t.start)] = uint64(len(b))
		b = append(append(appendLength(b, len(t.header)+len(t.out), t.offsetSize), t.header...), t.out...)
	}
	r.out[secLine] = b
	return nil
}

// A piece is the part of a run of rows that covers one function. Its first row
// may begin before the function does.
type piece struct {
	f    *codemap.Func
	rows []row
	end  uint64
}

func (r *rewriter) pieces(t *lineTable, visit func(piece), defineFile func([]byte)) error {
	// A sequence may begin where a function ends, which may be where all code does.
	live := func(addr uint64) bool { return r.code.At(addr) != nil || r.code.At(addr-1) != nil }
	return t.runs(live, func(rows []row, end uint64) {
		if last := slice.Last(rows).addr; end < last {
			end = last
			if r.code.At(last) != nil {
				end = r.code.At(last).End()
			}
		} else if f := r.code.At(end - 1); f != nil && f.End() == end {
			r.fits.Add(1)
		} else {
			r.misfits.Add(1)
		}
		for f := range r.code.Overlapping(rows[0].addr, end) {
			for len(rows) > 1 && rows[0].addr < f.Start() && rows[1].addr <= f.Start() {
				rows = rows[1:]
			}
			p := piece{f: f, end: min(end, f.End())}
			p.rows = rows[:sort.Search(len(rows), func(i int) bool { return rows[i].addr >= p.end })]
			if !r.spend(1) {
				return
			}
			visit(p)
		}
	}, defineFile)
}

// showLines finds the sites that begin with code of no line, as compilers leave
// between statements. A stack trace through such a site would show none, so its
// call stands for the first of the replaced instructions that has one.
func (r *rewriter) showLines(ctx context.Context, tables []*lineTable) error {
	type shift struct {
		f    *codemap.Func
		call int
		addr uint64
	}
	shifts := make([][]shift, len(tables))
	err := parallel.For(ctx, len(tables), func() func(int) error {
		return func(i int) error {
			return r.pieces(tables[i], func(p piece) {
				f, rows := p.f, p.rows
				calls := f.HelperCallsIn(rows[0].addr, p.end)
				if !r.spend(len(calls)) {
					return
				}
				for _, call := range calls {
					start, end := uint64(f.Old[call]), uint64(f.Old[f.NextOld(int(call))])
					for len(rows) > 1 && givesWay(rows[0], rows[1], start, end) {
						rows = rows[1:]
					}
					if rows[0].addr > start && rows[0].line != 0 {
						shifts[i] = append(shifts[i], shift{f, int(call), rows[0].addr})
					}
				}
			}, func([]byte) {})
		}
	})
	r.shown = map[*codemap.Func][]uint32{}
	for _, s := range slices.Concat(shifts...) {
		if r.shown[s.f] == nil {
			r.shown[s.f] = slices.Clone(s.f.Old)
		}
		for mark, end := s.call, s.f.NextOld(s.call); mark < end; mark++ {
			r.shown[s.f][mark] = uint32(s.addr)
		}
	}
	return err
}

// givesWay reports whether a site from start up to end should take the next row in place of this one.
func givesWay(this, next row, start, end uint64) bool {
	showsNothing := this.line == 0 || this.addr == next.addr
	return next.addr <= start || next.addr < end && showsNothing
}

// writePiece writes the rows that still cover an instruction.
func (r *rewriter) writePiece(t *lineTable, p piece) {
	addresses := r.addresses(p.f)
	mark := codemap.Find(addresses, p.rows[0].addr)
	var skipped row // what the rows since the last that was written would have told a debugger
	for rows := p.rows; len(rows) > 0; {
		n := 1 // of rows at one address, which stay or go together
		for n < len(rows) && rows[n].addr == rows[0].addr {
			n++
		}
		end := p.end
		if n < len(rows) {
			end = rows[n].addr
		}
		next := mark + codemap.Find(addresses[mark:], end)
		for _, row := range rows[:n] {
			// A breakpoint on a function or a line lands on the first of it that is left.
			row.prologueEnd = row.prologueEnd || skipped.prologueEnd
			row.stmt = row.stmt || skipped.stmt && skipped.line == row.line && skipped.file == row.file
			skipped = row
			if next > mark {
				row.addr = uint64(p.f.New[mark])
				t.write(row)
				skipped.prologueEnd, skipped.stmt = false, false
			}
		}
		rows, mark = rows[n:], next
	}
	t.endSequence(uint64(p.f.New[mark]))
}
