package outline_test

// The tables that the target web stores in another form, in each way that a page may use a module.

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/compress"
	"wasm-outline/internal/testing/testenv"
	"wasm-outline/outline"
)

var forTheWeb = outline.Options{Target: outline.Web, Objective: outline.Gzip}

// tableModule returns a module with a message and two tables. Its code saves more than an unpacker takes.
func tableModule(t *testing.T, fields, offset, message string) []byte {
	r := rand.New(rand.NewPCG(1, 2))
	var data strings.Builder
	for _, columns := range []int{2, 9} {
		for row, address := 0, 0; row < 1500; row, address = row+1, address+1+r.IntN(8) {
			fmt.Fprintf(&data, `\%02x\%02x`, byte(address), byte(address>>8))
			for column := range columns {
				fmt.Fprintf(&data, `\%02x`, 1+25*column+r.IntN(2))
			}
		}
	}
	code := strings.Repeat(`(drop (i32.add (i32.const 100000) (i32.const 200000)))`, 200)
	return assemble(t, `(module `+fields+` (export "memory" (memory 0)) (func (export "f") `+code+`)
		(data `+offset+` "`+message+data.String()+`"))`)
}

const (
	ownMemory      = `(memory 1)`
	importedMemory = `(import "env" "memory" (memory 1))`
	atAConstant    = `(i32.const 1024)`
)

// instantiateInV8 prints the memory right after each of two instantiations. Between them, it is overwritten.
const instantiateInV8 = `
	const memory = new WebAssembly.Memory({ initial: 1 })
	const module = new WebAssembly.Module(require('node:fs').readFileSync(process.argv[1]))
	for (const filling of [0xa5, 0x33]) {
		new Uint8Array(memory.buffer).fill(filling)
		const instance = new WebAssembly.Instance(module, { env: { memory } })
		process.stdout.write(Buffer.from(new Uint8Array(instance.exports.memory.buffer)))
	}`

func TestTheWebFindsTheSameMemoryAfterEachInstantiation(t *testing.T) {
	const start = `(func $start (i32.store (i32.const 8) (i32.load (i32.const 5000)))) (start $start)`
	for _, fields := range []string{ownMemory, importedMemory, ownMemory + start} {
		module := tableModule(t, fields, atAConstant, "")
		r := run(t, module, forTheWeb)
		require.Positive(t, r.UnpackInstructions, fields)
		assert.Empty(t, r.Notes)
		assert.Less(t, len(r.Module), len(module))
		assert.Less(t, r.After.Gzip, run(t, module, outline.Options{Objective: outline.Gzip}).After.Gzip*8/10)

		t.Run("V8", func(t *testing.T) {
			memories := func(module []byte) []byte {
				path := filepath.Join(t.TempDir(), "module.wasm")
				require.NoError(t, os.WriteFile(path, module, 0o600))
				out, err := exec.CommandContext(t.Context(), testenv.Node(t), "-e", instantiateInV8, path).Output()
				require.NoError(t, err)
				require.Len(t, out, 2<<16)
				return out
			}
			assert.True(t, bytes.Equal(memories(module), memories(r.Module)))
		})
	}
}

func TestTheWebLeavesTablesThatOthersCouldSee(t *testing.T) {
	for name, c := range map[string]struct{ fields, offset string }{
		"threads":           {`(import "env" "memory" (memory 1 1 shared))`, atAConstant},
		"its own threads":   {`(memory 1 1 shared)`, atAConstant},
		"a passive segment": {ownMemory, ``},
		"a side module":     {importedMemory + `(import "env" "__memory_base" (global i32))`, `(global.get 0)`},
		"two memories":      {importedMemory + `(import "env" "other" (memory 1))`, atAConstant},
		"a blockchain":      {ownMemory + `(func (export "canister_init"))`, atAConstant},
	} {
		module := tableModule(t, c.fields, c.offset, "")
		r := run(t, module, forTheWeb)
		assert.Empty(t, r.NotPacked, name)
		after := decode(t, r.Module)
		assert.Nil(t, after.Start, name)
		assert.True(t, bytes.Equal(decode(t, module).Datas[0].Bytes, after.Datas[0].Bytes), name)
	}
}

func TestAnObjectiveStoresTablesOnlyOnRequest(t *testing.T) {
	module := tableModule(t, ownMemory, atAConstant, "")
	plain := run(t, module, outline.Options{Objective: outline.Brotli})
	assert.Zero(t, plain.UnpackInstructions)
	r := run(t, module, outline.Options{Objective: outline.Brotli, PackData: true, Verify: true})
	assert.Less(t, r.After.Brotli, plain.After.Brotli*8/10)
	assert.Contains(t, strings.Join(r.Notes, "\n"), "must run before the host touches memory")
	requireSameBytes(t, module, forTheWeb, 2)
}

func TestAnEditBeforeTheTablesGivesASmallPatch(t *testing.T) {
	const message = "This text lies before the tables. "
	old := run(t, tableModule(t, ownMemory, atAConstant, message), forTheWeb).Module
	for _, previous := range [][]byte{nil, old} {
		opts := forTheWeb
		opts.Previous = previous
		r := run(t, tableModule(t, ownMemory, atAConstant, "Now: "+message), opts)
		require.Positive(t, r.UnpackInstructions)
		assert.Less(t, compress.Patch(old, r.Module), 150)
	}
}
