package equivalence

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"wasm-outline/internal/parallel"
	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/interp"
)

// A trial does to one memory what instantiating each module would, and compares the bytes.
type trial struct {
	memory        ir.Memory
	before, after []activeSegment
	unpacker      *ir.Module // of the new module, or nil
	// unknown is the number of bytes, from address 0, that may hold anything at first.
	// The others are zero.
	unknown uint64
}

const everything = math.MaxUint64

const (
	// unpackerRoom is how much memory an unpacker gets past the last segment. It cannot
	// ask for the size, so to have less than the real one can only make it trap.
	unpackerRoom = 2 << 20
	// An unpacker may run for this long, by the bytes of the old segments and of the memory.
	fuelPerDataByte   = 8 << 10
	fuelPerMemoryByte = 64
	maxTrialBytes     = 4 << 30
)

func (t *trial) run(ctx context.Context) error {
	if t.unpacker == nil {
		t.closeGaps()
	}
	size := uint64(0)
	for _, w := range slices.Concat(t.before, t.after) {
		size = max(size, w.end())
	}
	if t.unpacker != nil {
		size += unpackerRoom
	}
	t.memory.Min = min(t.memory.Min, size/t.memory.PageSize()+1)

	// Each unknown bit is 0 in one filling and 1 in the other.
	fillings := []byte{0x00, 0xff}
	if t.unknown == 0 {
		fillings = fillings[:1]
	}
	return parallel.Over(ctx, fillings, func(filling byte) error { return t.compare(ctx, filling) })
}

// closeGaps moves the segments together, so that the work does not depend on their addresses.
func (t *trial) closeGaps() {
	all := slice.SortBy(slices.Concat(t.before, t.after), func(w activeSegment) uint64 { return w.address })
	skipped := make([]uint64, len(all)) // the bytes below each segment that none covers
	end, gaps, unknown := uint64(0), uint64(0), uint64(0)
	for i, w := range all {
		gaps += w.address - min(w.address, end)
		skipped[i], end = gaps, max(end, w.end())
		if w.address < t.unknown {
			unknown = min(end, t.unknown) - gaps
		}
	}
	t.unknown = unknown
	for _, segments := range [][]activeSegment{t.before, t.after} {
		for i := range segments {
			w := &segments[i]
			w.address -= skipped[sort.Search(len(all), func(j int) bool { return all[j].address >= w.address })]
		}
	}
}

func (t *trial) compare(ctx context.Context, filling byte) error {
	_, want, err := t.write(t.before, filling)
	if err != nil {
		return err
	}
	store, got, err := t.write(t.after, filling)
	if err == nil && t.unpacker != nil {
		err = t.unpack(ctx, store, got)
	}
	if err != nil {
		return fmt.Errorf("unpacking failed: %w", err)
	}
	if !bytes.Equal(want.Bytes(), got.Bytes()) {
		return errors.New("it begins with other bytes")
	}
	return nil
}

// write returns a new memory as some segments leave it.
func (t *trial) write(segments []activeSegment, filling byte) (*interp.Store, *interp.Memory, error) {
	store := interp.NewStore(interp.Limits{Memory: maxTrialBytes})
	memory, err := store.NewMemory(t.memory)
	if err != nil {
		return nil, nil, err
	}
	contents := memory.Bytes()
	for i := range contents[:min(t.unknown, uint64(len(contents)))] {
		contents[i] = byte(i%251+1) ^ filling // with a prime period, so that a shift shows
	}
	for _, w := range segments {
		copy(contents[w.address:w.end()], w.bytes)
	}
	return store, memory, nil
}

// unpack runs the unpacker on a memory, up to its last call.
func (t *trial) unpack(ctx context.Context, store *interp.Store, memory *interp.Memory) error {
	fuel := fuelPerMemoryByte * int64(len(memory.Bytes())+1)
	for _, w := range t.before {
		fuel += fuelPerDataByte * int64(len(w.bytes))
	}
	store.SetFuel(fuel)
	unfinished := errors.New("it returned early")
	finish := store.NewFunc(nil, nil, func(context.Context, []interp.Value) ([]interp.Value, error) {
		unfinished = nil
		return nil, nil
	})
	m := *t.unpacker
	m.Imports, m.Memories = []ir.Import{{Kind: ir.ExternFunc}, {Kind: ir.ExternMemory}}, []ir.Memory{t.memory}
	_, err := store.Instantiate(ctx, &m, func(imp ir.Import) interp.Extern {
		if imp.Kind == ir.ExternFunc {
			return finish
		}
		return memory
	})
	return cmp.Or(err, unfinished)
}
