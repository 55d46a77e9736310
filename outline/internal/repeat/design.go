package repeat

// From a plan to the design of a helper, which needs the index no more.

import (
	"cmp"
	"slices"

	"wasm-outline/ir"
	"wasm-outline/outline/internal/unit"
)

// A Design describes a new function, and the calls to it. Offsets count
// instructions from the start of a site.
type Design struct {
	// Sites are where it will be called. It copies the code of the first.
	Sites  []Site
	Length int32
	// Saving is the bytes that the sites lose, less the helper's own but for its type.
	Saving int
	// SiteCost is the plain instructions that a site adds at run time.
	SiteCost int

	Params, Results []ir.ValType
	Own             []ir.Locals
	// StackIn is how many parameters the code takes from the stack. Arguments has the
	// offset of the read or the constant that gives each of the others.
	StackIn   int
	Arguments []int32
	// Roles says, by offset, what becomes of each instruction.
	Roles   []Role
	Outputs []Output
	// Displacements are the last parameters, and Offsets those that the Displaced accesses get.
	Displacements []Displacement
	Offsets       []uint32

	Exit Exit
	// Wrapped says that exits branch to a block around the code.
	Wrapped bool
	// ExitAt is the offset of the first exit, which lies within ExitDepth constructs
	// of the repeat and carries ExitArity values.
	ExitAt, ExitDepth, ExitArity int32
	// Dead says that the code never runs off its end.
	Dead bool
}

// A Role is the helper's local that an access or an operand becomes, or one of those below.
type Role int8

// The roles that are not locals.
const (
	Copied    Role = -1 - iota
	Leaves         // a branch to the exit
	Displaced      // an access that gets another offset
)

// A Site is a place where a helper will be called.
type Site struct {
	Start unit.Stretch
	Place int32
	Live  Slots // the outputs that it needs
}

// An Output is a local that sites may have to write back.
type Output struct {
	Slot    Slots
	Offset  int32 // of the last write to it
	Local   uint32
	Type    ir.ValType
	Spilled bool
}

// Design lays out the helper for the plan that p made last, of the same sites. Those that do not gain
// by it take no part, so the helper needs no parameter for their sake.
func (p *Planner) Design(plan *Plan, sites []int32) *Design {
	d := p.design(plan, sites)
	if len(d.Sites) == len(sites) {
		return d
	}
	taken := make([]int32, len(d.Sites))
	for i, s := range d.Sites {
		taken[i] = s.Place
	}
	if again, pays := p.Plan(taken, d.Length); pays && again.layout.sites == len(taken) {
		return p.design(&again, taken)
	}
	return d
}

func (p *Planner) design(plan *Plan, sites []int32) *Design {
	w, l := &plan.window, &plan.layout
	d := &Design{
		Sites: make([]Site, 0, l.sites), Length: w.length, Saving: l.bytes, SiteCost: l.siteCost, StackIn: w.stackIn(),
		Exit: l.exit, Wrapped: l.wrapped(), Dead: w.dead,
		ExitAt: w.exit, ExitDepth: w.exitDepth, ExitArity: w.exitArity,
	}
	for i, s := range sites {
		if _, score := p.site(l, w, s, p.live[i]); score > 0 {
			d.Sites = append(d.Sites, Site{Start: p.code.Locate(s), Place: s, Live: p.live[i]})
		}
	}
	first := d.Sites[0].Place
	d.Params, d.Results = p.code.stackTypes(w, l.exit, first)
	locals := p.trace.declare(d, w, l.params)

	d.Roles = make([]Role, w.length)
	for at, step := range p.trace.steps[:w.length] {
		switch {
		case step.slot >= 0:
			d.Roles[at] = locals[step.slot]
		case canExit(step.op) && p.code.target(first+int32(at)) < first:
			d.Roles[at] = Leaves
		default:
			d.Roles[at] = Copied
		}
	}
	p.displace(d, w, &locals, len(d.Params))
	p.trace.listOutputs(d, w, l)
	return d
}

// declare gives each slot a local. Sorting by type lets more helpers share a
// signature, and declarations be short.
func (t *tracer) declare(d *Design, w *window, params Slots) (locals [maxSlots]Role) {
	order := make([]int, w.numSlots)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(params>>b&1, params>>a&1), cmp.Compare(t.slot[b].typ, t.slot[a].typ))
	})
	for i, slot := range order {
		locals[slot] = Role(w.stackIn() + i)
		if v := t.slot[slot]; params.has(slot) {
			d.Params = append(d.Params, v.typ)
			d.Arguments = append(d.Arguments, v.first)
		} else {
			locals[slot] += Role(w.displaced.count())
			d.Own = ir.AppendLocal(d.Own, v.typ)
		}
	}
	return locals
}

// listOutputs puts the output that is written last first, where tidying can often
// leave it on the stack.
func (t *tracer) listOutputs(d *Design, w *window, l *layout) {
	left := l.outputs
	for _, at := range slices.Backward(t.writes[:w.numWrites]) {
		slot := int(t.steps[at].slot)
		if !left.has(slot) {
			continue
		}
		o := Output{
			Slot: 1 << slot, Offset: at, Local: uint32(d.Roles[at]),
			Type: t.slot[slot].typ, Spilled: l.spilled.has(slot),
		}
		left &^= o.Slot
		d.Outputs = append(d.Outputs, o)
		if !o.Spilled {
			d.Results = append(d.Results, o.Type)
		}
	}
}

// stackTypes returns what a helper takes from the stack, and its results before the outputs.
func (x *Index) stackTypes(w *window, exit Exit, site int32) (in, out []ir.ValType) {
	for place := site; place < site+w.length; place++ {
		k := x.kindAt(place)
		missing := max(len(k.In)-len(out), 0)
		in = slices.Insert(in, 0, k.In[:missing]...)
		out = append(out[:len(out)+missing-len(k.In)], k.Out...)
		if k.Op.Opens() {
			place += int32(x.reach[place]) - 1
		}
	}
	switch {
	case exit == FlagExit:
		return in, []ir.ValType{ir.I32}
	case exit == JoinExit:
		return in, slices.Clone(x.kindAt(site + w.exit).In[:w.exitArity])
	case w.dead:
		return in, nil
	}
	return in, out
}

// Spills counts, by type, the outputs that pass through globals. It is nil if none do.
func (d *Design) Spills() (counts map[ir.ValType]int) {
	for _, o := range d.Outputs {
		if o.Spilled {
			if counts == nil {
				counts = map[ir.ValType]int{}
			}
			counts[o.Type]++
		}
	}
	return counts
}
