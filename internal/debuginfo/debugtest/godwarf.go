package debugtest

// DWARF as Go's debug/dwarf reads it.

import (
	"cmp"
	"debug/dwarf"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// DWARF opens the module's debug sections.
func (b Build) DWARF(t testing.TB) *dwarf.Data {
	t.Helper()
	section := func(name string) []byte {
		if c := b.Custom(".debug_" + name); c != nil {
			return c.Data
		}
		return nil
	}
	d, err := dwarf.New(section("abbrev"), nil, nil, section("info"),
		section("line"), nil, section("ranges"), section("str"))
	require.NoError(t, err)
	for _, name := range []string{"addr", "line_str", "str_offsets", "rnglists"} {
		require.NoError(t, d.AddSection(".debug_"+name, section(name)))
	}
	return d
}

// Entries yields each entry with the ranges of the innermost scope that has
// any. A range counts only within its function, and only if it begins there:
// those of dropped code do not, nor some that Binaryen leaves.
func Entries(t testing.TB, d *dwarf.Data) iter.Seq2[*dwarf.Entry, [][2]uint64] {
	return func(yield func(*dwarf.Entry, [][2]uint64) bool) {
		type scope struct{ ranges, function [][2]uint64 }
		scopes := []scope{{}}
		for r := d.Reader(); ; {
			e, err := r.Next()
			require.NoError(t, err)
			if e == nil {
				return
			}
			if e.Tag == 0 {
				scopes = scopes[:max(1, len(scopes)-1)]
				continue
			}
			s := scopes[len(scopes)-1]
			if e.Tag == dwarf.TagSubprogram || len(scopes) == 1 {
				s = scope{function: [][2]uint64{{1, 0xffff_fffe}}}
			}
			if e.Val(dwarf.AttrHighpc) != nil || e.Val(dwarf.AttrRanges) != nil {
				s.ranges, err = d.Ranges(e)
				require.NoError(t, err)
				s.ranges = slices.DeleteFunc(s.ranges, func(r [2]uint64) bool { return !covers(s.function, r[0]) })
				for i, r := range s.ranges {
					s.ranges[i][1] = min(r[1], s.function[len(s.function)-1][1])
				}
			}
			if e.Tag == dwarf.TagSubprogram {
				s.function = s.ranges
			}
			if e.Children {
				scopes = append(scopes, s)
			}
			if !yield(e, s.ranges) {
				return
			}
		}
	}
}

func covers(ranges [][2]uint64, addr uint64) bool {
	return slices.ContainsFunc(ranges, func(r [2]uint64) bool { return r[0] <= addr && addr < r[1] })
}

// GoPlaces gives the line, and the unit, function, inlined calls and blocks
// around it. An entry goes by its offset, which the rewrite keeps.
func GoPlaces(t testing.TB, b Build, offsets []uint32) map[uint32]string {
	t.Helper()
	lines, scopes := make([]string, len(offsets)), make([]string, len(offsets))
	within := func(lo, hi uint64) (from, to int) {
		compare := func(offset uint32, addr uint64) int { return cmp.Compare(b.Address(offset), addr) }
		from, _ = slices.BinarySearchFunc(offsets, lo, compare)
		to, _ = slices.BinarySearchFunc(offsets, hi, compare)
		return from, to
	}
	d := b.DWARF(t)
	for e, ranges := range Entries(t, d) {
		if e.Val(dwarf.AttrHighpc) != nil || e.Val(dwarf.AttrRanges) != nil {
			name := fmt.Sprintf(" in %v@%#x", e.Tag, e.Offset)
			for _, r := range ranges {
				for i, end := within(r[0], r[1]); i < end; i++ {
					scopes[i] += name
				}
			}
		}
		if e.Tag != dwarf.TagCompileUnit && e.Tag != dwarf.TagSkeletonUnit {
			continue
		}
		r, err := d.LineReader(e)
		require.NoError(t, err)
		previous, dead := dwarf.LineEntry{EndSequence: true}, false
		for r != nil {
			var row dwarf.LineEntry
			if err := r.Next(&row); errors.Is(err, io.EOF) {
				break
			} else {
				require.NoError(t, err)
			}
			if previous.EndSequence {
				dead = row.Address == 0 || row.Address >= 0xffff_fffe
			} else if !dead {
				place := fmt.Sprintf("%d:%d:%s.%d",
					previous.Line, previous.Column, previous.File.Name, previous.Discriminator)
				for i, end := within(previous.Address, row.Address); i < end; i++ {
					lines[i] = place
				}
			}
			previous = row
		}
	}
	places := make(map[uint32]string, len(offsets))
	for i, offset := range offsets {
		if lines[i] == "" && scopes[i] != "" {
			lines[i] = NoLine
		}
		places[offset] = lines[i] + scopes[i]
	}
	return places
}
