package heat_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/recording"
	"wasm-outline/internal/testing/testenv"
	"wasm-outline/outline/internal/heat"
	"wasm-outline/outline/profile"
)

// filler returns a long run of code that no other seed's resembles.
func filler(seed uint64, n int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	ops := strings.Fields("add sub mul and or xor shl shr_u rotl eq ne lt_u gt_s")
	code := x
	for range n {
		unary := []string{"clz", "ctz", "eqz", "popcnt"}
		code += " " + x + " i32." + ops[random.IntN(len(ops))] + " i32." + unary[random.IntN(4)]
	}
	return code + " drop "
}

// library returns functions that nothing calls.
func library(n int) (funcs string) {
	for i := range n {
		funcs += `(func (export "lib` + fmt.Sprint(i) + `") (param i32) ` + filler(uint64(100+i), 40) + `)`
	}
	return funcs
}

// worker spins in a function of its own, with a mark.
func worker(name string, mark int, code string) string {
	return fmt.Sprintf(`(func $%s (export %q) (param i32) (loop (drop (i32.const %d)) %s
		(br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1))))))`, name, name, mark, code)
}

func module(fields ...string) string { return "(module " + strings.Join(fields, " ") + ")" }

func TestAProfileOverridesTheEstimate(t *testing.T) {
	p := parse(t, module(worker("a", 101, filler(1, 40)), worker("b", 102, filler(2, 40)), library(20)))
	a, b := read(t, p.run(t, "a", 10)), read(t, p.run(t, "b", 10_000))
	alone := p.heat(t, a)
	assert.Greater(t, alone[101], 10*heat.Mean)
	assert.Less(t, alone[102], heat.Mean/2)
	assert.Positive(t, alone[102], "other input may run it")

	h, err := p.estimate(t, a, b)
	require.NoError(t, err)
	both := marks(p, h.Func)
	assert.InEpsilon(t, uint32(both[101]), uint32(both[102]), 0.05, "each has the same weight, however long it ran")
	assert.InEpsilon(t, float64(heat.Mean), meanHeat(p.Module, h), 0.01)
}

func TestPathsNearHotCodeStayWarm(t *testing.T) {
	untaken := `(if (i32.eqz ` + x + `) (then (drop (i32.const 103)) (call $near)))`
	p := parse(t, module(worker("a", 101, untaken), `(func $near (drop (i32.const 104)))`,
		`(func $far (drop (i32.const 105)))`, library(20)))
	marked := p.heat(t, read(t, p.run(t, "a", 1000)))
	assert.Less(t, marked[103], marked[101]/2)
	assert.Greater(t, marked[103], heat.Mean)
	assert.Greater(t, marked[104], 20*marked[105])
}

func TestAProfileOfAnOlderBuild(t *testing.T) {
	load := func(address int) string {
		return fmt.Sprintf(`(drop (i32.load offset=%d (i32.const %d))) (call $twin1)`, address, address)
	}
	twins := `(func $twin1 (drop (i32.const 103))) (func $twin2 (drop (i32.const 104)))`
	old := parse(t, module(`(memory 1)`, worker("a", 101, load(2000)+filler(1, 40)), worker("b", 102, filler(2, 40)),
		twins, library(20)))
	file := read(t, old.run(t, "a", 1000))

	t.Run("shifted", func(t *testing.T) {
		p := parse(t, module(`(import "" "" (func)) (memory 1)`, library(21), twins, worker("b", 102, filler(2, 40)),
			worker("a", 101, load(3000)+filler(1, 40))))
		counts, err := heat.Counts(t.Context(), file, p.Module)
		require.NoError(t, err)
		got := marks(p, func(f uint32) []uint64 { return counts[f] })
		assert.Equal(t, []uint64{1000, 0, 1000, 0}, []uint64{got[101], got[102], got[103], got[104]})
		h, err := p.estimate(t, file)
		require.NoError(t, err)
		matched, total := h.Matched()
		assert.Equal(t, []int{24, 25}, []int{matched, total})
	})
	t.Run("the hot function edited", func(t *testing.T) {
		p := parse(t, module(`(memory 1)`, worker("a", 101, load(2000)+filler(1, 43)),
			worker("b", 102, filler(2, 40)), twins, library(20)))
		assert.Greater(t, p.heat(t, file)[101], 10*heat.Mean)
	})
	t.Run("another program with the same library", func(t *testing.T) {
		file.Name = "old.profile"
		_, err := parse(t, module(worker("c", 101, filler(3, 40)), library(20))).estimate(t, file)
		require.ErrorIs(t, err, profile.ErrUnrelated)
		assert.ErrorContains(t, err,
			"old.profile: the profile is of another module: only 20 of the module's 21 functions match")
	})
}

func TestOneWorkerReplaced(t *testing.T) {
	// In a small program it is the program. In a large one it is one change.
	for funcs, want := range map[int]error{70: profile.ErrUnrelated, 300: nil} {
		old := parse(t, module(worker("a", 101, filler(1, 10)), library(funcs)))
		source := module(worker("a", 101, filler(2, 10)), library(funcs))
		_, err := parse(t, source).estimate(t, read(t, old.run(t, "a", 100)))
		assert.ErrorIs(t, err, want)
	}
}

func TestCorpusModulesAreUnrelated(t *testing.T) {
	var programs []program
	for _, name := range []string{"sax", "yoga", "mozjpeg", "quickjs", "dprint-json", "sqlite"} {
		programs = append(programs, decode(t, testenv.Corpus(t, name+".oz")))
	}
	for i, from := range programs {
		plan, err := recording.NewPlan(t.Context(), from.Module, 1<<20, 1)
		require.NoError(t, err)
		file := read(t, fileOf(plan, func(int) uint64 { return 1 }))
		for _, to := range slices.Delete(slices.Clone(programs), i, i+1) {
			_, err := to.estimate(t, file)
			assert.ErrorIs(t, err, profile.ErrUnrelated)
		}
	}
}

func TestReadErrors(t *testing.T) {
	_, good := version1(t)
	with := func(at int, b ...byte) string { return string(slices.Replace(slices.Clone(good), at, at+len(b), b...)) }
	unused := parse(t, module(library(1)))
	plan, err := recording.NewPlan(t.Context(), unused.Module, 10, 1)
	require.NoError(t, err)
	for data, want := range map[string]string{
		"":                                  "is empty",
		"\x00asm\x01\x00\x00\x00":           "not a profile",
		string(good[:40]):                   "has 40 bytes, but its first word says",
		string(good) + "\n":                 "but its first word says",
		with(4, 'p', 'o', 'w', 0):           "big-endian",
		with(8, 2):                          "format version 2",
		with(12, 9):                         "declares 9 functions and holds 5",
		with(40, 4):                         "at byte 16",
		with(44, 0xff, 0xff, 0xff, 0xff):    "at byte 16",
		"{\n\"nodes\": [}":                  "line 2, column 11: malformed",
		`{"nodes": [{"hitCount": "many"}]}`: "hitCount cannot be string",
		`{"version": 3}`:                    `none of "nodes"`,
		"\x1f\x8b\x08":                      "gzip data is damaged",
		`{"traceEvents": [{"name": "ProfileChunk"}]}`:       "trace event 0",
		`{"nodes": [{"id": 1}]}`:                            "no samples of WebAssembly",
		string(fileOf(plan, func(int) uint64 { return 0 })): "all zero",
	} {
		_, err := profile.Read([]byte(data))
		assert.ErrorContains(t, err, want)
	}
}

func fuzzRead(f *testing.F, p program) {
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := profile.Read(data)
		if err != nil {
			return
		}
		h, err := p.estimate(t, file)
		if err != nil {
			require.ErrorIs(t, err, profile.ErrUnrelated)
			return
		}
		require.InEpsilon(t, float64(heat.Mean), meanHeat(p.Module, h), 0.01)
	})
}

func FuzzCounts(f *testing.F) {
	p, file := version1(f)
	f.Add(file)
	fuzzRead(f, p)
}
