package frame

// Where each local is. A fact pairs a local with a slot that stands for it in some
// access. It holds at an instruction if it holds along every path to there: a
// forward analysis, which takes a machine word of facts at a time.

import (
	"cmp"
	"iter"
	"slices"
	"sort"
)

// A Stay says that a slot holds a local's value at the marks from From up to To.
type Stay struct {
	From, To int32
	Slot     uint32
}

// Stays are in ascending order, and do not overlap.
type Stays []Stay

// At returns the slot for a mark, if there is one, and the next mark with another answer.
func (s Stays) At(mark int) (slot uint32, ok bool, until int) {
	i := sort.Search(len(s), func(i int) bool { return int(s[i].To) > mark })
	switch {
	case i == len(s):
		return 0, false, Forever
	case int(s[i].From) > mark:
		return 0, false, int(s[i].From)
	}
	return s[i].Slot, true, int(s[i].To)
}

// A factSet has a bit for each fact of a batch.
type factSet = uint64

const (
	// batchSize leaves a bit spare, so that allFacts holds only where control never comes.
	batchSize = 63
	allFacts  = ^factSet(0)

	// maxEffort bounds the steps taken for each instruction, which keeps the
	// analysis linear. It allows about 15,000 facts. The rest hold nowhere.
	maxEffort = 256
	// stayEffort is the charge, in steps, for the memory of one Stay.
	stayEffort = 16
)

type fact struct{ local, slot uint32 }

type solver struct {
	ready  bool
	facts  []fact  // sorted
	stays  []Stays // by fact
	solved []bool  // by batch
	merged map[uint32]Stays
	effort int // what is left

	ofLocal, ofSlot  []factSet // the batch's facts by local and by slot; zero between batches
	unsure, bypassed factSet   // those of the locals in stepList
	propagation      propagation
}

// findFacts fills c.solver.facts.
func (c *Comparer) findFacts() {
	s := &c.solver
	if s.ready {
		return
	}
	c.findSteps()
	s.ready, s.merged = true, nil
	s.effort = maxEffort * (len(c.new.Instrs) + len(c.new.Words))
	s.ofLocal, s.ofSlot = atLeast(s.ofLocal, c.locals), atLeast(s.ofSlot, c.slots)

	s.facts = s.facts[:0]
	for param := range c.params {
		s.facts = append(s.facts, fact{param, param})
	}
	// Most accesses repeat the local's latest fact, whose slot ofLocal briefly holds.
	for i, in := range c.new.Instrs {
		if local := c.local[i]; in.Op.IsLocal() && local < c.locals && s.ofLocal[local] != 1+in.Imm {
			s.ofLocal[local] = 1 + in.Imm
			s.facts = append(s.facts, fact{local, in.Index()})
		}
	}
	for _, f := range s.facts {
		s.ofLocal[f.local] = 0
	}
	slices.SortFunc(s.facts, func(a, b fact) int {
		return cmp.Or(cmp.Compare(a.local, b.local), cmp.Compare(a.slot, b.slot))
	})
	s.facts = slices.Compact(s.facts)
	s.stays = atLeast(s.stays[:0], uint32(len(s.facts)))
	s.solved = atLeast(s.solved[:0], uint32(len(s.facts)/batchSize+1))
}

// factsOf returns the range of a local's facts.
func (s *solver) factsOf(local uint32) (from, to int) {
	from = sort.Search(len(s.facts), func(i int) bool { return s.facts[i].local >= local })
	to = sort.Search(len(s.facts), func(i int) bool { return s.facts[i].local > local })
	return from, to
}

// isIdle reports whether a local without facts still has its slot, which like it is never written.
func (c *Comparer) isIdle(local uint32) bool {
	return !c.renamed && local < min(c.locals, c.slots) && !c.steps.isLost(local)
}

// Stays returns where an old local's value is.
func (c *Comparer) Stays(local uint32) Stays {
	c.findFacts()
	s := &c.solver
	from, to := s.factsOf(local)
	if from == to && c.isIdle(local) {
		return Stays{{0, Forever, local}}
	}
	for batch := from / batchSize; from < to && batch*batchSize < to; batch++ {
		c.solve(batch)
	}
	if to-from == 1 {
		return s.stays[from]
	}
	stays, found := s.merged[local]
	if !found && from < to {
		if s.merged == nil {
			s.merged = map[uint32]Stays{}
		}
		stays = merge(slices.Concat(s.stays[from:to]...))
		s.merged[local] = stays
	}
	return stays
}

// merge orders the stays of several slots. Where they overlap, as for a local that
// is still zero, the one that began first goes on.
func merge(all Stays) Stays {
	slices.SortStableFunc(all, func(a, b Stay) int { return int(cmp.Or(a.From-b.From, b.To-a.To)) })
	merged, end := all[:0], int32(0)
	for _, stay := range all {
		if stay.To > end {
			stay.From, end = max(stay.From, end), stay.To
			merged = append(merged, stay)
		}
	}
	return merged
}

// Homes returns the slot of each of some locals that has one to itself, in which
// it stays and which gets all of its values.
func (c *Comparer) Homes(locals iter.Seq[uint32]) map[uint32]uint32 {
	c.findFacts()
	s := &c.solver
	tenants := map[uint32]int{}
	for _, f := range s.facts {
		tenants[f.slot]++
	}
	for i, in := range c.new.Instrs {
		if in.Op.WritesLocal() && c.local[i] >= c.locals {
			tenants[in.Index()]++
		}
	}
	homes := map[uint32]uint32{}
	for local := range locals {
		from, to := s.factsOf(local)
		if from == to && c.isIdle(local) {
			homes[local] = local
		} else if to-from == 1 && tenants[s.facts[from].slot] == 1 && !c.steps.isLost(local) {
			homes[local] = s.facts[from].slot
		}
	}
	return homes
}

// solve fills the stays of a batch of facts.
func (c *Comparer) solve(batch int) {
	s := &c.solver
	if s.solved[batch] || s.effort < 0 {
		return
	}
	s.solved[batch] = true
	first := batch * batchSize
	facts := s.facts[first:min(first+batchSize, len(s.facts))]
	var entry factSet
	for bit, f := range facts {
		s.ofLocal[f.local] |= 1 << bit
		s.ofSlot[f.slot] |= 1 << bit
		// A parameter begins in its own slot. Any other local is zero, as is any other slot.
		if f.local == f.slot || min(f.local, f.slot) >= c.params {
			entry |= 1 << bit
		}
	}
	s.unsure, s.bypassed = s.ofLocals(c.steps.unsure), s.ofLocals(c.steps.bypassed)
	if c.propagate(entry) {
		c.record(&recorder{facts: facts, stays: s.stays[first:]})
	}
	for _, f := range facts {
		s.ofLocal[f.local], s.ofSlot[f.slot] = 0, 0
	}
}

func (s *solver) ofLocals(locals []uint32) (facts factSet) {
	for _, local := range locals {
		facts |= s.ofLocal[local]
	}
	return facts
}

// apply returns the facts that hold after a step.
func (s *solver) apply(st step, facts factSet) factSet {
	switch st.kind {
	case clobber:
		return facts &^ s.ofSlot[st.slot]
	case outdate:
		return facts &^ s.ofLocal[st.local]
	case assign:
		facts &^= s.ofLocal[st.local]
	}
	return facts | s.ofLocal[st.local]&s.ofSlot[st.slot]
}
