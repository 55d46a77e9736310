package verify

// Comparing the outcomes of a call on the two sides, and the objects that they lead to.

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"wasm-outline/ir"
	"wasm-outline/ir/interp"
)

// A comparer compares values and state across the two stores.
type comparer struct {
	sides [2]*side
	a, b  *side // the same
	pairs *modulePair

	state    []place // all that is compared
	memories []place
	globals  map[*interp.Global][]place // of either side
	tables   map[*interp.Table][]place
	changed  []place // scratch

	// The objects in settled were alike at the checkpoint, and those in seen have been paired since.
	settled, seen partners
	queue         [][2]interp.Value // of objects whose fields have yet to be compared
	work          int64
}

// partners gives each object of each side its counterpart, one to one.
type partners [2]map[uint64]interp.Value

func newComparer(p *modulePair, sides [2]*side) *comparer {
	return &comparer{
		sides: sides, a: sides[0], b: sides[1], pairs: p, state: comparedState(p),
		settled: partners{{}, {}}, seen: partners{{}, {}},
	}
}

// checkpoint makes the state that was just compared the one that trials start from.
func (c *comparer) checkpoint() {
	for i, s := range c.sides {
		s.store.Checkpoint()
		maps.Copy(c.settled[i], c.seen[i])
	}
}

// forgetObjects forgets which objects have been found to correspond since the checkpoint.
func (c *comparer) forgetObjects() {
	clear(c.seen[0])
	clear(c.seen[1])
}

// call compares two outcomes and, if both calls finished, the state after them.
func (c *comparer) call(a, b *outcome) *Difference {
	c.forgetObjects()
	if !a.finished() || !b.finished() {
		return c.importCalls(a, b, false)
	}
	return cmp.Or(
		c.importCalls(a, b, true),
		c.ending(a, b),
		c.values(a.args, b.args, "the object in argument"),
		c.changedState(),
		c.changedObjects(),
	)
}

// changedObjects compares the objects from before the checkpoint that either side has written.
func (c *comparer) changedObjects() *Difference {
	for i, s := range c.sides {
		for v := range s.store.ChangedObjects() {
			if partner, ok := c.settled[i][v.Bits]; ok {
				var both [2]interp.Value
				both[i], both[1-i] = v, partner
				c.queue = append(c.queue, both)
			}
		}
	}
	return c.objects("an object from start-up")
}

// importCalls compares as many as both sides made. Objects may have changed
// since, so their contents count only where both sides finished.
func (c *comparer) importCalls(a, b *outcome, finished bool) *Difference {
	text := func(o *outcome, i int) string {
		if i >= len(o.imports) {
			return "none"
		}
		return fmt.Sprint(o.imports[i].name, " with ", o.imports[i].args)
	}
	for i := range max(len(a.imports), len(b.imports)) {
		if i == len(a.imports) && !a.finished() || i == len(b.imports) && !b.finished() {
			break
		}
		if i == len(a.imports) || i == len(b.imports) || a.imports[i].name != b.imports[i].name ||
			!slices.EqualFunc(a.imports[i].args, b.imports[i].args, c.alike) {
			return differ(text(a, i), text(b, i), "import call %d", i)
		}
		if x, y := a.imports[i].state, b.imports[i].state; x != y {
			return differ(fmt.Sprintf("digest %#x", x), fmt.Sprintf("digest %#x", y),
				"what import call %d, of %s, finds in memory and globals", i, a.imports[i].name)
		}
	}
	if !finished {
		c.queue = c.queue[:0]
	}
	return c.objects("an object passed to an import")
}

func (c *comparer) ending(a, b *outcome) *Difference {
	x, threwA := errors.AsType[*interp.Exception](a.err)
	y, threwB := errors.AsType[*interp.Exception](b.err)
	switch {
	case a.err == nil && b.err == nil:
		return c.values(a.results, b.results, "result")
	case threwA && threwB:
		if !c.sameTag(x.Tag, y.Tag) {
			return differ(c.a.tagText(x.Tag), c.b.tagText(y.Tag), "the exception")
		}
		return c.values(x.Values, y.Values, "the exception's value")
	case a.err != nil && errors.Is(b.err, a.err):
		return nil
	}
	return differ(a.text(), b.text(), "the outcome")
}

func (o *outcome) text() string {
	if o.ending == trapped {
		return fmt.Sprintf("the trap %q", o.err)
	}
	if o.err != nil {
		return o.err.Error()
	}
	return fmt.Sprint("results ", o.results)
}

func (s *side) tagText(t *interp.Tag) string {
	if i := slices.Index(s.inst.Tags, t); i >= 0 {
		return fmt.Sprint("tag ", i)
	}
	return "the host's"
}

func (c *comparer) sameTag(a, b *interp.Tag) bool {
	i, j := slices.Index(c.a.inst.Tags, a), slices.Index(c.b.inst.Tags, b)
	c.work += int64(i + j + 2)
	if c.pairs.outlined || i < 0 || j < 0 {
		return i == j
	}
	for _, at := range c.pairs.places {
		if at.Kind == ir.ExternTag && (int(at.Index[0]) == i || int(at.Index[1]) == j) {
			return int(at.Index[0]) == i && int(at.Index[1]) == j
		}
	}
	return true // the host cannot tell them apart
}

func (c *comparer) values(a, b []interp.Value, noun string) *Difference {
	if len(a) != len(b) {
		return differ(a, b, "the number of values")
	}
	for i := range a {
		if d := c.value(a[i], b[i], func() string { return fmt.Sprint(noun, " ", i) }); d != nil {
			return d
		}
	}
	return nil
}

func (c *comparer) value(a, b interp.Value, what func() string) *Difference {
	if !c.alike(a, b) {
		c.queue = c.queue[:0]
		return differ(c.a.valueText(a), c.b.valueText(b), "%s", what())
	}
	if len(c.queue) == 0 {
		return nil
	}
	return c.objects("an object reached from " + what())
}

func (s *side) valueText(v interp.Value) string {
	if v.Type.IsRef() && v.Kind() == interp.RefFunc && s.funcIndex(v) != unpaired {
		return fmt.Sprintf("(ref.func %d)", s.funcIndex(v))
	}
	return v.String()
}

// funcIndex returns unpaired for a function of the host that is no import.
func (s *side) funcIndex(ref interp.Value) uint32 {
	f := s.store.Func(ref)
	if int(f.Index()) < len(s.inst.Funcs) && s.inst.Funcs[f.Index()] == f {
		return f.Index()
	}
	return uint32(slices.Index(s.inst.Funcs[:s.imported], f))
}

// alike compares two values, but queues the contents of objects that it has not met.
func (c *comparer) alike(a, b interp.Value) bool {
	c.work++
	if !a.Type.IsRef() || !b.Type.IsRef() {
		return a == b
	}
	switch {
	case a.Kind() != b.Kind():
		return false
	case a.Kind() == interp.RefFunc:
		return c.sameFunc(c.a.funcIndex(a), c.b.funcIndex(b))
	case a.Kind() < interp.RefFunc:
		return a.Bits == b.Bits
	}
	for _, known := range [...]partners{c.settled, c.seen} {
		partner, met := known[0][a.Bits]
		if _, taken := known[1][b.Bits]; met || taken {
			return partner.Bits == b.Bits
		}
	}
	c.seen[0][a.Bits], c.seen[1][b.Bits] = b, a
	c.queue = append(c.queue, [2]interp.Value{a, b})
	return true
}

func (c *comparer) sameFunc(f, g uint32) bool {
	p := c.pairs
	if f == unpaired || g == unpaired {
		return f == g
	}
	neitherIsPaired := p.Forth[f] == unpaired && p.Back[g] == unpaired
	return p.Forth[f] == g || neitherIsPaired || !p.outlined && p.visibleSet.Contains(funcPair{f, g})
}

// objects compares the queued objects, and all that they lead to.
func (c *comparer) objects(what string) *Difference {
	defer func() { c.queue = c.queue[:0] }()
	for i := 0; i < len(c.queue); i++ {
		a, b, sa, sb := c.queue[i][0], c.queue[i][1], c.a.store, c.b.store
		if x, y := sa.TypeOf(a), sb.TypeOf(b); c.pairs.outlined && x != y {
			return differ(x, y, "the type of %s", what)
		}
		if x, y := sa.TagOf(a), sb.TagOf(b); x != nil && !c.sameTag(x, y) {
			return differ(c.a.tagText(x), c.b.tagText(y), "%s", what)
		}
		n := sa.NumFields(a)
		if n != sb.NumFields(b) {
			return differ(n, sb.NumFields(b), "the length of %s", what)
		}
		for field := range n {
			if x, y := sa.Field(a, field), sb.Field(b, field); !c.alike(x, y) {
				return differ(c.a.valueText(x), c.b.valueText(y), "field %d of %s", field, what)
			}
		}
		c.work += valueWork*int64(n) + objectWork
	}
	return nil
}
