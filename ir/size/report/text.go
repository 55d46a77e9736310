package report

// Text for a terminal. Figures come first, so that long names upset no column.

import (
	"fmt"
	"io"
	"strings"

	"wasm-outline/ir"
)

func writeText(w io.Writer, d document, opts Options) {
	fmt.Fprintln(w, ir.Printable(d.title))
	for _, t := range d.tables {
		if fmt.Fprintln(w); t.title != "" {
			fmt.Fprintln(w, ir.Printable(t.title))
		}
		writeTextTable(w, t, opts.Width)
	}
	if len(d.notes)+len(opts.Verdicts) > 0 {
		fmt.Fprintln(w)
	}
	for _, note := range d.notes {
		fmt.Fprintln(w, ir.Printable(note))
	}
	for _, v := range opts.Verdicts {
		result := "ok  "
		if !v.Passed {
			result = "FAIL"
		}
		fmt.Fprintf(w, "%s %s: %s\n", result, ir.Printable(v.Subject), v.Amounts())
		for _, c := range v.Causes {
			fmt.Fprintf(w, "%16s  %s\n", c.Amount(), fitName(c.Name, opts.Width, 18))
		}
	}
}

func writeTextTable(w io.Writer, t table, width int) {
	lines := append([]line{{figures: t.columns, name: t.heading}}, t.lines...)
	widths := make([]int, len(t.columns))
	for _, l := range lines {
		for i, figure := range l.figures {
			widths[i] = max(widths[i], len(figure))
		}
	}
	for _, l := range lines {
		var b strings.Builder
		for i, width := range widths {
			figure := ""
			if i < len(l.figures) {
				figure = l.figures[i]
			}
			fmt.Fprintf(&b, "  %*s", width, figure)
		}
		name := l.name
		if l.note != "" {
			name = strings.TrimPrefix(name+"  ("+l.note+")", "  ")
		}
		fmt.Fprintln(w, strings.TrimRight(b.String()+"  "+fitName(name, width, b.Len()+2), " "))
	}
}

// fitName escapes a name, and shortens it to end within a width, if there is one.
func fitName(name string, width, used int) string {
	const least = 24
	if name = ir.Printable(name); width > 0 {
		return shorten(name, max(least, width-used))
	}
	return name
}
