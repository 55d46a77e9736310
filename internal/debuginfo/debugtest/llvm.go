package debugtest

// DWARF as LLVM's tools read it.

import (
	"debug/dwarf"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// LLVMPlaces gives the line and the inlining chain that llvm-symbolizer prints.
func LLVMPlaces(t testing.TB, b Build, offsets []uint32) map[uint32]string {
	t.Helper()
	var input strings.Builder
	for _, offset := range offsets {
		fmt.Fprintf(&input, "%#x\n", b.Address(offset))
	}
	out := Run(t, input.String(), testenv.Tool(t, "llvm-symbolizer"),
		"--inlines", "--functions=short", "--obj="+b.File(t))
	answers := strings.Split(strings.TrimSpace(out), "\n\n")
	require.Len(t, answers, len(offsets))
	places := make(map[uint32]string, len(offsets))
	for i, answer := range answers {
		if answer == "??\n??:0:0" {
			continue
		}
		fields := strings.Split(strings.Split(answer, "\n")[1], ":")
		places[offsets[i]] = fields[len(fields)-2] + ":" + answer
	}
	return places
}

// NothingNewToVerify checks that llvm-dwarfdump --verify has no more complaints
// of any kind about the output than about the input.
func (c *Change) NothingNewToVerify(t testing.TB) {
	t.Helper()
	numbers := regexp.MustCompile(`0x[0-9a-f]+|[0-9]+`)
	complaints := func(b Build) (map[string]int, string) {
		// It exits with 1 where it has any.
		verify := exec.CommandContext(t.Context(), testenv.Tool(t, "llvm-dwarfdump"), "--verify", b.File(t))
		out, _ := verify.CombinedOutput()
		require.Contains(t, string(out), "Verifying")
		counts := map[string]int{}
		for line := range strings.Lines(string(out)) {
			if strings.HasPrefix(line, "error:") || strings.HasPrefix(line, "warning:") {
				counts[numbers.ReplaceAllString(line, "N")]++
			}
		}
		return counts, string(out)
	}
	before, _ := complaints(c.Old)
	after, text := complaints(c.New)
	for complaint, n := range after {
		first := max(0, strings.Index(text, complaint[:min(len(complaint), 20)]))
		assert.LessOrEqual(t, n, before[complaint], "%.1200s", text[first:])
	}
}

// A Location says where a variable, or a function's frame base, is.
type Location struct {
	Entry  dwarf.Offset
	Ranges [][2]uint64
	Expr   string // as llvm-dwarfdump prints it
}

// Covers reports whether l holds at an address.
func (l Location) Covers(addr uint64) bool { return covers(l.Ranges, addr) }

// Locals returns the locals that the expression names.
func (l Location) Locals() (locals []uint32) {
	for _, rest := range strings.Split(l.Expr, "DW_OP_WASM_location 0x0 0x")[1:] {
		var index uint32
		if _, err := fmt.Sscanf(rest, "%x", &index); err == nil {
			locals = append(locals, index)
		}
	}
	return locals
}

// Locations returns all that are not empty, as llvm-dwarfdump prints them.
func (b Build) Locations(t testing.TB) (locations []Location) {
	t.Helper()
	scopes := map[dwarf.Offset][][2]uint64{}
	for e, ranges := range Entries(t, b.DWARF(t)) {
		scopes[e.Offset] = ranges
	}
	number := func(s string) uint64 {
		n, err := strconv.ParseUint(s, 0, 64)
		require.NoError(t, err)
		return n
	}
	single := regexp.MustCompile(`^ +DW_AT_(?:location|frame_base)\t\((DW_OP.*)\)`)
	ranged := regexp.MustCompile(`^ +\[(0x\w+), +(0x\w+)\): (DW_OP.*?)\)?\n`)
	// LLVM cannot read all that a module's other sections may hold.
	isOther := func(c ir.Custom) bool { return !strings.HasPrefix(c.Name, ".debug_") }
	bare := Build{Bytes: binary.Encode(&ir.Module{Customs: slices.DeleteFunc(slices.Clone(b.Customs), isOther)})}
	var entry dwarf.Offset
	for line := range strings.Lines(Run(t, "", testenv.Tool(t, "llvm-dwarfdump"), "--debug-info", bare.File(t))) {
		require.False(t, strings.Contains(line, "<decoding error>"), line)
		if strings.HasPrefix(line, "0x") {
			entry = dwarf.Offset(number(line[:strings.IndexByte(line, ':')]))
		} else if !strings.Contains(line, "DW_OP") || len(scopes[entry]) == 0 {
			continue
		} else if m := single.FindStringSubmatch(line); m != nil {
			locations = append(locations, Location{entry, scopes[entry], m[1]})
		} else if m := ranged.FindStringSubmatch(line); m != nil {
			locations = append(locations, Location{entry, [][2]uint64{{number(m[1]), number(m[2])}}, m[3]})
		}
	}
	return locations
}
