package interp

// Checkpoints. After one, the store notes the old contents of whatever is
// written, so that undoing a call, or finding what it changed, takes time in
// proportion to its writes and not to the size of memory.

import (
	"iter"
	"slices"

	"wasm-outline/internal/slice"
)

// ChunkSize is the unit in which changes to a memory are noted.
const ChunkSize = 1 << 12

type journal struct {
	open     bool
	epoch    uint64 // counts checkpoints and rollbacks
	memories []*Memory
	globals  []savedGlobal
	tables   []*Table
	chunks   []savedChunk
	undo     []func()
	entered  []*Func
	objects  []uint64 // references to those that were written

	allocated, heapBytes uint64
	heapLen              int
}

type savedGlobal struct {
	global *Global
	old    slot
}

type savedChunk struct {
	mem   *Memory
	index uint64
	old   []byte
}

// Checkpoint marks the state that Rollback returns to, in place of any earlier
// mark. It is for a store whose instances are all linked, between calls. From
// the first checkpoint on, garbage is freed only by Rollback.
func (s *Store) Checkpoint() {
	j := &s.journal
	for _, mem := range j.memories {
		mem.savedSize = len(mem.data)
		if !j.open {
			clear(mem.saved)
		}
	}
	for _, c := range j.chunks {
		c.mem.saved[c.index] = false
	}
	for _, g := range j.globals {
		g.global.unsaved = true
	}
	if !j.open {
		for _, g := range s.globals {
			g.unsaved = true
		}
	}
	s.endTrace()
	s.coverage.checkpoint()
	j.open = true
	j.epoch++
	j.globals, j.tables = j.globals[:0], j.tables[:0]
	j.chunks, j.undo, j.entered, j.objects = j.chunks[:0], j.undo[:0], j.entered[:0], j.objects[:0]
	j.allocated = s.allocated
	j.heapBytes = s.heap.bytes
	j.heapLen = len(s.heap.objects)
}

// Rollback undoes all changes since the checkpoint, which stays. References to
// objects made since then must not be used again.
func (s *Store) Rollback() {
	j := &s.journal
	if !j.open {
		return
	}
	for _, c := range j.chunks {
		copy(c.mem.chunk(c.index), c.old)
	}
	for _, mem := range j.memories {
		mem.data = mem.data[:mem.savedSize]
	}
	for _, undo := range slices.Backward(j.undo) {
		undo()
	}
	for _, g := range j.globals {
		g.global.slot = g.old
	}
	clear(s.heap.objects[j.heapLen:])
	s.allocated = j.allocated
	s.heap.bytes = j.heapBytes
	s.heap.objects = s.heap.objects[:j.heapLen]
	s.Checkpoint()
}

// Entered returns the functions of instances that were called since the latest
// Checkpoint or Rollback, each once. The slice is valid until the next.
func (s *Store) Entered() []*Func { return s.journal.entered }

// ChangedObjects yields the structs and arrays from before the checkpoint that
// were written since, each once.
func (s *Store) ChangedObjects() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for _, ref := range s.journal.objects {
			if !yield(s.heap.at(ref).value(ref)) {
				return
			}
		}
	}
}

// Changed yields the address of each chunk that was written since the
// checkpoint, and the ChunkSize bytes that it held then.
func (mem *Memory) Changed() iter.Seq2[uint64, []byte] {
	return func(yield func(uint64, []byte) bool) {
		for _, c := range mem.store.journal.chunks {
			if c.mem == mem && !yield(c.index*ChunkSize, c.old) {
				return
			}
		}
	}
}

// Changed reports whether t may have been written or grown since the checkpoint.
func (t *Table) Changed() bool { return t.epoch == t.store.journal.epoch }

// ChangedTables returns the tables that may have been written or grown since the
// checkpoint, each once. The slice is valid until the next.
func (s *Store) ChangedTables() []*Table { return s.journal.tables }

// ChangedGlobals yields each global that was set since the checkpoint, once, with
// the value that it had then.
func (s *Store) ChangedGlobals() iter.Seq2[*Global, Value] {
	return func(yield func(*Global, Value) bool) {
		for _, g := range s.journal.globals {
			if !yield(g.global, g.old.value(g.global.typ)) {
				return
			}
		}
	}
}

// modify tells the journal that g is about to change.
func (g *Global) modify() {
	if g.unsaved {
		g.unsaved = false
		g.store.journal.globals = append(g.store.journal.globals, savedGlobal{g, g.slot})
	}
}

func (s *Store) onRollback(undo func()) {
	if s.journal.open {
		s.journal.undo = append(s.journal.undo, undo)
	}
}

// chunk reaches beyond the length, where the memory may yet grow.
func (mem *Memory) chunk(index uint64) []byte {
	start := int(index * ChunkSize)
	return mem.data[start:min(start+ChunkSize, cap(mem.data))]
}

func (j *journal) save(mem *Memory, index uint64) {
	j.chunks = slices.Grow(j.chunks, 1)[:len(j.chunks)+1]
	c := slice.Last(j.chunks)
	if c.old == nil { // else it is left from before the checkpoint
		c.old = make([]byte, ChunkSize)
	}
	c.mem = mem
	c.index = index
	mem.saved[index] = true
	clear(c.old[copy(c.old, mem.chunk(index)):])
}
