package report

import (
	"slices"
	"strings"

	"wasm-outline/ir"
)

// cell keeps a spreadsheet from taking text for a formula, by the apostrophe
// that marks text. Figures do not go through it, so -5 stays a number.
func cell(text string) string {
	text = ir.Printable(text)
	if trimmed := strings.TrimLeft(text, " "); trimmed != "" && strings.IndexByte("=+-@", trimmed[0]) >= 0 {
		return "'" + text
	}
	return text
}

// dropEmpty removes each of the named columns that has nothing under its heading.
func dropEmpty(records [][]string, names ...string) [][]string {
	for _, name := range names {
		column := slices.Index(records[0], name)
		hasValue := func(record []string) bool { return record[column] != "" }
		dropUnless(slices.ContainsFunc(records[1:], hasValue), records, name)
	}
	return records
}

// dropUnless removes a column that is not wanted.
func dropUnless(wanted bool, records [][]string, name string) {
	column := slices.Index(records[0], name)
	for i := 0; i < len(records) && !wanted; i++ {
		records[i] = slices.Delete(records[i], column, column+1)
	}
}
