package verify

// Comparing the globals, tables and memories of the two sides.

import (
	"bytes"
	"fmt"

	"github.com/hashicorp/go-set/v3"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/interp"
)

// elementWork is the cost of comparing one element of a table, in fuel.
const elementWork = 4

// comparedState lists all that the first module has, if the second is its outlined
// form, and otherwise the memories and what the host can reach.
func comparedState(p *modulePair) (state []place) {
	listed := set.New[place](0)
	add := func(at place) {
		if at.Kind != ir.ExternFunc && at.Kind != ir.ExternTag && listed.Insert(at) {
			state = append(state, at)
		}
	}
	for _, kind := range []ir.ExternKind{ir.ExternMemory, ir.ExternGlobal, ir.ExternTable} {
		if n := p.a.Count(kind); p.outlined || kind == ir.ExternMemory && n == p.b.Count(kind) {
			for i := range uint32(n) {
				add(place{Kind: kind, Index: [2]uint32{i, i}})
			}
		}
	}
	for _, at := range p.places {
		add(place{Kind: at.Kind, Index: at.Index})
	}
	return state
}

// observe follows linking. It lets a changed global or table be found without a search.
func (c *comparer) observe() {
	c.globals, c.tables = map[*interp.Global][]place{}, map[*interp.Table][]place{}
	for _, s := range c.sides {
		s.observe(c.pairs.places)
		for _, at := range c.state {
			switch index := at.Index[s.which]; at.Kind {
			case ir.ExternGlobal:
				c.globals[s.inst.Globals[index]] = append(c.globals[s.inst.Globals[index]], at)
			case ir.ExternTable:
				c.tables[s.inst.Tables[index]] = append(c.tables[s.inst.Tables[index]], at)
			}
		}
	}
	c.memories = slice.Filter(c.state, func(at place) bool { return at.Kind == ir.ExternMemory })
}

// wholeState compares everything.
func (c *comparer) wholeState() *Difference { return c.places(c.state, true) }

// changedState compares what either side has changed since the checkpoint.
func (c *comparer) changedState() *Difference {
	c.changed = append(c.changed[:0], c.memories...)
	for _, s := range c.sides {
		for g := range s.store.ChangedGlobals() {
			c.changed = append(c.changed, c.globals[g]...)
		}
		for _, t := range s.store.ChangedTables() {
			for _, at := range c.tables[t] {
				if s == c.a || !c.a.inst.Tables[at.Index[0]].Changed() {
					c.changed = append(c.changed, at)
				}
			}
		}
	}
	c.work += valueWork * int64(len(c.changed))
	return c.places(c.changed, false)
}

// places compares of each memory either all, or what changed since the checkpoint.
func (c *comparer) places(list []place, whole bool) (d *Difference) {
	a, b := c.a.inst, c.b.inst
	for _, at := range list {
		switch i, j := at.Index[0], at.Index[1]; at.Kind {
		case ir.ExternGlobal:
			d = c.value(a.Globals[i].Get(), b.Globals[j].Get(), func() string { return fmt.Sprint("global ", i) })
		case ir.ExternMemory:
			d = c.memory(a.Memories[i], b.Memories[j], i, whole)
		default:
			d = c.table(a.Tables[i], b.Tables[j], i)
		}
		if d != nil {
			return d
		}
	}
	return nil
}

func (c *comparer) table(a, b *interp.Table, index uint32) *Difference {
	if a.Len() != b.Len() {
		return differ(a.Len(), b.Len(), "the size of table %d", index)
	}
	for k := range a.Len() {
		what := func() string { return fmt.Sprintf("table %d at %d", index, k) }
		if d := c.value(a.Get(k), b.Get(k), what); d != nil {
			return d
		}
	}
	c.work += elementWork * int64(a.Len())
	return nil
}

func (c *comparer) memory(a, b *interp.Memory, index uint32, whole bool) *Difference {
	if len(a.Bytes()) != len(b.Bytes()) {
		return differ(fmt.Sprint(a.Pages(), " pages"), fmt.Sprint(b.Pages(), " pages"), "the size of memory %d", index)
	}
	if whole {
		return compareBytes(a.Bytes(), b.Bytes(), index, 0)
	}
	for _, mem := range [2]*interp.Memory{a, b} {
		for address := range mem.Changed() {
			if d := compareBytes(chunkAt(a, address), chunkAt(b, address), index, address); d != nil {
				return d
			}
			c.work += chunkWork
		}
	}
	return nil
}

// compareBytes compares two equally long stretches that begin at an address of a memory.
func compareBytes(x, y []byte, memory uint32, address uint64) *Difference {
	if bytes.Equal(x, y) {
		return nil
	}
	const shown = 8
	at := 0
	for x[at] == y[at] {
		at++
	}
	end := min(at+shown, len(x))
	return differ(fmt.Sprintf("bytes %x", x[at:end]), fmt.Sprintf("bytes %x", y[at:end]),
		"memory %d at %#x", memory, address+uint64(at))
}
