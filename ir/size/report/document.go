package report

// What text and Markdown have in common: a title, tables and notes.

import (
	"fmt"
	"slices"
	"strconv"

	"wasm-outline/internal/display"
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

func sum[T any](list []T, of func(T) int) (total int) {
	for _, x := range list {
		total += of(x)
	}
	return total
}

func itoa(n int) string { return strconv.Itoa(n) }

func abs(n int) int { return max(n, -n) }

// each returns what a function makes of each element. It is never nil, which JSON would write as null.
func each[T, U any](list []T, of func(T) U) []U {
	made := make([]U, len(list))
	for i, x := range list {
		made[i] = of(x)
	}
	return made
}

// largestFirst sorts a list by a weight, and keeps the order of equals.
func largestFirst[T any](list []T, weight func(T) int) []T {
	slices.SortStableFunc(list, func(a, b T) int { return weight(b) - weight(a) })
	return list
}

// only returns a new list with the elements that pass a test.
func only[T any](list []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(x T) bool { return !keep(x) })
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
