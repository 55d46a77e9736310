package interp

// Coverage. Each basic block begins with a step that counts it and then turns
// itself into a nop, so a block that was seen costs next to nothing.

import "wasm-outline/ir"

// TrackBlocks makes the store count the basic blocks that run, in the functions
// that have not been called yet. Rollback does not undo the counts.
func (s *Store) TrackBlocks() { s.tracksBlocks = true }

// BlocksSeen returns how many different blocks have run.
func (s *Store) BlocksSeen() int { return s.blocksSeen }

// Explored reports whether f has been called, and all its tracked blocks have run.
func (f *Func) Explored() bool { return f.host != nil || f.body != nil && f.body.unseen == 0 }

// beginBlock is called before each instruction that is neither structure nor dead.
func (c *compiler) beginBlock() {
	if c.blockBegins && c.inst.store.tracksBlocks {
		c.emit(instr{op: opSee})
		c.blocks++
	}
	c.blockBegins = false
}

func (m *machine) see(in *instr) {
	in.op = ir.OpNop
	m.fn.body.unseen--
	m.store.blocksSeen++
}
