// Package debugtest checks that a rewrite keeps debug information true, as read
// by code that is not ours: Go's debug/dwarf and LLVM's tools.
package debugtest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/debuginfo/internal/sourcemap"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/text"
)

// A Build is a decoded module.
type Build struct {
	*ir.Module
	Bytes []byte
}

// Decode decodes a module.
func Decode(t testing.TB, data []byte) Build {
	t.Helper()
	m, err := binary.Decode(t.Context(), data)
	require.NoError(t, err)
	return Build{m, data}
}

// Assemble returns the binary form of a module in the text format.
func Assemble(t testing.TB, source string) []byte {
	t.Helper()
	m, err := text.Parse([]byte(source))
	require.NoError(t, err)
	return binary.Encode(m)
}

// Address returns the address that DWARF has for a file offset.
func (b Build) Address(offset uint32) uint64 { return uint64(offset - debuginfo.CodeStart(b.Module)) }

// File writes the module to a temporary file.
func (b Build) File(t testing.TB) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "module.wasm")
	require.NoError(t, os.WriteFile(path, b.Bytes, 0o600))
	return path
}

// Read returns a file's contents.
func Read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

// Run runs a program and returns its standard output.
func Run(t testing.TB, input, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%s %v\n%s", program, args, &stderr)
	return string(out)
}

// An Instr is an instruction of the output.
type Instr struct {
	Pos  uint32 // its file offset
	From uint32 // the old offset that it stands for; 0 in a helper
	// Until is the old offset at which the next instruction takes over.
	Until  uint32
	InSite bool // it is the call to a helper, or comes with one
}

// A Change is a module before and after a rewrite.
type Change struct {
	Old, New Build
	Instrs   []Instr
	Notes    []string
}

// Trace rewrites a module, and learns what became of each instruction from a
// source map whose lines are the old offsets. It checks that against the
// opcodes: an instruction that is said to have stayed must be the same.
func Trace(
	t testing.TB, module []byte, opts debuginfo.Options, rewrite func([]byte, debuginfo.Options) *debuginfo.Output,
) *Change {
	t.Helper()
	c := &Change{Old: Decode(t, module)}
	opcodes := map[uint32]ir.Opcode{}
	var segments []sourcemap.Segment
	for _, f := range c.Old.Funcs {
		for _, in := range f.Instrs {
			opcodes[in.Pos] = in.Op
			segments = append(segments, sourcemap.Segment{Offset: in.Pos, Count: 3, Fields: [4]int32{0, int32(in.Pos)}})
		}
	}
	blank, err := sourcemap.Parse([]byte(`{"version":3,"sources":["offsets"],"names":[],"mappings":""}`))
	require.NoError(t, err)
	opts.SourceMap = blank.Encode(segments, nil)
	out := rewrite(module, opts)
	c.New, c.Notes = Decode(t, out.Module), out.Notes
	moved, err := sourcemap.Parse(out.SourceMap)
	require.NoError(t, err)

	from, rest := map[uint32]uint32{}, moved.Segments
	for _, f := range c.New.Funcs {
		for _, in := range f.Instrs {
			for len(rest) > 1 && rest[1].Offset <= in.Pos {
				rest = rest[1:]
			}
			if rest[0].Offset <= in.Pos {
				from[in.Pos] = uint32(rest[0].Fields[1])
			}
		}
	}
	callsHelper := func(in ir.Instr) bool {
		if !in.Op.IsDirectCall() {
			return false
		}
		callee := &c.New.Funcs[in.Index()]
		return !callee.Imported() && from[callee.Instrs[0].Pos] == 0
	}
	for _, f := range c.New.Funcs {
		for rest := f.Instrs; len(rest) > 0; {
			old, n, site := from[rest[0].Pos], 0, false
			for ; n < len(rest) && from[rest[n].Pos] == old; n++ {
				site = site || n > 0 || callsHelper(rest[n])
			}
			until := old + 1
			if n < len(rest) {
				until = from[rest[n].Pos]
			}
			if op := rest[0].Op; old != 0 && !site && op != opcodes[old] {
				// These may take another's place, or be all that a later round left of a site.
				site = op.IsLocal() || op.IsNumberConst() || op == ir.OpGlobalGet || op == ir.OpDrop ||
					op.Has(ir.EffectBranch|ir.EffectEnds)
				compares := func(op ir.Opcode) bool { return ir.OpI32Eqz <= op && op <= ir.OpI64GeU }
				was := opcodes[old]
				respelt := compares(op) && compares(was) ||
					op == ir.OpIf && was == ir.OpBrIf || op == ir.OpElse && was == ir.OpEnd
				require.True(t, site || respelt, "the %v at %#x is said to be the %v at %#x", op, rest[0].Pos, was, old)
			}
			for _, in := range rest[:n] {
				c.Instrs = append(c.Instrs, Instr{in.Pos, old, until, site && old != 0})
			}
			rest = rest[n:]
		}
	}
	return c
}

// Places says where in the source the instructions at some file offsets are. An
// offset with no line has a place that begins with NoLine, and one of which
// nothing is known has the empty place.
type Places func(t testing.TB, b Build, offsets []uint32) map[uint32]string

// NoLine begins a place without a line.
const NoLine = "0:"

// SamePlaces checks that an instruction which stayed is where it was, that a site
// is where some of the code that it replaced was, and that helpers are nowhere.
// It returns how many instructions have a line.
func (c *Change) SamePlaces(t testing.TB, places Places) (withLine int) {
	t.Helper()
	before, after := places(t, c.Old, c.Old.offsets()), places(t, c.New, c.New.offsets())
	for _, in := range c.Instrs {
		got, want := after[in.Pos], before[in.From]
		if in.InSite && got != want && !hasLine(want) {
			for old := in.From; old < in.Until && !hasLine(want); old++ {
				want = before[old]
			}
		}
		if got != want {
			require.Equal(t, want, got, "%+v", in)
		}
		if hasLine(got) {
			withLine++
		}
	}
	return withLine
}

func hasLine(place string) bool { return place != "" && !strings.HasPrefix(place, NoLine) }

func (b Build) offsets() (offsets []uint32) {
	for _, f := range b.Funcs {
		for _, in := range f.Instrs {
			offsets = append(offsets, in.Pos)
		}
	}
	return offsets
}
