package report

import (
	"encoding/csv"
	"io"
	"strings"

	"wasm-outline/ir"
)

func writeCSV(w io.Writer, records [][]string) error { return csv.NewWriter(w).WriteAll(records) }

// cell keeps a spreadsheet from taking text for a formula, by the apostrophe
// that marks text. Figures do not go through it, so -5 stays a number.
func cell(text string) string {
	text = ir.Printable(text)
	if trimmed := strings.TrimLeft(text, " "); trimmed != "" && strings.IndexByte("=+-@", trimmed[0]) >= 0 {
		return "'" + text
	}
	return text
}
