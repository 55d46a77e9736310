package main

import (
	"fmt"
	"slices"
	"time"

	"wasm-outline/internal/display"
	"wasm-outline/internal/slice"
)

// newTable returns a table whose first column names the rows.
func newTable(heading ...string) *display.Table {
	return &display.Table{Rows: [][]string{heading}, Left: []int{0}}
}

func (b *bench) print(t *display.Table) { fmt.Fprintln(b.out, t.Markdown()) }

// A savingsTable has a row for each module, and after the modules of each set a row with their means.
type savingsTable struct {
	*display.Table
	labels  int         // how many columns stand before the savings
	set     string      // of the latest row
	savings [][]float64 // of that set's rows
}

func newSavingsTable(labels, savings []string) *savingsTable {
	return &savingsTable{Table: newTable(slices.Concat(labels, savings)...), labels: len(labels)}
}

func (t *savingsTable) add(set string, savings []float64, labels ...string) {
	if set != t.set {
		t.finish()
	}
	t.set, t.savings = set, append(t.savings, savings)
	t.Add(append(labels, slice.Map(savings, percent)...)...)
}

// finish adds the means of the latest set.
func (t *savingsTable) finish() *display.Table {
	if len(t.savings) > 0 {
		row := make([]string, t.labels)
		row[0] = bold("Mean, " + t.set)
		for _, column := range columns(t.savings) {
			row = append(row, bold(percent(mean(column))))
		}
		t.Add(row...)
	}
	t.savings = nil
	return t.Table
}

// columns transposes rows of one length.
func columns[T any](rows [][]T) [][]T {
	transposed := make([][]T, len(rows[0]))
	for i := range transposed {
		transposed[i] = slice.Map(rows, func(row []T) T { return row[i] })
	}
	return transposed
}

func sum(figures []float64) float64 {
	total := 0.0
	for _, figure := range figures {
		total += figure
	}
	return total
}

func mean(figures []float64) float64 { return sum(figures) / float64(len(figures)) }

func bold(cell string) string         { return "**" + cell + "**" }
func percent(fraction float64) string { return fmt.Sprintf("%.1f%%", 100*fraction) }
func change(ratio float64) string     { return fmt.Sprintf("%+.1f%%", 100*(ratio-1)) }
func times(ratio float64) string      { return fmt.Sprintf("%.2f×", ratio) }
func count(n int) string              { return display.Comma(n) }
func megabytes(bytes int) string      { return fmt.Sprintf("%.0f", float64(bytes)/1e6) }
func seconds(d time.Duration) string  { return fmt.Sprintf("%.3f", d.Seconds()) }
