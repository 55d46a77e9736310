package debuginfo

// A module as it is shipped: without DWARF, and without links to side files.

import (
	"slices"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

func isDWARFOrLink(s ir.Section) bool {
	return s.ID == ir.CustomSection && s.Name != nameSection && IsDebug(s.Name)
}

// DWARFBytes returns the size of those sections in a module that was skimmed or decoded.
func DWARFBytes(m *ir.Module) int {
	return slice.Sum(slice.Filter(m.Sections, isDWARFOrLink), ir.Section.Len)
}

// WithoutDWARF returns a core module without those sections, and anything else as it is.
func WithoutDWARF(file []byte) []byte {
	m, err := binary.Skim(file)
	if err != nil || DWARFBytes(m) == 0 {
		return file
	}
	bare := slices.Clone(file[:m.Sections[0].Start])
	for _, s := range m.Sections {
		if !isDWARFOrLink(s) {
			bare = append(bare, file[s.Start:s.End]...)
		}
	}
	return bare
}
