package pack_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/host"
	"wasm-outline/outline/internal/pack"
)

const (
	page       = 1 << 16
	imported   = `(import "env" "memory" (memory 1))`
	imported64 = `(import "env" "memory" (memory i64 1))`
)

func written(m *ir.Module) (n int64) {
	for _, d := range m.Datas {
		n += int64(len(d.Bytes))
	}
	return n
}

func TestEachUnpackerRunsTheInstructionsThatItIsSaidTo(t *testing.T) {
	r := seeded(1)
	few, many := prose(r, 2500), prose(r, 15_000)
	tables := slices.Concat(prose(r, 9000), records(r, 4000), prose(r, 400), curve(r, 3000), wideChars(r, 3000))
	for _, c := range []struct {
		programs, fields string
		coder            pack.Coder
		segments         []ir.Data
	}{
		{"golomb", imported, pack.Smallest, []ir.Data{at(100, few)}},
		{"golomb", imported, pack.Quick, []ir.Data{at(100, few), at(9000, many)}},
		{"adaptive", `(memory 1)`, pack.Smallest, []ir.Data{at(100, few)}},
		{"adaptive+clear", `(memory 1)`, pack.Smallest, []ir.Data{at(page-len(few), few)}},
		{"adaptive", `(memory 1)`, pack.Smallest, []ir.Data{at(100, many)}},
		{"adaptive+clear", `(memory 1)`, pack.Smallest, []ir.Data{at(page-len(many)-100, many)}},
		{"golomb", `(memory 1)`, pack.Quick, []ir.Data{at(101, many)}},
		{"adaptive", `(memory 0) (memory i64 1)`, pack.Smallest, []ir.Data{at(100, few)}},
		{"golomb", imported64, pack.Smallest, []ir.Data{at(100, few), at(9000, many)}},
		{"columns+clear+sums", `(memory 1)`, pack.Gzip, []ir.Data{at(1024, tables)}},
		{"columns+clear+sums", `(memory i64 1)`, pack.Brotli, []ir.Data{at(page-len(tables), tables)}},
		{"sums", imported, pack.Gzip, []ir.Data{at(0, curve(r, 9000), many)}},
		{"adaptive+columns+clear+sums", `(memory 2)`, pack.Smallest, []ir.Data{at(1024, tables)}},
		{"golomb+columns+clear+sums", `(memory 1)`, pack.Quick, []ir.Data{at(9000, many, tables)}},
	} {
		t.Run(c.programs, func(t *testing.T) {
			m := module(t, c.fields, c.segments...)
			got := rewrite(t, m, pack.Options{Pack: true, Coder: c.coder})
			require.NotNil(t, got.Packed, got.Reason)
			assert.Equal(t, c.programs, got.Packed.Programs())
			seen := got.watch(t)
			assert.Equal(t, seen.instructions, got.Packed.Instructions)
			assert.LessOrEqual(t, seen.lastAddress, got.Packed.LastAddress)
			assert.InDelta(t, seen.lastAddress, got.Packed.LastAddress, 8)
			assert.Equal(t, m.Memories, got.module.Memories)
		})
	}
}

// randomCase returns a module with segments anywhere, and any options.
func randomCase(t testing.TB, r *rand.Rand) (*ir.Module, pack.Options) {
	opts := pack.Options{
		Pack: r.IntN(8) > 0, Coder: pack.Coder(r.IntN(5) % 4), EndsOnly: r.IntN(8) == 0,
		SegmentCharge: r.IntN(4) / 3 * 50,
	}
	fields := []string{
		`(memory 1)`, `(memory 1) (func $start) (start $start)`, `(memory i64 1)`, `(memory 65536 (pagesize 1))`,
		fmt.Sprintf(`(memory 1) (global (export "__heap_base") i32 (i32.const %d))`, r.IntN(page)),
		imported, imported, imported,
	}[r.IntN(8)]
	opts.ZeroFilledMemory = r.IntN(3) == 0
	opts.ReusedMemory = !opts.ZeroFilledMemory && fields != imported && r.IntN(5) == 0
	if fields == imported && r.IntN(2) == 0 {
		opts.Host, opts.HostNamed = host.WASM4(), r.IntN(3) > 0
	}
	var segments []ir.Data
	address := []int{0, 1, 3, 150, 1024, r.IntN(page), page}[r.IntN(7)]
	for range 1 + r.IntN(5) {
		data := mixed(r, r.IntN(1<<(4+r.IntN(10))))
		address = max(min(address, page-len(data)), 0)
		segments = append(segments, at(address, data))
		address += len(data) + []int{0, 1, 5, 12, 300, 20_000, -7, -len(data)}[r.IntN(8)]
	}
	return module(t, fields, segments...), opts
}

func checkCase(t testing.TB, seed uint64) result {
	r := seeded(seed)
	m, opts := randomCase(t, r)
	budget := pack.Budget{Room: cost.NoLimits(), NoNewSegments: r.IntN(5) == 0, NewSegmentCharge: r.IntN(2) * 50}
	if r.IntN(4) == 0 {
		budget.Room.RAM = r.IntN(500)
	}
	got := rewriteWithin(t, m, opts, budget)
	if got.Packed != nil && opts.Coder == pack.Quick {
		assert.LessOrEqual(t, got.Packed.Instructions, pack.QuickInstrsPerByte*written(m))
	}
	return got
}

func TestAnyDataComesBackTheSame(t *testing.T) {
	used := map[string]bool{}
	for seed := range uint64(150) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			if got := checkCase(t, seed); got.Packed != nil {
				for program := range strings.SplitSeq(got.Packed.Programs(), "+") {
					used[program] = true
				}
			}
		})
	}
	assert.Len(t, used, 5)
}

func FuzzPlan(f *testing.F) {
	f.Add(uint64(1000))
	f.Fuzz(func(t *testing.T, seed uint64) { checkCase(t, seed) })
}

func TestRunsLongerThanAMatchAndTextsLongerThanABlock(t *testing.T) {
	r := seeded(2)
	data := at(8, prose(r, 40_000), bytes.Repeat([]byte{1, 2, 3}, 50_000), noise(r, 500))
	for _, fields := range []string{`(memory 4)`, `(import "env" "memory" (memory 4))`} {
		for _, coder := range []pack.Coder{pack.Smallest, pack.Quick} {
			got := rewrite(t, module(t, fields, data), pack.Options{Pack: true, Coder: coder})
			assert.Less(t, written(got.module), int64(len(data.Bytes)/8))
		}
	}
}

func TestLargeDataIsLeftToGolombCodesOnlyIfItIsNoise(t *testing.T) {
	r := seeded(12)
	for programs, data := range map[string][]byte{
		"adaptive": wideChars(r, 70_000), // whose matches are all short
		"golomb":   append(prose(r, 3000), noise(r, 70_000)...),
	} {
		got := rewrite(t, module(t, `(memory 2)`, at(8, data)), pack.Options{Pack: true})
		assert.Contains(t, got.Packed.Programs(), programs)
	}
}

func TestAStreamMayLieWhereSegmentsWroteZeros(t *testing.T) {
	r := seeded(10)
	m := module(t, `(memory 1)`, at(0, zeros(r, page-3000), prose(r, 3000)))
	assert.Equal(t, "adaptive+clear", rewrite(t, m, pack.Options{Pack: true}).Packed.Programs())
}

func TestOnlyBytesThatSegmentsWroteAreTouchedInAnImportedMemory(t *testing.T) {
	r := seeded(3)
	m := module(t, imported,
		at(4, prose(r, 16)),
		at(200, prose(r, 3000)),
		at(3230, records(r, 4000), zeros(r, 900)),
		at(10_001, curve(r, 9000)),
		at(page-2000, prose(r, 2000)))
	owned := map[uint32]bool{}
	for _, d := range m.Datas {
		for i := range d.Bytes {
			owned[uint32(d.Offset.Instrs[0].Imm)+uint32(i)] = true
		}
	}
	for _, opts := range []pack.Options{{}, {ZeroFilledMemory: true}, {Coder: pack.Gzip}} {
		opts.Pack = true
		got := rewrite(t, m, opts)
		require.NotNil(t, got.Packed)
		touched := got.watch(t).stored
		for _, d := range got.module.Datas {
			for i := range d.Bytes {
				touched[uint32(d.Offset.Instrs[0].Imm)+uint32(i)] = true
			}
		}
		for address := range touched {
			require.True(t, owned[address], "address %d", address)
		}
	}
}

func TestScratchSpaceStaysWhereTheEngineHasMemory(t *testing.T) {
	data := at(20_000, prose(seeded(4), 10_000))
	for _, c := range []struct {
		fields      string
		opts        pack.Options
		least, most uint32
	}{
		{`(memory 1) (global (export "__heap_base") i32 (i32.const 30400))`, pack.Options{Pack: true}, 0, 30_400},
		{imported, pack.Options{Pack: true, Host: host.WASM4(), HostNamed: true}, 0xa0, page},
	} {
		got := rewrite(t, module(t, c.fields, data), c.opts)
		require.NotEqual(t, "golomb", got.Packed.Programs())
		for address := range got.watch(t).stored {
			require.True(t, c.least <= address && address < c.most, "address %d in %s", address, c.fields)
		}
	}
}

func TestReasonsNotToPack(t *testing.T) {
	r := seeded(5)
	data := at(0, prose(r, 3000), zeros(r, 100))
	for reason, c := range map[string]struct {
		m     *ir.Module
		opts  pack.Options
		plain bool
	}{
		"there are no active data segments": {m: module(t, `(memory 1) (data "passive")`)},
		"a segment's address is not a constant": {
			m: module(t, `(import "env" "base" (global i32)) (memory 1) (data (global.get 0) "a")`, data),
		},
		"a segment lies past the memory's least size": {
			m: module(t, `(memory 1) (data (i32.const 65536) "\00")`, data),
		},
		"the memory is shared":                      {m: module(t, `(memory 1 1 shared)`, data)},
		"two imported memories may be the same one": {m: module(t, imported+imported, data)},
		"the unpacker would take more bytes than it saves": {
			m: module(t, `(memory 1)`, at(0, noise(r, 3000), zeros(r, 100))), plain: true,
		},
		"Soroban cannot run a start function": {
			m: module(t, `(memory 1)`, data), plain: true,
			opts: pack.Options{Host: &host.Host{Name: "Soroban", RefusesStart: true}},
		},
		"the unpacker would make 2 functions, where the limit is 1": {
			m: module(t, `(memory 1) (func)`, data), plain: true,
			opts: pack.Options{Limits: host.Limits{DefinedFuncs: 1}},
		},
	} {
		c.opts.Pack, c.opts.ZeroFilledMemory = true, true
		got := rewrite(t, c.m, c.opts)
		assert.Equal(t, reason, got.Reason)
		assert.Equal(t, c.plain, got.Plain != nil, reason)
	}
}

func TestAQuickUnpackerStoresNothingAboveTheData(t *testing.T) {
	r := seeded(6)
	m := module(t, `(memory 1)`, at(3000, prose(r, 9000), records(r, 8000)))
	got := rewrite(t, m, pack.Options{Pack: true, Coder: pack.Quick})
	require.Contains(t, got.Packed.Programs(), "columns")
	for address := range got.watch(t).stored {
		require.Less(t, address, uint32(20_000))
	}
}

func TestPackingNeedsNoNewSegment(t *testing.T) {
	r := seeded(11)
	m := module(t, imported, at(0, prose(r, 3000), zeros(r, 100), prose(r, 3000)))
	opts := pack.Options{Pack: true}
	got := rewriteWithin(t, m, opts, pack.Budget{Room: cost.NoLimits(), NoNewSegments: true})
	require.NotNil(t, got.Packed, got.Reason)
	assert.Len(t, got.module.Datas, 1)
}

func TestPlansAreAlike(t *testing.T) {
	m := module(t, `(memory 1)`, at(64, mixed(seeded(7), 12_000)))
	opts := pack.Options{Pack: true}
	assert.Equal(t, binary.Encode(rewrite(t, m, opts).module), binary.Encode(rewrite(t, m, opts).module))
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := pack.NewPlan(ctx, module(t, `(memory 1)`, at(0, prose(seeded(8), 3000))), pack.Options{Pack: true})
	assert.ErrorIs(t, err, context.Canceled)
}

func BenchmarkPlan(b *testing.B) {
	for name, kind := range map[string]func(*rand.Rand, int) []byte{"mixed": mixed, "noise": noise, "prose": prose} {
		m := module(b, `(memory 64)`, at(1024, kind(seeded(9), 1<<20)))
		for _, coder := range []pack.Coder{pack.Smallest, pack.Quick, pack.Gzip, pack.Brotli} {
			b.Run(fmt.Sprint(name, "/", coder), func(b *testing.B) {
				b.SetBytes(written(m))
				for b.Loop() {
					_, err := pack.NewPlan(b.Context(), m, pack.Options{Pack: true, Coder: coder})
					require.NoError(b, err)
				}
			})
		}
	}
}
