package display

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A Table is rows of cells. The first row is the heading, and sets the number
// of columns; a later row may be shorter. The caller escapes the cells.
type Table struct {
	Rows [][]string
	// Left says which columns hold text, which is set to the left. The others
	// hold figures, and are set to the right.
	Left []int
}

// Add appends a row.
func (t *Table) Add(cells ...string) { t.Rows = append(t.Rows, cells) }

// gutter stands before each column of text.
const gutter = "  "

// Text returns the table for a terminal, with two spaces before each column.
func (t *Table) Text() string {
	var b strings.Builder
	widths := t.widths()
	for _, row := range t.Rows {
		b.WriteString(strings.TrimRight(gutter+strings.Join(t.pad(row, widths), gutter), " ") + "\n")
	}
	return b.String()
}

// Indent returns how many characters [Table.Text] writes before a column.
func (t *Table) Indent(column int) int {
	indent := len(gutter)
	for _, width := range t.widths()[:column] {
		indent += width + len(gutter)
	}
	return indent
}

// Markdown returns the table in GitHub's Markdown, in as few bytes as read well.
func (t *Table) Markdown() string {
	var b strings.Builder
	unpadded := make([]int, len(t.Rows[0]))
	for i, row := range t.Rows {
		b.WriteString("| " + strings.Join(t.pad(row, unpadded), " | ") + " |\n")
		if i > 0 {
			continue
		}
		for column := range row {
			if slices.Contains(t.Left, column) {
				b.WriteString("|:--")
			} else {
				b.WriteString("|--:")
			}
		}
		b.WriteString("|\n")
	}
	return b.String()
}

func (t *Table) widths() []int {
	widths := make([]int, len(t.Rows[0]))
	for _, row := range t.Rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	return widths
}

// pad returns a cell for each column, at least as wide as the column.
func (t *Table) pad(row []string, widths []int) []string {
	cells := make([]string, len(widths))
	copy(cells, row)
	for i, cell := range cells {
		space := strings.Repeat(" ", max(0, widths[i]-utf8.RuneCountInString(cell)))
		if slices.Contains(t.Left, i) {
			cells[i] = cell + space
		} else {
			cells[i] = space + cell
		}
	}
	return cells
}
