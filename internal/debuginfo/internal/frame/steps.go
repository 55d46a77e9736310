package frame

// What the new code does to the facts "this slot holds this local's value".
//
// A new write takes its slot from whatever was there. An old write outdates its
// local, unless a new write of the same group brings the value that it wrote.
// Locals change at the end of a group, because all of a group's instructions
// stand for the place where it begins.
//
// A later round of outlining may cut a site in two, and move its first part, with
// some of its write-backs, into the site before it. So within a row of sites a
// write may come early, and a helper may run the old writes of later groups.

import (
	"slices"

	"wasm-outline/internal/scratch"
	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/flow"
)

type stepKind uint8

const (
	clobber stepKind = iota // the slot holds nothing that is known
	outdate                 // no slot holds the local
	assign                  // the slot holds the local, and no other does
	confirm                 // the slot holds the local, since a read that stayed finds it there

)

// A step changes the facts that hold from a new instruction on.
type step struct {
	kind        stepKind
	onExit      bool // it comes before the branch that ends a site, so that it holds on both ways
	from        int32
	local, slot uint32
}

// A stepList has the steps of a function, in the order in which they happen.
type stepList struct {
	ready bool
	graph flow.Graph
	list  []step
	first []int32 // by block, the index of its first step
	// unsure lists the locals that a helper may have written when it throws to a handler.
	unsure []uint32
	// bypassed lists those with a dropped write between two ends that have become one.
	// Branches to the first went through that write, and now go past its place.
	bypassed []uint32

	function  int32 // the stamp that the function began with
	stamp     int32 // counts functions, rows and groups, so that no table needs clearing
	locals    []localState
	lastWrite []int32  // by slot, the index of the latest new write
	written   []uint32 // the locals that the current group's old instructions write

	liveness flow.Liveness
	back     []uint32
	reach    []flow.Reach // empty until it is needed
}

// A localState is what is known of one local. A field of type stamp is true if it
// equals the stamp of the current function, row or group.
type localState struct {
	lost, unsure stamp // of the function: some path lacks an old write; it is in stepList.unsure

	group                stamp
	oldWrites, newWrites int32
	write                int32 // the index of the last new write
	nested, afterControl bool  // where the last old write stands in its group

	assignedIn, earlyIn stamp // of the row
	assigned            int32 // the index of its latest assign step
	early               int32 // the index of a new write whose old one is yet to come
}

type stamp = int32

// A row is a run of groups that begins with a call to a helper, and has nothing
// but what sites are made of. Its stamp is 0 outside one.
type row struct {
	stamp  stamp
	caught bool // a handler in the function may catch what its helpers throw
}

func (s *stepList) newStamp() stamp {
	s.stamp++
	return s.stamp
}

func (s *stepList) add(kind stepKind, from int, local, slot uint32) {
	s.list = append(s.list, step{kind: kind, from: int32(from), local: local, slot: slot})
}

// of returns the steps of a block.
func (s *stepList) of(b flow.Block) []step { return s.list[s.first[b]:s.first[b+1]] }

// divide fills first.
func (s *stepList) divide() {
	s.first = append(s.first[:0], 0)
	next := 0
	for b := range s.graph.Exit() {
		end := s.graph.Start(b + 1)
		for next < len(s.list) && (s.list[next].from < end || s.list[next].from == end && s.list[next].onExit) {
			next++
		}
		s.first = append(s.first, int32(next))
	}
}

func (s *stepList) isLost(local uint32) bool { return s.locals[local].lost == s.function }

// lose records that no slot has a local's value from a new instruction on.
func (s *stepList) lose(local uint32, from int) {
	s.add(outdate, from, local, 0)
	s.locals[local].lost = s.function
}

// atLeast extends a table with zeros.
func atLeast[T any](table []T, n uint32) []T {
	return append(table, make([]T, max(0, int(n)-len(table)))...)
}

// findSteps fills c.steps.
func (c *Comparer) findSteps() {
	s := &c.steps
	if s.ready {
		return
	}
	s.ready, s.function = true, s.newStamp()
	s.list, s.unsure, s.reach = s.list[:0], s.unsure[:0], s.reach[:0]
	s.bypassed = s.bypassed[:0]
	s.locals, s.lastWrite = atLeast(s.locals, c.locals), atLeast(s.lastWrite, c.slots)
	for _, in := range c.old.Instrs[:c.origin[0]] {
		if in.Op.WritesLocal() {
			s.lose(in.Index(), 0)
		}
	}
	s.graph.SplitAtThrows = true
	s.graph.Build(&c.new.Code)
	var r row
	var block flow.Block
	for g := range c.groups {
		site, calls := c.classify(g)
		if !site {
			r = row{}
		}
		// In the rest of a site that was cut, a read may see an early write.
		if r.stamp == 0 {
			c.confirmRead(g.first)
		}
		if calls && r.stamp == 0 {
			for int(s.graph.Start(block+1)) < g.end {
				block++
			}
			r = row{stamp: s.newStamp(), caught: s.graph.Guard(block) != flow.None}
		}
		if exits := c.groupSteps(g, r); exits {
			r = row{}
		}
	}
	s.list = slices.DeleteFunc(s.list, func(st step) bool { return st.kind == confirm && !s.isLost(st.local) })
	s.divide()
}

// classify reports whether a group may be a site or what is left of one, and
// whether it calls a helper.
func (c *Comparer) classify(g group) (site, calls bool) {
	// A site may also end within a local.tee, and leave only the read.
	site = g.to-g.from > 1 || c.old.Instrs[g.from].Op == ir.OpLocalTee && !c.new.Instrs[g.first].Op.WritesLocal()
	for _, in := range c.new.Instrs[g.first:g.end] {
		switch op := in.Op; {
		case c.callsHelper(in):
			calls = true
		case op.IsLocal(), op.IsNumberConst(), op == ir.OpGlobalGet, op == ir.OpDrop,
			op.Has(ir.EffectBranch | ir.EffectEnds):
		default:
			site = false
		}
	}
	return site || calls, calls
}

func (c *Comparer) confirmRead(i int) {
	in, old := c.new.Instrs[i], c.old.Instrs[c.origin[i]]
	if in.Op == ir.OpLocalGet && old.Op == ir.OpLocalGet && old.Index() == c.local[i] {
		c.steps.add(confirm, i, old.Index(), in.Index())
	}
}

// groupSteps adds a group's steps, and reports whether it is a site with an exit.
func (c *Comparer) groupSteps(g group, r row) (exits bool) {
	s := &c.steps
	now := c.countOldWrites(g, r)
	lastCall := -1
	for i := g.first; i < g.end; i++ {
		in := c.new.Instrs[i]
		switch {
		case in.Op.WritesLocal():
			s.add(clobber, i+1, 0, in.Index())
			c.countNewWrite(i, now, r)
		case c.callsHelper(in):
			lastCall = i
		case r.stamp != 0 && in.Op.Has(ir.EffectBranch|ir.EffectEnds):
			exits = true
			c.exitSteps(g, i)
		}
	}
	for _, local := range s.written {
		l := &s.locals[local]
		if r.stamp != 0 && l.newWrites < l.oldWrites {
			c.takeEarlyWrite(l, r)
		}
		var brought bool
		switch {
		case !c.survives(l):
		case l.oldWrites == 1:
			// One within a construct may lie only on the way to the exit.
			brought = !exits || !l.nested
		default:
			// Of several old writes, a new one that is read later brings the last.
			brought = !exits && int(l.write) > lastCall && c.isReadAfter(int(l.write), g)
		}
		if !brought {
			s.lose(local, g.end)
			continue
		}
		l.assignedIn, l.assigned = r.stamp, int32(len(s.list))
		s.add(assign, g.end, local, c.new.Instrs[l.write].Index())
	}
	return exits
}

// countOldWrites fills stepList.written, and returns the group's stamp.
func (c *Comparer) countOldWrites(g group, r row) stamp {
	s := &c.steps
	s.written = s.written[:0]
	now := s.newStamp()
	depth, afterControl := 0, false
	beforeJoin := g.end < len(c.origin) && c.new.Instrs[g.end].Op.Has(ir.EffectEndsArm)
	if c.new.Instrs[g.first].Op.Closes() {
		depth++ // that end has stayed
	}
	for _, in := range c.old.Instrs[g.from:g.to] {
		switch {
		case in.Op.Opens():
			depth++
		case in.Op.Closes():
			depth--
		}
		afterControl = afterControl || in.Op.Has(ir.EffectStructure|ir.EffectBranch|ir.EffectEnds)
		if !in.Op.WritesLocal() {
			continue
		}
		l := &s.locals[in.Index()]
		if l.group != now {
			l.group, l.oldWrites, l.newWrites = now, 0, 0
			s.written = append(s.written, in.Index())
		}
		l.oldWrites++
		l.nested, l.afterControl = depth > 0, afterControl
		if depth < 0 && beforeJoin {
			s.bypassed = append(s.bypassed, in.Index())
		}
		if r.caught && l.unsure != s.function {
			l.unsure, l.lost = s.function, s.function
			s.unsure = append(s.unsure, in.Index())
		}
	}
	return now
}

func (c *Comparer) countNewWrite(i int, now stamp, r row) {
	s := &c.steps
	s.lastWrite[c.new.Instrs[i].Index()] = int32(i)
	if c.local[i] >= c.locals {
		return
	}
	l := &s.locals[c.local[i]]
	if l.group == now {
		l.newWrites++
		l.write, l.earlyIn = int32(i), 0
	} else {
		l.earlyIn, l.early = r.stamp, int32(i)
	}
}

// survives reports whether the group has a new write of a local, whose slot
// nothing has written since.
func (c *Comparer) survives(l *localState) bool {
	return l.newWrites > 0 && c.steps.lastWrite[c.new.Instrs[l.write].Index()] == l.write
}

// exitSteps adds what holds where the i-th new instruction leaves a site. A
// write-back has the right value there only if the old write came first.
func (c *Comparer) exitSteps(g group, i int) {
	s := &c.steps
	for _, local := range s.written {
		if l := &s.locals[local]; i+1 == g.end && c.survives(l) && l.oldWrites == 1 && !l.afterControl {
			s.add(assign, g.end, local, c.new.Instrs[l.write].Index())
		} else {
			s.lose(local, i+1)
		}
		slice.Last(s.list).onExit = true
	}
}

// takeEarlyWrite handles a local with an old write that its own group does not
// make. An earlier site of the row may have made it.
func (c *Comparer) takeEarlyWrite(l *localState, r row) {
	if l.assignedIn == r.stamp {
		c.steps.list[l.assigned].kind, l.assignedIn = outdate, 0
	}
	if l.earlyIn == r.stamp && l.oldWrites == 1 {
		l.newWrites, l.write = 1, l.early
	}
	l.earlyIn = 0
}

// isReadAfter reports whether the value of the i-th new instruction, a write, may
// be read after its group.
func (c *Comparer) isReadAfter(i int, g group) bool {
	s := &c.steps
	if n := len(c.new.Instrs); len(s.reach) == 0 {
		s.back, s.reach = scratch.Resize(s.back, n), scratch.Resize(s.reach, n)
		if !s.liveness.Analyze(&c.new.Code, int(c.slots), s.back, s.reach) {
			clear(s.reach)
		}
	}
	return i+s.reach[i].Distance() >= g.end
}
