package binary_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"wasm-outline/internal/testing/gen"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/validate"
)

const header = binary.Magic + "\x01\x00\x00\x00"

func section(id byte, payload string) string { return string(binary.AppendBytes([]byte{id}, payload)) }

// vector returns a count, and so many copies of an item.
func vector(n int, item string) string {
	return string(binary.AppendUint(nil, n)) + strings.Repeat(item, n)
}

func Example() {
	m := &ir.Module{}
	answer := ir.Code{Instrs: []ir.Instr{ir.New(ir.OpI32Const, 42), {Op: ir.OpEnd}}}
	m.Funcs = append(m.Funcs, ir.Func{Type: m.AddFuncType(nil, []ir.ValType{ir.I32}), Code: answer})

	again, err := binary.Decode(context.Background(), binary.Encode(m))
	if err != nil {
		panic(err)
	}
	for _, in := range again.Funcs[0].Instrs {
		fmt.Println(in.Pos, in.Op)
	}
	// Output:
	// 24 i32.const
	// 26 end
}

func TestErrorsGiveTheOffsetAndTheCause(t *testing.T) {
	const oneFunction = header + "\x01\x04\x01\x60\x00\x00\x03\x02\x01\x00"
	for file, want := range map[string]string{
		"":                                  "offset 0x0: the file is empty",
		"\x00as":                            "offset 0x0: unexpected end",
		"hello\n":                           "offset 0x0: not a WebAssembly module: it is a text file",
		"\x1f\x8b\x08\x00":                  "it is a gzip file",
		header + "\x01\x09\x00":             "offset 0x9: unexpected end: the type section claims 9 bytes, 1 are left",
		header + "\x03\x01\x00\x01\x01\x00": "offset 0xb: unexpected type section after the function section",
		oneFunction + "\x0a\x05\x01\x03\x00\xf0\x0b": "offset 0x17: function 0: illegal opcode 0xf0",
		oneFunction + "\x0a\x05\x01\x03\x00\x05\x0b": "offset 0x17: function 0: else is out of place",
		oneFunction + "\x0a\x03\x01\x03\x00":         "offset 0x16: function 0: unexpected end",
		oneFunction +
			"\x0a\x05\x01\x03\x00\x0b\x0b": "offset 0x18: function 0: it has 1 bytes after its end",
		oneFunction + "\x0a\x08\x01\x06\x01\xd1\x86\x03\x7f\x0b": "offset 0x17: function 0: too many locals",
	} {
		_, err := binary.Decode(t.Context(), []byte(file))
		assert.ErrorContains(t, err, want)
	}
}

// The module is from Binaryen 132's wasm-opt -all.
func TestCompactImportsRoundTrip(t *testing.T) {
	file, err := os.ReadFile("testdata/compact-imports.wasm")
	require.NoError(t, err)
	m, err := binary.Decode(t.Context(), file)
	require.NoError(t, err)
	assert.Equal(t, []ir.Import{
		{Module: "env", Name: "memory", Kind: ir.ExternMemory},
		{Module: "env", Name: "__memory_base", Kind: ir.ExternGlobal},
	}, m.Imports)
	assert.Equal(t, file, binary.Encode(m))
}

func TestUnsupportedProposalsAreNamed(t *testing.T) {
	types := func(entry string) string { return section(1, "\x01"+entry) }
	param := func(t string) string { return types("\x60\x01" + t + "\x00") }
	code := func(instr string) string {
		body := binary.AppendBytes([]byte{1}, "\x00"+instr+"\x0b")
		return types("\x60\x00\x00") + section(3, "\x01\x00") + section(10, string(body))
	}
	for name, modules := range map[string][]string{
		"stack switching": {types("\x5d\x00"), param("\x68"), param("\x63\x75"), code("\xe2\x00")},
		"stringref":       {param("\x67"), param("\x64\x67"), section(14, "\x00\x00"), code("\xfb\x82\x01\x00")},
		"exact types": {
			param("\x64\x62\x00"), types("\x4d\x01\x5f\x00"), section(2, "\x01\x00\x00\x20\x00"), code("\xd0\x62\x00"),
			code("\xfb\x22\x00"),
		},
		"fp16": {code("\xfd\xa0\x02"), code("\xfc\x30\x01\x00"), types("\x5e\x76\x00")},
		"shared types": {
			types("\x65\x5f\x00"), param("\x65\x6e"), param("\x63\x65\x6e"), section(6, "\x01\x7f\x03\x41\x00\x0b"),
			section(4, "\x01\x70\x03\x00\x00"), code("\xfe\x5c"), code("\xfe\x10\x22\x01\x00"), code("\xfe\x03\x01"),
		},
		"memory control": {code("\xfc\x12\x00")},
	} {
		for _, sections := range modules {
			_, err := binary.Decode(t.Context(), []byte(header+sections))
			assert.ErrorContains(t, err, name, "%x", sections)
			assert.ErrorContains(t, err, "proposal, which is not supported")
		}
	}
}

func TestAHugeCountAllocatesNothing(t *testing.T) {
	for id := range byte(ir.TagSection + 1) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := binary.Decode(t.Context(), append([]byte(header), id, 6, 0xff, 0xff, 0xff, 0xff, 0x0f, 0))
		runtime.ReadMemStats(&after)
		require.Error(t, err)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<16), "section %d", id)
	}
}

func TestSectionsAreLimited(t *testing.T) {
	full := header + strings.Repeat(section(0, "\x00"), ir.MaxSections)
	_, err := binary.Skim([]byte(full))
	require.NoError(t, err)
	_, err = binary.Skim([]byte(full + section(0, "\x00")))
	assert.EqualError(t, err, fmt.Sprintf("offset %#x: more than the limit of 100000 sections", len(full)))
}

// Each list here is within its own limit. The last is refused by its count, before it is read.
func TestCountsAreLimitedInSum(t *testing.T) {
	const limit = "pass the limit of 20000000 entries in all"
	_, err := binary.Skim([]byte(header + section(9, vector(2, "\x01\x00"+vector(ir.MaxElemItems, "\x00")))))
	assert.ErrorContains(t, err, "10000000 more elements "+limit)

	half := vector(ir.MaxEntries/2+1, "\x00")
	body := binary.AppendBytes([]byte{1}, "\x00\x0e"+half+"\x00\x0e"+half+"\x00\x0b")
	_, err = binary.Decode(t.Context(), []byte(header+section(3, "\x01\x00")+section(10, string(body))))
	assert.ErrorContains(t, err, "function 0: 10000001 more labels "+limit)

	hints := ir.Custom{Name: binary.BranchHintSection, Data: []byte("\x01\x00" + vector(ir.MaxEntries, "\xff"))}
	_, err = binary.DecodeBranchHints(&ir.Module{Customs: []ir.Custom{hints}})
	assert.ErrorContains(t, err, limit)

	// The first section uses up the limit, and so the good names of the second are not read.
	first := ir.Custom{Name: "name", Data: []byte(section(1, vector(ir.MaxEntries, "\xff")))}
	second := ir.Custom{Name: "name", Data: []byte(section(1, "\x01\x00\x01f"))}
	names, err := binary.DecodeNames(&ir.Module{Customs: []ir.Custom{first, second}})
	assert.Error(t, err)
	assert.Empty(t, names.Funcs)
}

func TestTheModuleOfCompactImportsIsLimited(t *testing.T) {
	group := func(nameLength int) []byte {
		return []byte(header + section(2, "\x01"+vector(nameLength, "m")+"\x00\x7e\x00\x00"+vector(10_000, "\x01f")))
	}
	_, err := binary.Skim(group(100))
	require.NoError(t, err)
	_, err = binary.Skim(group(10_000))
	assert.ErrorContains(t, err, "the imports would pass the limit of 64 times their size")
}

func TestIntegersRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := rapid.Int64().Draw(t, "v")
		unsigned := binary.AppendUint(nil, uint64(v))
		require.Len(t, unsigned, binary.UintSize(uint64(v)))
		require.Equal(t, uint64(v), binary.NewReader(unsigned, 0).U64())

		r := binary.NewReader(unsigned, 0)
		r.U32()
		require.Equal(t, uint64(v) > math.MaxUint32, r.Err() != nil)
	})
}

func TestNamesRoundTripSorted(t *testing.T) {
	names := &binary.Names{
		Module: new("m"), Funcs: binary.NameMap{7: "b", 2: "a"}, Locals: map[uint32]binary.NameMap{2: {0: "x"}},
		Unknown: map[byte][]byte{40: {1, 2}},
	}
	data := names.Encode()
	assert.Equal(t, "\x00\x02\x01m\x01\x07\x02\x02\x01a\x07\x01b\x02\x06\x01\x02\x01\x00\x01x\x28\x02\x01\x02",
		string(data))
	again, err := binary.DecodeNames(&ir.Module{Customs: []ir.Custom{{Name: "name", Data: data}}})
	require.NoError(t, err)
	assert.Equal(t, names, again)
}

// Whatever decodes can be validated without a panic, and encodes to a fixed point.
func FuzzDecode(f *testing.F) {
	for seed := range uint64(8) {
		f.Add(binary.Encode(gen.Module(seed, gen.All)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := binary.Decode(t.Context(), data)
		if err != nil {
			require.ErrorAs(t, err, new(*binary.Error))
			return
		}
		_, _ = binary.DecodeNames(m)
		_, _ = binary.DecodeBranchHints(m)
		valid := validate.Module(t.Context(), m) == nil
		once := binary.Encode(m)
		again, err := binary.Decode(t.Context(), once)
		require.NoError(t, err)
		require.Equal(t, valid, validate.Module(t.Context(), again) == nil)
		require.True(t, bytes.Equal(once, binary.Encode(again)))
	})
}
