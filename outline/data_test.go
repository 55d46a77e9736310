package outline_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"

	"wasm-outline/internal/testing/gen"
	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/outline"
)

// withData returns a module that holds real text, and whose own start function reads
// that and passes it to an import.
func withData(t *testing.T, memory string) []byte {
	source, err := os.ReadFile("../ir/opcodes.txt")
	require.NoError(t, err)
	var data strings.Builder
	for i, part := range [][]byte{[]byte("\x00\x00palette"), source[:9000], source[9000:20_000], sample(t)[:5000]} {
		fmt.Fprintf(&data, `(data (i32.const %d) "`, []int{4, 7000, 16_020, 28_000}[i])
		for _, b := range part {
			fmt.Fprintf(&data, `\%02x`, b)
		}
		data.WriteString(`")`)
	}
	return assemble(t, `(module (import "host" "seen" (func $seen (param i32)))`+memory+`
		(export "memory" (memory 0))
		(func $start (call $seen (i32.load (i32.const 7500))) (i32.store (i32.const 7000) (i32.const 1)))
		(start $start)`+data.String()+`)`)
}

// A packingCase is a module and options, with the byte that an imported memory is filled with.
type packingCase struct {
	module  []byte
	opts    outline.Options
	filling byte
	// filled is how much of the memory that is.
	filled int
}

func packingCases(t *testing.T) map[string]packingCase {
	const page, registers = 1 << 16, 0xa0
	own, imported := withData(t, `(memory 1)`), withData(t, `(import "env" "memory" (memory 1))`)
	return map[string]packingCase{
		"smallest":    {module: own, opts: outline.Options{PackData: true, Level: outline.Smallest}},
		"embedded":    {module: own, opts: outline.Options{PackData: true, Target: outline.Embedded}},
		"imported":    {module: imported, opts: outline.Options{PackData: true}, filling: 0xa5, filled: page},
		"zero-filled": {module: imported, opts: outline.Options{PackData: true, ZeroFilledMemory: true}},
		"wasm4": {
			module: imported, opts: outline.Options{Target: outline.WASM4}, filling: 0x5a, filled: registers,
		},
	}
}

// startInWazero returns the memory after instantiation, and what the import saw.
func (c packingCase) startInWazero(t *testing.T, module []byte) (memory []byte, seen []uint32) {
	runtime := wazero.NewRuntime(t.Context())
	defer runtime.Close(t.Context())
	_, err := runtime.NewHostModuleBuilder("host").NewFunctionBuilder().
		WithFunc(func(_ context.Context, v uint32) { seen = append(seen, v) }).Export("seen").Instantiate(t.Context())
	require.NoError(t, err)
	envModule := assemble(t, `(module (memory (export "memory") 1))`)
	env, err := runtime.InstantiateWithConfig(t.Context(), envModule, wazero.NewModuleConfig().WithName("env"))
	require.NoError(t, err)
	require.True(t, env.Memory().Write(0, bytes.Repeat([]byte{c.filling}, c.filled)))
	instance, err := runtime.Instantiate(t.Context(), module)
	require.NoError(t, err)
	memory, _ = instance.Memory().Read(0, instance.Memory().Size())
	return bytes.Clone(memory), seen
}

const startInV8 = `
	const [path, filling, filled] = process.argv.slice(1)
	const memory = new WebAssembly.Memory({ initial: 1 })
	new Uint8Array(memory.buffer).fill(+filling, 0, +filled)
	const module = new WebAssembly.Module(require('node:fs').readFileSync(path))
	const instance = new WebAssembly.Instance(module, { env: { memory }, host: { seen() {} } })
	process.stdout.write(new Uint8Array(instance.exports.memory.buffer))`

func TestEnginesUnpackTheSameMemory(t *testing.T) {
	for name, c := range packingCases(t) {
		t.Run(name, func(t *testing.T) {
			r := run(t, c.module, c.opts)
			require.Positive(t, r.UnpackInstructions, r.NotPacked)
			assert.Less(t, len(r.Module), len(c.module)/2)
			assert.Contains(t, strings.Join(r.Notes, "\n"), fmt.Sprint(
				"must run before the host touches memory; the highest address that it uses is ", r.UnpackLastAddress))
			assert.InDelta(t, len(c.module)-len(r.Module), r.DataSaved, 8)
			want, wantSeen := c.startInWazero(t, c.module)
			got, seen := c.startInWazero(t, r.Module)
			assert.True(t, bytes.Equal(want, got))
			assert.Equal(t, wantSeen, seen)
			assert.Len(t, seen, 1)

			t.Run("V8", func(t *testing.T) {
				path := filepath.Join(t.TempDir(), "packed.wasm")
				require.NoError(t, os.WriteFile(path, r.Module, 0o600))
				args := []string{"-e", startInV8, path, fmt.Sprint(c.filling), fmt.Sprint(c.filled)}
				got, err := exec.CommandContext(t.Context(), testenv.Node(t), args...).Output()
				require.NoError(t, err)
				assert.True(t, bytes.Equal(want, got))
			})
		})
	}
}

func TestAnUpdateKeepsMostPackedBytes(t *testing.T) {
	for _, renumber := range []bool{false, true} {
		c := packingCases(t)["embedded"]
		c.opts.Renumber = renumber
		c.opts.Previous = run(t, c.module, c.opts).Module
		m, err := binary.Decode(t.Context(), c.module)
		require.NoError(t, err)
		m.Datas[1].Bytes = append([]byte("a new message"), m.Datas[1].Bytes...)
		edited := binary.Encode(m)
		update := run(t, edited, c.opts).Module

		const pieceBytes = 16
		changed := 0
		for piece := range slices.Chunk(update, pieceBytes) {
			if !bytes.Contains(c.opts.Previous, piece) {
				changed += pieceBytes
			}
		}
		assert.Less(t, changed, len(update)/10)
		want, _ := c.startInWazero(t, edited)
		got, _ := c.startInWazero(t, update)
		assert.True(t, bytes.Equal(want, got))
	}
}

func TestVerifyAcceptsPackedData(t *testing.T) {
	for name, c := range packingCases(t) {
		c.opts.Verify = true
		_, err := outline.Run(t.Context(), c.module, c.opts)
		assert.NoError(t, err, name)
	}
}

func TestDataIsPackedOnlyOnRequest(t *testing.T) {
	module := withData(t, `(memory 1)`)
	for _, opts := range []outline.Options{
		{}, {Level: outline.Smallest}, {Target: outline.Embedded}, {Target: outline.Contract},
	} {
		r := run(t, module, opts)
		assert.Zero(t, r.UnpackInstructions)
		assert.Empty(t, r.NotPacked)
		assert.Equal(t, decode(t, module).Start, decode(t, r.Module).Start)
	}
}

func TestTheUnpackerCountsAsRAMAndNotAsAHelper(t *testing.T) {
	r := run(t, sample(t), outline.Options{PackData: true, MaxHelpers: new(0)})
	assert.Positive(t, r.UnpackInstructions)
	assert.Empty(t, r.Helpers)
	assert.GreaterOrEqual(t, r.RAM, outline.HelperRAM)

	r = run(t, sample(t), outline.Options{PackData: true, MaxRAM: new(3 * outline.HelperRAM)})
	assert.Positive(t, r.UnpackInstructions)
	assert.LessOrEqual(t, r.RAM, 3*outline.HelperRAM)

	r = run(t, sample(t), outline.Options{PackData: true, MaxRAM: new(0)})
	assert.Zero(t, r.RAM)
	assert.Contains(t, r.NotPacked, "RAM")
}

func TestSegmentsThatChangeLoseTheirNames(t *testing.T) {
	zeros := strings.Repeat(`\00`, 400)
	module := assemble(t, `(module (memory 1)
		(data $zeros (i32.const 0) "`+zeros+`") (data $text (i32.const 400) "text"))`)
	m := decode(t, run(t, module, outline.Options{}).Module)
	require.Len(t, m.Datas, 1)
	names, err := binary.DecodeNames(m)
	require.NoError(t, err)
	assert.Empty(t, names.Datas)
}

func TestPassiveSegmentsThatNoCodeNamesKeepTheirIndices(t *testing.T) {
	module := assemble(t, `(module (memory (export "m") 1)
		(data (i32.const 0) "a") (data (i32.const 2) "b") (data "x") (data "y"))`)
	for _, opts := range []outline.Options{{}, {Objective: outline.Gzip}, {Objective: outline.Brotli}} {
		datas := decode(t, run(t, module, opts).Module).Datas
		require.Len(t, datas, 4)
		assert.Equal(t, "xy", string(datas[2].Bytes)+string(datas[3].Bytes))
	}
}

// sparseTable returns a module with one segment of 200 records. Each is a byte and then zeros.
func sparseTable(t *testing.T, fields string, recordBytes int) []byte {
	record := `\01` + strings.Repeat(`\00`, recordBytes-1)
	return assemble(t, `(module (memory 2)`+fields+`(data (i32.const 1024) "`+strings.Repeat(record, 200)+`"))`)
}

func TestANewSegmentIsChargedAndCountedAsRAM(t *testing.T) {
	const segmentRAM = 56
	opts := outline.Options{Target: outline.Embedded, ZeroFilledMemory: true}
	assert.Len(t, decode(t, run(t, sparseTable(t, "", 40), opts).Module).Datas, 1, "none saves its RAM")
	bounded := outline.Options{Level: outline.Smallest, MaxRAM: new(1000)}
	assert.Zero(t, run(t, sparseTable(t, "", 40), bounded).RAM, "the allowance is kept for helpers")

	module := sparseTable(t, "", 100)
	for bound, want := range map[int]int{0: 0, 3*segmentRAM + 1: 3, 1 << 20: 199} {
		opts.MaxRAM = new(bound)
		r := run(t, module, opts)
		assert.Len(t, decode(t, r.Module).Datas, 1+want)
		assert.Equal(t, want*segmentRAM, r.RAM)
	}
}

func TestAContractGetsNoMoreSegmentsThanItHad(t *testing.T) {
	const canister = `(func (export "canister_init"))`
	for _, pack := range []bool{false, true} {
		for _, recordBytes := range []int{20, 500} {
			for fields, target := range map[string]outline.Target{"": outline.Contract, canister: outline.Compiler} {
				module := sparseTable(t, fields, recordBytes)
				r := run(t, module, outline.Options{Target: target, Level: outline.Smallest, PackData: pack})
				assert.Len(t, decode(t, r.Module).Datas, 1)
				assert.Less(t, len(r.Module), len(module))
				assert.Equal(t, pack, r.UnpackInstructions > 0, r.NotPacked)
				assert.LessOrEqual(t, r.UnpackInstructions, int64(40*200*recordBytes), "unpacking is quick")
			}
		}
	}
}

// wasm3 loads a module into the memory that the last one left, so its segments must
// still write their zeros.
func TestEmbeddedKeepsZerosUnlessAFlagSaysThatMemoryIsFresh(t *testing.T) {
	module := assemble(t, `(module (memory 1) (data (i32.const 1024) "cfg`+strings.Repeat(`\00`, 61)+`"))`)
	data := func(opts outline.Options) []ir.Data {
		opts.Target = outline.Embedded
		return decode(t, run(t, module, opts).Module).Datas
	}
	for _, opts := range []outline.Options{{}, {Level: outline.Smallest}, {Objective: outline.Gzip}} {
		assert.Equal(t, decode(t, module).Datas[0].Bytes, data(opts)[0].Bytes)
	}
	for _, opts := range []outline.Options{{ZeroFilledMemory: true}, {PackData: true}} {
		assert.Equal(t, "cfg", string(data(opts)[0].Bytes))
	}
}

// A device may give a module less memory than it declares, as wasm3's memoryLimit does.
func TestTheLeastFlashUnpacksWithinTheData(t *testing.T) {
	const dataEnd = 33_000
	opts := outline.Options{Target: outline.Embedded, Level: outline.Smallest, Renumber: true, PackData: true}
	r := run(t, withData(t, `(memory 1)`), opts)
	assert.Positive(t, r.UnpackInstructions)
	assert.Less(t, r.UnpackLastAddress, uint64(dataEnd+8))

	small := decode(t, r.Module)
	small.Memories[0] = decode(t, assemble(t, fmt.Sprintf(`(module (memory %d (pagesize 1)))`, dataEnd+8))).Memories[0]
	lines, err := gen.Trace(t.Context(), small)
	require.NoError(t, err)
	assert.NotContains(t, lines[0], "no instance")
}
