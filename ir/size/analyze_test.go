package size

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/compress"
	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/testing/gen"
	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/size/internal/schema"
)

func requireEveryByteOnce(t testing.TB, r *Report, bytes int) {
	t.Helper()
	var sections []Row
	for _, s := range r.Sections {
		sections = append(sections, Row{Bytes: s.Bytes, Gzip: s.Gzip})
	}
	for _, rows := range [][]Row{sections, r.Rows(), r.PieceRows()} {
		var sum weight
		for _, row := range rows {
			require.Positive(t, row.Bytes, row.Name)
			require.GreaterOrEqual(t, row.Gzip, 0, row.Name)
			sum = weight{sum.bytes + row.Bytes, sum.gzip + row.Gzip}
		}
		require.Equal(t, []int{bytes, bytes}, []int{r.Bytes, sum.bytes})
		require.True(t, sum.gzip == r.Gzip || !r.HasGzipShares)
	}
}

func TestGzipSharesFollowWhatCompresses(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var noise strings.Builder
	for range 300 {
		fmt.Fprintf(&noise, "(drop (i64.const %d))", random.Int64())
	}
	module := assemble(t, fmt.Sprintf(`(func $a::noise %s) (func $a::copy %[1]s) (func $b::plain %s)`, &noise,
		strings.Repeat("nop ", 4000)))
	for _, file := range [][]byte{module, wrap("\x00\x01xyz", "\x01"+string(module))} {
		r := analyzeShares(t, file)
		requireEveryByteOnce(t, r, len(file))
		assert.Equal(t, gzipSize(file), r.Gzip)
		assert.Greater(t, function(t, r, "noise").Gzip, r.Gzip*9/10)
		assert.Less(t, function(t, r, "copy").Gzip+function(t, r, "plain").Gzip, r.Gzip/20)
		assert.Equal(t, function(t, r, "plain").Gzip, r.Groups(ByUnit)[1].Gzip)
	}
}

func TestRows(t *testing.T) {
	module := assemble(t, `(memory 1) (func $f (export "f") nop) (data $text (i32.const 0) "hello") (data "!")`)
	r := analyze(t, module)
	requireEveryByteOnce(t, r, len(module))
	got := map[string]int{}
	for _, row := range r.Rows() {
		got[row.Label()] = row.Bytes
	}
	delete(got, `custom section "name"`)
	assert.Equal(t, map[string]int{
		"header": 8, "type section": 6, "function section": 4, "memory section": 5, "export section": 7,
		"code section header": 3, "f": 4, "data section header": 3, "data text": 10, "data[1]": 3,
	}, got)
	assert.Equal(t, 6+4+3+4, r.Code)
}

func TestGeneratedModulesAddUp(t *testing.T) {
	for seed := range uint64(40) {
		module := binary.Encode(gen.Module(seed, ^gen.Features(0)))
		r := analyzeShares(t, module)
		requireEveryByteOnce(t, r, len(module))
		assert.Empty(t, changes(t, r, r))
	}
}

func TestFunctionsAreAsLargeAsWabtSays(t *testing.T) {
	objdump := testenv.Tool(t, "wasm-objdump")
	for _, name := range []string{"rabin", "dprint-json", "sh-syntax", "sqlite"} {
		module := testenv.Corpus(t, name)
		r := analyze(t, module)
		requireEveryByteOnce(t, r, len(module))
		listing := run(t, exec.Command(objdump, "-x", "-j", "Code", testenv.CorpusPath(t, name)))
		bodies := regexp.MustCompile(`(?m)^ - func\[(\d+)\] size=(\d+)`).FindAllStringSubmatch(string(listing), -1)
		require.Len(t, bodies, len(r.Largest()))
		for _, body := range bodies {
			index, _ := strconv.Atoi(body[1])
			bytes, _ := strconv.Atoi(body[2])
			require.Equal(t, bytes+binary.UintSize(bytes), r.Functions[index].Bytes, "%s, function %d", name, index)
		}
	}
}

func TestCompressedSizesAreNearTheUsualTools(t *testing.T) {
	path, module := testenv.CorpusPath(t, "sax"), testenv.Corpus(t, "sax")
	gzip := testenv.Tool(t, "gzip")
	assert.InEpsilon(t, len(run(t, exec.Command(gzip, "-6nc", path))), gzipSize(module), 0.015)
	script := `process.stdout.write(require("zlib").brotliCompressSync(require("fs").readFileSync(process.argv[1])))`
	assert.InEpsilon(t, len(run(t, exec.Command(testenv.Tool(t, "node"), "-e", script, path))), brotliSize(module),
		0.005)

	r, err := Analyze(t.Context(), module, Options{Brotli: true})
	require.NoError(t, err)
	assert.Equal(t, []int{gzipSize(module), brotliSize(module), 11},
		[]int{r.Gzip, r.Brotli, r.Compressors.Brotli.Level})
}

func TestNamesComeFromTheBestSource(t *testing.T) {
	r := analyzeText(t, `(import "env" "log" (func $log))
		(func $named (export "alias") call 3) (func (export "_Z3fooi") (export "second")) (func call 4)
		(func call $log)`)
	for i, want := range []string{"env.log", "named", "foo(int)", "func[3]", "func[4]"} {
		assert.Equal(t, want, r.Functions[i].Name)
	}
	assert.Equal(t, "under named", r.Hint(&r.Functions[3]))
	assert.Equal(t, "calls env.log", r.Hint(&r.Functions[4]))
}

func TestHelpersAreAGroup(t *testing.T) {
	module := assemble(t, `(func $f (export "main") call 1) (func $`+debuginfo.HelperName(0)+` nop nop)`)
	want := []Group{
		{Name: schema.GlobalGroup, Bytes: 5, Functions: 1}, {Name: schema.HelperGroup, Bytes: 5, Functions: 1},
	}
	assert.Equal(t, want, analyze(t, module).Groups(ByUnit))

	r, err := Analyze(t.Context(), strip(t, module),
		Options{Outlined: []Outlined{{Funcs: []uint32{0}, Helpers: []uint32{1}}}})
	require.NoError(t, err)
	assert.Equal(t, want, r.Groups(ByUnit))

	for _, wrong := range [][]Outlined{
		{}, {{Funcs: []uint32{0}}}, {{Funcs: []uint32{0}, Helpers: []uint32{2}}},
		{{Funcs: []uint32{0}, Helpers: []uint32{0}}},
	} {
		_, err = Analyze(t.Context(), module, Options{Outlined: wrong})
		assert.ErrorContains(t, err, "the function map is of another file")
	}
}

func TestPotentialAddsUpByGroup(t *testing.T) {
	r := analyzeText(t, `(import "a" "b" (func)) (func $a::x nop) (func $a::y) (func $b::z)`)
	require.Error(t, r.SetPotential([]int{1}))
	require.NoError(t, r.SetPotential([]int{0, 1, 2, -1}))
	assert.Equal(t, []Group{
		{Name: "a", Bytes: 7, Functions: 2, Saving: 3}, {Name: "b", Bytes: 3, Functions: 1, Saving: -1},
	}, r.Groups(ByUnit))
}

func TestComponents(t *testing.T) {
	build := func(body string) []byte {
		main := assemble(t, `(func $main (export "main") call $work) (func $work `+body+`)`)
		shim := assemble(t, `(func $shim (export "shim"))`)
		return wrap("\x00\x03doctext", "\x01"+string(shim), "\x04"+string(wrap("\x01"+string(main))))
	}
	file := build("nop")
	r := analyze(t, file)
	requireEveryByteOnce(t, r, len(file))
	assert.Equal(t, []string{"module 0", "component 0, module 0"}, []string{r.Modules[0].Name, r.Modules[1].Name})
	assert.Contains(t, r.Sections, Section{Name: "doc", Bytes: 10, Custom: true, Module: OwnSection})
	assert.Equal(t, []string{"main", "work"}, names(r.Why(function(t, r, "work"))))
	assert.Equal(t, []string{"grown work"}, changes(t, r, analyze(t, build("nop nop"))))

	requireEveryByteOnce(t, analyze(t, wrap()), headerBytes)
	_, err := Analyze(t.Context(), wrap("\x01"+binary.Magic+"\x01\x00\x00\x00\x63"), Options{})
	assert.ErrorContains(t, err, "module 0: ")
}

func TestBadModules(t *testing.T) {
	const head = binary.Magic + "\x01\x00\x00\x00" + "\x01\x04\x01\x60\x00\x00"
	for module, want := range map[string]string{
		"":                                 "the file is empty",
		head + "\x07\x05\x01\x01f\x00\x07": "refers to function 7, which does not exist",
		head + "\x09\x06\x01\x00\x41\x00\x0b\x00":                      "refers to table 0, which does not exist",
		head + "\x03\x02\x01\x00" + "\x0a\x06\x01\x04\x00\x10\x05\x0b": "function 0 refers to function 5",
		head + "\x03\x02\x01\x09" + "\x0a\x04\x01\x02\x00\x0b":         "function 0 has type 9",
	} {
		_, err := Analyze(t.Context(), []byte(module), Options{})
		assert.ErrorContains(t, err, want)
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Analyze(ctx, assemble(t, `(memory 1) (data "`+strings.Repeat("x", 1000)+`")`), Options{Brotli: true})
	assert.ErrorIs(t, err, context.Canceled)
}

func FuzzAnalyze(f *testing.F) {
	module := assemble(f, string(readFile(f, "testdata/baseline.wat")))
	f.Add(module)
	f.Add(wrap("\x01" + string(module)))
	f.Add(assemble(f, shopData))
	f.Add(assemble(f, vtables))
	baseline := analyze(f, module)
	f.Fuzz(func(t *testing.T, file []byte) {
		if r, err := Analyze(t.Context(), file, Options{GzipShares: true}); err == nil {
			requireEveryByteOnce(t, r, len(file))
			changes(t, r, baseline)
		}
	})
}

// Each module is within its own limits.
func TestTheRowsOfAComponentAreLimited(t *testing.T) {
	module := binary.Magic + "\x01\x00\x00\x00" + strings.Repeat("\x00\x01\x00", ir.MaxSections)
	component := []byte(binary.Magic + "\x0d\x00\x01\x00")
	for range ir.MaxReportRows / ir.MaxSections {
		component = binary.AppendBytes(append(component, 1), module)
	}
	_, err := Analyze(t.Context(), component, Options{})
	assert.ErrorContains(t, err, "more than the limit of 2500000 sections, functions and segments")
}

func gzipSize(data []byte) int   { return compress.NewSizes(context.Background(), data).Gzip() }
func brotliSize(data []byte) int { return compress.NewSizes(context.Background(), data).Brotli() }
