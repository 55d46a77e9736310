package binary

// The branch hint section.
// https://webassembly.github.io/branch-hinting/metadata/code/binary.html

import "wasm-outline/ir"

// BranchHintSection is the name of the custom section that holds branch hints.
const BranchHintSection = "metadata.code.branch_hint"

// BranchHints says, by function and then by an if's or a br_if's offset from
// the function's Body, whether the condition is likely to be true.
type BranchHints map[uint32]map[uint32]bool

// DecodeBranchHints reads m's branch hints, if it has any.
func DecodeBranchHints(m *ir.Module) (BranchHints, error) {
	section := m.Custom(BranchHintSection)
	if section == nil {
		return nil, nil
	}
	r := NewReader(section.Data, 0)
	hints := readMap(r, func() map[uint32]bool {
		return readMap(r, func() bool {
			start := r.pos
			value := r.Bytes(r.U32())
			if len(value) != 1 || value[0] > 1 {
				r.Fail(start, "malformed branch hint")
				return false
			}
			return value[0] == 1
		})
	})
	if r.Len() > 0 {
		r.Fail(r.pos, "the branch hints have %d bytes left over", r.Len())
	}
	return hints, r.err
}

// Encode returns the contents of a branch hint section.
func (h BranchHints) Encode() []byte {
	return appendMap(nil, h, func(b []byte, offsets map[uint32]bool) []byte {
		return appendMap(b, offsets, func(b []byte, likely bool) []byte { return append(b, 1, flags(likely)) })
	})
}
