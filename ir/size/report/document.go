package report

// What text and Markdown have in common: a title, tables and notes.

import (
	"fmt"
	"strconv"

	"wasm-outline/internal/display"
	"wasm-outline/internal/slice"
)

// How many rows a table has unless the user says.
const mainRows, asideRows = 20, 8

type document struct {
	title  string // may hold a file's name
	tables []table
	notes  []string
}

// A table has columns of figures, and last a name.
type table struct {
	title   string
	columns []string
	heading string // of the names
	lines   []line
	aside   bool // Markdown folds it away
}

type line struct {
	figures []string
	name    string // text from a module, if any
	note    string // may hold such text too
}

func (t *table) add(name, note string, figures ...string) {
	t.lines = append(t.lines, line{figures, name, note})
}

// rowsToList returns how many of n rows the table lists.
func (t *table) rowsToList(n int, opts Options) int {
	if t.aside {
		return opts.limit(n, asideRows)
	}
	return opts.limit(n, mainRows)
}

func (d *document) add(t table) {
	if len(t.lines) > 0 {
		d.tables = append(d.tables, t)
	}
}

func more(n int) string { return display.Comma(n) + " more" }

func share(part, whole int) string {
	tenths := (2000*int64(part)/int64(max(1, whole)) + 1) / 2
	return fmt.Sprintf("%d.%d%%", tenths/10, tenths%10)
}

// growth gives delta as a percentage of old.
func growth(delta, old int) string {
	if old == 0 {
		return ""
	}
	sign := "+"
	if delta < 0 {
		sign, delta = "-", -delta
	} else if delta == 0 {
		sign = ""
	}
	hundredths := (20000*int64(delta)/int64(old) + 1) / 2
	return fmt.Sprintf("%s%d.%02d%%", sign, hundredths/100, hundredths%100)
}

func itoa(n int) string { return strconv.Itoa(n) }

func abs(n int) int { return max(n, -n) }

// largestFirst sorts a list by a weight, and keeps the order of equals.
func largestFirst[T any](list []T, weight func(T) int) []T {
	return slice.SortBy(list, func(x T) int { return -weight(x) })
}

// shorten cuts the middle out of a name that has more than most characters.
func shorten(name string, most int) string {
	runes := []rune(name)
	if len(runes) <= most {
		return name
	}
	tail := most / 3
	return string(runes[:most-tail-1]) + "…" + string(runes[len(runes)-tail:])
}
