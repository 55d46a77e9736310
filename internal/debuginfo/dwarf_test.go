package debuginfo_test

import (
	"bytes"
	"debug/dwarf"
	le "encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/debuginfo/debugtest"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

var fixtures = []string{"dwarf4", "dwarf5", "memory64"}

func TestLinesAndScopesFollowTheirCode(t *testing.T) {
	for _, name := range fixtures {
		module := fixture(t, name)
		c := trace(t, module, reencode)
		assert.Less(t, len(c.New.Bytes), len(module), "the linker's padding goes")
		assert.Greater(t, c.SamePlaces(t, debugtest.GoPlaces), 140)
		for seed := range uint64(60) {
			c := trace(t, module, scrambler(seed, seed%2 == 1))
			require.Greater(t, c.SamePlaces(t, debugtest.GoPlaces), 80, "%s, seed %d", name, seed)
		}
	}
}

func TestLLVMAgrees(t *testing.T) {
	for _, name := range fixtures {
		for seed := range uint64(4) {
			c := trace(t, fixture(t, name), scrambler(seed, seed%2 == 1))
			c.NothingNewToVerify(t)
			assert.Greater(t, c.SamePlaces(t, debugtest.LLVMPlaces), 80)
		}
	}
}

func TestLosingTheFrameBaseLosesWhatCountsFromIt(t *testing.T) {
	uses := func(b debugtest.Build, op string) bool {
		return slices.ContainsFunc(b.Locations(t), func(l debugtest.Location) bool {
			return strings.Contains(l.Expr, op)
		})
	}
	c := trace(t, fixture(t, "dwarf4"), func(m *ir.Module) debuginfo.Map {
		moved := debuginfo.Map{Accesses: make([][]uint32, len(m.Funcs))}
		for i, f := range m.Funcs {
			m.Funcs[i].Instrs = slices.DeleteFunc(f.Instrs, func(in ir.Instr) bool { return in.Op.IsLocal() })
			moved.Accesses[i] = []uint32{}
		}
		return moved
	})
	assert.True(t, uses(c.Old, "DW_OP_fbreg"))
	assert.False(t, uses(c.New, "DW_OP_fbreg"))
	assert.True(t, uses(c.New, "DW_OP_addr"), "a global stays")
	c.NothingNewToVerify(t)
}

func TestCallSitesEndAtTheirCalls(t *testing.T) {
	// By entry, the file offset of the call that ends at its return address.
	calls := func(b debugtest.Build) map[dwarf.Offset]uint32 {
		endingAt, calls := map[uint64]uint32{}, map[dwarf.Offset]uint32{}
		for _, f := range b.Funcs {
			for i := 1; i < len(f.Instrs); i++ {
				endingAt[b.Address(f.Instrs[i].Pos)] = f.Instrs[i-1].Pos
			}
		}
		for e := range debugtest.Entries(t, b.DWARF(t)) {
			addr, ok := e.Val(dwarf.AttrCallReturnPC).(uint64)
			if e.Tag == 0x4109 { // DW_TAG_GNU_call_site
				addr, ok = e.Val(dwarf.AttrLowpc).(uint64)
			}
			if ok && addr < 0xffff_ffff {
				calls[e.Offset] = endingAt[addr]
			}
		}
		return calls
	}
	for _, name := range fixtures {
		for seed := range uint64(40) {
			c := trace(t, fixture(t, name), scrambler(seed, true))
			want := map[dwarf.Offset]uint32{}
			for entry, old := range calls(c.Old) {
				for _, in := range c.Instrs {
					if in.From == old && !in.InSite {
						want[entry] = in.Pos
					}
				}
			}
			require.Greater(t, len(calls(c.Old)), 5)
			require.Equal(t, want, calls(c.New), "%s, seed %d", name, seed)
		}
	}
}

// contiguous gives a module the DWARF of a compiler that has one range and one
// line sequence for all of a unit's functions, as LLVM has not.
func contiguous(t testing.TB, version uint16, highForm byte) []byte {
	const addr, data8 = 0x01, 0x07
	b := debugtest.Decode(t, fixture(t, "dwarf4"))
	funcs := b.Funcs[b.NumImported(ir.ExternFunc):]
	lo, hi := b.Address(funcs[0].Body), b.Address(funcs[len(funcs)-1].Span.End)
	u32 := func(b []byte, v uint64) []byte { return le.LittleEndian.AppendUint32(b, uint32(v)) }
	sized := func(b []byte) []byte { return append(u32(nil, uint64(len(b))), b...) }
	span := func(b []byte, lo, hi uint64) []byte {
		b = u32(b, lo)
		switch highForm {
		case addr:
			return u32(b, hi)
		case data8:
			return u32(u32(b, hi-lo), 0)
		}
		return u32(b, hi-lo)
	}
	offsetForm := map[bool]byte{true: 0x17, false: 0x06}[version >= 4]
	abbrev := []byte{
		1, 0x11, 1, 0x03, 0x08, 0x10, offsetForm, 0x11, addr, 0x12, highForm, 0, 0,
		7, 0x2e, 0, 0x03, 0x08, 0x11, addr, 0x12, highForm, 0, 0, 0,
	}
	info := []byte{byte(version), 0, 0, 0, 0, 0, 4}
	if version == 5 {
		info = []byte{5, 0, 1, 4, 0, 0, 0, 0}
	}
	info = span(u32(append(info, 1, 'a', 0), 0), lo, hi)
	// A row for every seventh instruction, whichever function that is in.
	header := []byte{1, 1, 0xfb, 14, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0, 'a', 0, 0, 0, 0, 0}
	line := append(u32(append(append([]byte{3, 0}, sized(header)...), 0, 5, 2), lo), 1)
	at, count := lo, 0
	for _, f := range funcs {
		info = span(append(info, 7, 'f', 0), b.Address(f.Body), b.Address(f.Span.End))
		for _, in := range f.Instrs {
			count++
			if count%7 == 0 {
				line, at = append(binary.AppendUint(append(line, 2), b.Address(in.Pos)-at), 3, 1, 1), b.Address(in.Pos)
			}
		}
	}
	line = append(binary.AppendUint(append(line, 2), hi-at), 0, 1, 1)
	return withCustoms(t, b.Bytes, func([]ir.Custom) []ir.Custom {
		return []ir.Custom{
			{Name: ".debug_abbrev", Data: abbrev}, {Name: ".debug_info", Data: sized(append(info, 0))},
			{Name: ".debug_line", Data: sized(line)},
		}
	})
}

func TestRenumberingBreaksUpAContiguousUnit(t *testing.T) {
	for _, variant := range []struct {
		version  uint16
		highForm byte
	}{{3, 0x01}, {4, 0x06}, {4, 0x07}, {5, 0x06}, {5, 0x07}} {
		t.Run(fmt.Sprint(variant), func(t *testing.T) {
			module := contiguous(t, variant.version, variant.highForm)
			var split *debugtest.Change
			for seed := range uint64(10) {
				c := trace(t, module, scrambler(seed, seed > 0))
				require.Greater(t, c.SamePlaces(t, debugtest.GoPlaces), 120)
				if c.New.Custom(".debug_ranges") != nil || c.New.Custom(".debug_rnglists") != nil {
					require.Positive(t, seed, "functions that stay together need no list")
					split = c
				}
			}
			require.NotNil(t, split)
			split.NothingNewToVerify(t)
			split.SamePlaces(t, debugtest.LLVMPlaces)
		})
	}
}

// wasm-ld gives a discarded copy of a weak function the start of the one that it
// kept, and leaves it its own length.
func TestAFunctionThatRunsOverIntoTheNext(t *testing.T) {
	module := withCustoms(t, contiguous(t, 4, 0x06), func(customs []ir.Custom) []ir.Custom {
		info := customs[1].Data
		info[bytes.Index(info, []byte("\x07f\x00"))+7] += 12
		return customs
	})
	c := trace(t, module, scrambler(1, false))
	assert.Empty(t, c.Notes)
	assert.Greater(t, c.SamePlaces(t, debugtest.GoPlaces), 120)
}

func TestAddressRangesAreTheUnits(t *testing.T) {
	c := trace(t, fixture(t, "dwarf4"), scrambler(3, true))
	var want, got [][2]uint64
	for e, ranges := range debugtest.Entries(t, c.New.DWARF(t)) {
		if e.Tag == dwarf.TagCompileUnit {
			want = append(want, ranges...)
		}
	}
	for b := c.New.Custom(".debug_aranges").Data; len(b) > 0; b = b[4+le.LittleEndian.Uint32(b):] {
		for tuple := b[16:]; le.LittleEndian.Uint64(tuple) != 0; tuple = tuple[8:] {
			lo := uint64(le.LittleEndian.Uint32(tuple))
			got = append(got, [2]uint64{lo, lo + uint64(le.LittleEndian.Uint32(tuple[4:]))})
		}
	}
	require.NotEmpty(t, got)
	assert.Equal(t, want, got)
}

func TestUnusableDWARFIsDropped(t *testing.T) {
	module := fixture(t, "dwarf5")
	changing := func(name string, change func([]byte) []byte) []byte {
		return withCustoms(t, module, func(customs []ir.Custom) []ir.Custom {
			c := (&ir.Module{Customs: customs}).Custom(name)
			c.Data = change(c.Data)
			return customs
		})
	}
	halve := func(b []byte) []byte { return b[:len(b)/2] }
	for cause, input := range map[string][]byte{
		// Encoding shortens the linker's padding under the DWARF.
		"it does not match the code":              binary.Encode(debugtest.Decode(t, module).Module),
		".debug_info, offset 0x4: unexpected end": changing(".debug_info", halve),
		".debug_info, offset 0x6: unknown version 9": changing(".debug_info",
			func(b []byte) []byte { b[4] = 9; return b }),
		".debug_abbrev, offset":                  changing(".debug_abbrev", halve),
		".debug_line, offset":                    changing(".debug_line", halve),
		".debug_loclists, offset":                changing(".debug_loclists", halve),
		".debug_addr, offset":                    changing(".debug_addr", halve),
		`the section ".debug_line" occurs twice`: withCustoms(t, module, adding(".debug_line", nil)),
	} {
		out := rewrite(t, input, debuginfo.Options{}, scrambler(1, false))
		assert.Equal(t, []string{"name", "producers"}, customNames(t, out.Module), cause)
		assert.Contains(t, strings.Join(out.Notes, "\n"), "dropped the DWARF: "+cause)
	}

	out := rewrite(t, withCustoms(t, module, adding(".debug_frame", []byte{1})), debuginfo.Options{}, reencode)
	assert.Equal(t, customNames(t, module), customNames(t, out.Module))
	assert.Equal(t, []string{`dropped the section ".debug_frame", which refers to the old code`}, out.Notes)
}

func TestExternalDWARF(t *testing.T) {
	whole := withCustoms(t, fixture(t, "dwarf5"), adding("build_id", []byte("\x04abcd")))
	stripped := withCustoms(t, whole, func(customs []ir.Custom) []ir.Custom {
		customs = slices.DeleteFunc(customs, func(c ir.Custom) bool { return debuginfo.IsDebug(c.Name) })
		return adding("external_debug_info", []byte("\x08old.wasm"))(customs)
	})
	bare := binary.Encode(&ir.Module{Customs: debugtest.Decode(t, whole).Customs})
	run := func(external []byte) *debuginfo.Output {
		return rewrite(t, stripped, debuginfo.Options{ExternalDWARF: external, ExternalDWARFURL: "new.wasm"},
			scrambler(5, true))
	}
	embedded := debugtest.Decode(t, rewrite(t, whole, debuginfo.Options{}, scrambler(5, true)).Module)

	out := run(whole)
	assert.Equal(t, embedded.Bytes, out.ExternalDWARF)
	module := debugtest.Decode(t, out.Module)
	_, url := debuginfo.Links(module.Module)
	assert.Equal(t, "new.wasm", url)
	assert.Equal(t, embedded.Custom("build_id"), module.Custom("build_id"))
	assert.Equal(t, binary.Encode(&ir.Module{Customs: embedded.Customs}), run(bare).ExternalDWARF)

	for note, external := range map[string][]byte{
		`"old.wasm", which was not found`: nil,
		"not a WebAssembly module":        []byte("<html>404</html>"),
		"unexpected end":                  whole[:len(whole)-3],
		"from another build":              embedded.Bytes,
	} {
		out := run(external)
		assert.Nil(t, out.ExternalDWARF)
		assert.Equal(t, []string{"producers", "build_id"}, customNames(t, out.Module))
		assert.Contains(t, strings.Join(out.Notes, "\n"), note)
	}
}

// No damaged byte fails a run: the DWARF is rewritten as far as it goes, or dropped.
func TestDamagedDWARF(t *testing.T) {
	for _, module := range [][]byte{fixture(t, "dwarf4"), fixture(t, "dwarf5"), contiguous(t, 5, 0x07)} {
		old, out := debugtest.Decode(t, module).Module, debugtest.Decode(t, module).Module
		moved := scramble(out, 1, true)
		info, err := debuginfo.Open(module, old, debuginfo.Options{})
		require.NoError(t, err)
		dropped, kept := 0, 0
		for _, c := range old.Customs {
			for i, was := range c.Data { // a slice of module
				for _, c.Data[i] = range []byte{0, was + 1, 0xff} {
					result, err := info.Write(t.Context(), out, moved)
					require.NoError(t, err)
					if bytes.Contains(result.Module, []byte(".debug_info")) {
						kept++
					} else {
						dropped++
					}
				}
				c.Data[i] = was
			}
		}
		assert.Greater(t, min(dropped, kept), 100)
	}
}

// Whatever the DWARF holds, the run succeeds, and what it writes can be rewritten again.
func FuzzDWARF(f *testing.F) {
	modules := [][]byte{fixture(f, "dwarf4"), fixture(f, "dwarf5"), contiguous(f, 3, 0x01), contiguous(f, 5, 0x07)}
	for i, module := range modules {
		for j, c := range debugtest.Decode(f, module).Customs {
			f.Add(uint8(i), uint8(j), c.Data)
		}
	}
	f.Fuzz(func(t *testing.T, module, section uint8, data []byte) {
		input := withCustoms(t, modules[int(module)%len(modules)], func(customs []ir.Custom) []ir.Custom {
			customs[int(section)%len(customs)].Data = data
			return customs
		})
		out := rewrite(t, input, debuginfo.Options{}, scrambler(uint64(module), true))
		again := rewrite(t, out.Module, debuginfo.Options{}, reencode)
		strip := debuginfo.Options{StripDebug: true}
		require.Equal(t, rewrite(t, input, strip, scrambler(uint64(module), true)).Module,
			rewrite(t, again.Module, strip, reencode).Module)
	})
}
