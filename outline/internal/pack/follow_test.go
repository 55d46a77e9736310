package pack_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/ir"
	format "wasm-outline/ir/binary"
	"wasm-outline/outline/internal/pack"
)

// novelBytes stands for the size of a patch. It counts the bytes of a module that are in
// no string of 8 that the previous one has.
func novelBytes(previous, m *ir.Module) (n int) {
	const window = 8
	before, after := format.Encode(previous), format.Encode(m)
	known := map[string]bool{}
	for i := range len(before) - window + 1 {
		known[string(before[i:][:window])] = true
	}
	copiedTo := 0
	for i := range after {
		if known[string(after[i:min(i+window, len(after))])] {
			copiedTo = i + window
		}
		if i >= copiedTo {
			n++
		}
	}
	return n
}

// update packs a module after a previous release, and also afresh. The first must be
// within 1% of the second, and keep to the bound on instructions.
func update(t *testing.T, m, previous *ir.Module, coder pack.Coder) (followed, fresh *ir.Module) {
	t.Helper()
	fresh = rewrite(t, m, pack.Options{Pack: true, Coder: coder}).module
	got := rewrite(t, m, pack.Options{Pack: true, Coder: coder, Previous: previous})
	assert.LessOrEqual(t, len(format.Encode(got.module)), len(format.Encode(fresh))*101/100)
	if got.Packed != nil && coder == pack.Quick {
		assert.LessOrEqual(t, got.Packed.Instructions, pack.QuickInstrsPerByte*written(m))
	}
	return got.module, fresh
}

func packQuickly(t *testing.T, m *ir.Module) *ir.Module {
	return rewrite(t, m, pack.Options{Pack: true, Coder: pack.Quick}).module
}

// firmwareData has text, then a table from tableAt, then noise from noiseAt, and more text.
func firmwareData() []byte {
	r := seeded(20)
	return slices.Concat(prose(r, tableAt), records(r, noiseAt-tableAt), noise(r, 3000), prose(r, 3000))
}

const tableAt, noiseAt = 4000, 6000

func TestAnEditChangesFewPackedBytes(t *testing.T) {
	message := []byte("a new message")
	for name, c := range map[string]struct {
		edit func([]byte) []byte
		most int
	}{
		"none":               {func(b []byte) []byte { return b }, 0},
		"insertion at start": {func(b []byte) []byte { return slices.Insert(b, 3, message...) }, 80},
		"insertion in noise": {func(b []byte) []byte { return slices.Insert(b, noiseAt+900, message...) }, 150},
		"deletion in noise":  {func(b []byte) []byte { return slices.Delete(b, noiseAt+400, noiseAt+800) }, 450},
		"deletion":           {func(b []byte) []byte { return slices.Delete(b, tableAt-40, tableAt-10) }, 150},
		"table entry":        {func(b []byte) []byte { return slices.Replace(b, tableAt+80, tableAt+83, 9, 8, 7) }, 80},
		"shifted pointers": {func(b []byte) []byte {
			for i := noiseAt - 400; i < noiseAt; i += 8 {
				binary.LittleEndian.PutUint32(b[i:], binary.LittleEndian.Uint32(b[i:])+12)
			}
			return b
		}, 400},
	} {
		// With a second region, the unpacker is a function that the start function calls.
		for _, others := range [][]ir.Data{nil, {at(40_000, prose(seeded(21), 2000))}} {
			t.Run(fmt.Sprint(name, "/", len(others)), func(t *testing.T) {
				release := func(data []byte) *ir.Module { return module(t, imported, append(others, at(64, data))...) }
				previous := packQuickly(t, release(firmwareData()))
				require.Len(t, previous.Funcs, 1+len(others))
				followed, fresh := update(t, release(c.edit(firmwareData())), previous, pack.Quick)
				t.Log(novelBytes(previous, followed), "new bytes, and afresh", novelBytes(previous, fresh))
				assert.LessOrEqual(t, novelBytes(previous, followed), c.most)
			})
		}
	}
}

func TestReleaseAfterReleaseStaysSmallAndClose(t *testing.T) {
	r, data := seeded(22), firmwareData()
	previous := packQuickly(t, module(t, imported, at(64, data)))
	var novel, novelAfresh int
	for range 10 {
		place := r.IntN(len(data) - 40)
		data = slices.Replace(data, place, place+r.IntN(40), prose(r, r.IntN(40))...)
		followed, fresh := update(t, module(t, imported, at(64, data)), previous, pack.Quick)
		novel, novelAfresh = novel+novelBytes(previous, followed), novelAfresh+novelBytes(previous, fresh)
		previous = followed
	}
	assert.Less(t, novel, novelAfresh/5)
}

func TestThePreviousReleaseYieldsToSizeAndTime(t *testing.T) {
	data := firmwareData()
	m := module(t, `(memory 1)`, at(64, data))
	followed, _ := update(t, m, packQuickly(t, m), pack.Smallest)
	assert.Less(t, written(followed), written(packQuickly(t, m)), "the adaptive coder gives way")

	// What was noise can now be packed.
	copy(data[noiseAt:], bytes.Repeat([]byte("abcdefg"), 400))
	update(t, module(t, `(memory 1)`, at(64, data)), packQuickly(t, m), pack.Quick)

	// These tokens were chosen with no regard to time.
	m = module(t, imported, at(64, wideChars(seeded(23), 4000), prose(seeded(23), 4000)))
	slow := rewrite(t, m, pack.Options{Pack: true})
	require.Greater(t, slow.Packed.Instructions, pack.QuickInstrsPerByte*written(m))
	update(t, m, slow.module, pack.Quick)
}

func TestAnyModuleMayBeThePreviousRelease(t *testing.T) {
	r := seeded(24)
	m := module(t, imported, at(64, prose(r, 1500), records(r, 500)))
	for _, fields := range []string{
		``,
		`(import "env" "f" (func)) (start 0) (memory 1) (data (i32.const 0) "a")`,
		`(memory 65536) (data (i32.const 0) "a") (start 0) (func (local i32)
			(local.set 0 (i32.const 0)) (local.set 0 (i32.const 0)) (local.set 0 (i32.const -1))
			(loop (drop (i32.mul (local.get 0) (i32.const 1)))))`,
	} {
		update(t, m, module(t, fields), pack.Quick)
	}
	for seed := range uint64(10) {
		update(t, m, checkCase(t, seed).module, pack.Quick)

		damaged := packQuickly(t, m)
		stream := damaged.Datas[0].Bytes
		stream[r.IntN(len(stream))] ^= 1 << r.IntN(8)
		update(t, m, damaged, pack.Quick)
	}
}
