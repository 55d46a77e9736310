package interp

// Linear memories, and the instructions on them but for plain loads and stores.

import (
	"bytes"
	"math"

	"wasm-outline/ir"
)

// maxMemoryBytes lets an address be clamped to it, so that adding an offset cannot overflow.
const maxMemoryBytes = min(1<<32, math.MaxInt)

// A Memory is a linear memory.
type Memory struct {
	store *Store
	typ   ir.Memory
	data  []byte // zero from its length to its capacity
	// saved says of each chunk that the journal has it, or does not want it.
	saved     []bool
	savedSize int // at the checkpoint

	writes uint64
}

// NewMemory returns a memory of t's least size, or ErrMemory.
func (s *Store) NewMemory(t ir.Memory) (*Memory, error) {
	mem := &Memory{store: s, typ: t}
	if !mem.Grow(t.Min) {
		return nil, ErrMemory
	}
	s.journal.memories = append(s.journal.memories, mem)
	return mem, nil
}

// Bytes returns the contents, until the memory next grows. What is written
// through them escapes Rollback, unlike what Write writes.
func (mem *Memory) Bytes() []byte { return mem.data }

// Write copies b to an address, or returns TrapMemoryBounds.
func (mem *Memory) Write(address uint64, b []byte) (err error) {
	defer rescue(&err)
	copy(mem.writable(address, uint64(len(b))), b)
	return nil
}

// Pages returns the size in pages.
func (mem *Memory) Pages() uint64 { return uint64(len(mem.data)) / mem.typ.PageSize() }

// Grow adds pages, and reports whether the limits allowed it.
func (mem *Memory) Grow(pages uint64) bool {
	unit, old := mem.typ.PageSize(), len(mem.data)
	maxPages := min(maxMemoryBytes/unit, math.MaxUint32)
	if !mayGrow(mem.Pages(), pages, mem.typ.Limits, maxPages) || !mem.store.reserve(pages, unit) {
		return false
	}
	size := old + int(pages*unit)
	if size > cap(mem.data) {
		mem.relocate(max(size, int(min(2*uint64(old), maxMemoryBytes, mem.store.limits.Memory))))
	}
	mem.data = mem.data[:size]
	for len(mem.saved) <= size/ChunkSize {
		mem.saved = append(mem.saved, !mem.store.journal.open)
	}
	return true
}

// relocate leaves fresh pages untouched where it can, so that they take no real memory yet.
func (mem *Memory) relocate(capacity int) {
	var zeros [ChunkSize]byte
	moved := make([]byte, len(mem.data), capacity)
	for at := 0; at < len(moved); at += ChunkSize {
		if chunk := mem.data[at:min(at+ChunkSize, len(moved))]; !bytes.Equal(chunk, zeros[:]) {
			copy(moved[at:], chunk)
		}
	}
	mem.data = moved
}

func (mem *Memory) satisfies(inst *Instance, imp ir.Import) bool {
	if imp.Kind != ir.ExternMemory || mem.store != inst.store {
		return false
	}
	want := &inst.module.Memories[imp.Index]
	return mem.typ.Shared == want.Shared && mem.typ.PageSize() == want.PageSize() &&
		within(mem.Pages(), mem.typ.Limits, want.Limits)
}

func (mem *Memory) readable(address, n uint64) []byte {
	checkRange(address, n, len(mem.data), TrapMemoryBounds)
	return mem.data[address:][:n]
}

func (mem *Memory) writable(address, n uint64) []byte {
	b := mem.readable(address, n)
	mem.writes++
	for chunk := address / ChunkSize; chunk*ChunkSize < address+n; chunk++ {
		if !mem.saved[chunk] {
			mem.store.journal.save(mem, chunk)
		}
	}
	return b
}

// effective adds an offset below maxMemoryBytes to an address.
func effective(address, offset uint64) uint64 { return min(address, maxMemoryBytes) + offset }

func (m *machine) memoryInstr(in *instr, v []slot) {
	inst := m.fn.inst
	switch index, index2 := in.indices(); in.op {
	case ir.OpMemorySize:
		v[0].lo = inst.Memories[index].Pages()
	case ir.OpMemoryGrow:
		mem := inst.Memories[index]
		old := mem.Pages()
		if !mem.Grow(v[0].lo) {
			old = growFailed(mem.typ.Limits)
		}
		v[0].lo = old
	case ir.OpMemoryFill:
		mem := inst.Memories[index]
		m.charge(len(mem.readable(v[0].lo, v[2].lo)))
		fill(mem.writable(v[0].lo, v[2].lo), v[1], 1)
	case ir.OpMemoryCopy:
		m.copyToMemory(inst.Memories[index], inst.Memories[index2].data, v)
	case ir.OpMemoryInit:
		m.copyToMemory(inst.Memories[index2], inst.datas[index], v)
	case ir.OpDataDrop:
		drop(m.store, &inst.datas[index])
	default:
		m.tableInstr(in, v)
	}
}

func (m *machine) copyToMemory(to *Memory, from []byte, v []slot) {
	checkRange(v[1].lo, v[2].lo, len(from), TrapMemoryBounds)
	m.charge(len(to.readable(v[0].lo, v[2].lo)))
	copy(to.writable(v[0].lo, v[2].lo), from[v[1].lo:])
}

// fill repeats the low bytes of v all over b.
func fill(b []byte, v slot, width int) {
	if len(b) > 0 {
		v.write(b[:width])
	}
	for done := width; done < len(b); done *= 2 {
		copy(b[done:], b[:done])
	}
}

func drop[T any](s *Store, segment *[]T) {
	if old := *segment; old != nil {
		s.onRollback(func() { *segment = old })
		*segment = nil
	}
}

// atomic runs an atomic instruction. With one thread, only its traps set it apart.
func (m *machine) atomic(in *instr, v []slot) {
	mem, width := m.fn.inst.Memories[in.memory], uint64(in.op.Info().Width)
	if (v[0].lo+in.imm)%width != 0 {
		fail(TrapUnaligned)
	}
	address := effective(v[0].lo, in.imm)
	old := readSlot(mem.readable(address, width)).lo
	switch op := in.op; {
	case op == ir.OpMemoryAtomicNotify:
		old = 0
	case op == ir.OpMemoryAtomicWait32 || op == ir.OpMemoryAtomicWait64:
		old = wait(mem, old == v[1].lo, int64(v[2].lo))
	case op < ir.OpI32AtomicStore: // a load
	case op < ir.OpI32AtomicRmwAdd:
		v[1].write(mem.writable(address, width))
	case op < ir.OpI32AtomicRmwXchg:
		// The table lists each operation in all its widths, then the next.
		const widths = ir.OpI32AtomicRmwSub - ir.OpI32AtomicRmwAdd
		operations := [...]ir.Opcode{ir.OpI64Add, ir.OpI64Sub, ir.OpI64And, ir.OpI64Or, ir.OpI64Xor}
		result := apply(operations[(op-ir.OpI32AtomicRmwAdd)/widths], old, v[1].lo)
		slot{lo: result}.write(mem.writable(address, width))
	case op < ir.OpI32AtomicRmwCmpxchg:
		v[1].write(mem.writable(address, width))
	case old == v[1].lo&mask(uint(8*width)):
		v[2].write(mem.writable(address, width))
	}
	v[0].lo = old
}

func wait(mem *Memory, equal bool, timeout int64) uint64 {
	const notEqual, timedOut = 1, 2
	switch {
	case !mem.typ.Shared:
		fail(TrapUnshared)
	case !equal:
		return notEqual
	case timeout < 0:
		fail(ErrDeadlock)
	}
	return timedOut
}
