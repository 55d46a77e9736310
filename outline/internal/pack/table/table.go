// Package table finds the arrays of records in a module's data, and stores each in a form
// that compresses better. Here are three rows of a 16-bit address and a flag:
//
//	as they are        10 40 01   18 40 00   20 40 01
//	as differences     10 40 01   08 00 00   08 00 01
//	and by columns     10 08 08   40 00 00   01 00 01
//
// A table keeps its place and its size. stretches.go guesses where tables lie and how wide
// their rows are, find.go chooses their forms, and estimate.go prices those.
package table

// A Table is rows of equal width, and the form to store them in.
type Table struct {
	// Region is the index of the region that holds it, and Start its offset there.
	Region, Start int
	Rows, Width   int
	// Differences are taken in this order. A field that stands twice is stored as
	// the differences of its differences, which suits a smooth curve.
	Differences []Field
	// ByColumns stores the first byte of every row, then the second, and so on.
	ByColumns bool
}

// A Field is a little-endian integer of 1, 2 or 4 bytes in each row.
type Field struct {
	Offset, Bytes int
}

// Size returns the table's bytes.
func (t *Table) Size() int { return t.Rows * t.Width }

func (t *Table) end() int { return t.Start + t.Size() }

// Stored returns the bytes to store in place of the table's, given those of its region.
func (t *Table) Stored(region []byte) []byte {
	rows := append([]byte(nil), region[t.Start:t.end()]...)
	for _, f := range t.Differences {
		subtractRows(rows, t.Width, f)
	}
	if !t.ByColumns {
		return rows
	}
	stored := make([]byte, 0, len(rows))
	for offset := range t.Width {
		stored = appendField(stored, rows, t.Width, Field{offset, 1})
	}
	return stored
}

// subtractRows takes from a field in each row what it held in the row before.
func subtractRows(rows []byte, width int, f Field) {
	for at := len(rows) - width + f.Offset; at >= width; at -= width {
		borrow := 0
		for i := at; i < at+f.Bytes; i++ {
			difference := int(rows[i]) - int(rows[i-width]) + borrow
			rows[i], borrow = byte(difference), difference>>8
		}
	}
}

// appendField appends one field of each row.
func appendField(to, rows []byte, width int, f Field) []byte {
	for at := f.Offset; at < len(rows); at += width {
		to = append(to, rows[at:at+f.Bytes]...)
	}
	return to
}
