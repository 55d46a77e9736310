package flow_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/gen"
	"wasm-outline/ir"
	"wasm-outline/ir/flow"
	"wasm-outline/ir/text"
)

// A naive analysis follows each write forwards, one instruction at a time. It shares
// nothing with the package but its idea of a path.
type naive struct {
	code  *ir.Code
	steps [][]step // by instruction
}

type step struct {
	to      int
	loopEnd int // on a back edge
	thrown  bool
}

func newNaive(code *ir.Code) *naive {
	n := &naive{code: code, steps: make([][]step, len(code.Instrs)+1)}
	links := code.Links(nil)
	end := func(i int) int { return int(ir.End(links, int32(i))) }
	type construct struct{ first, arm int }
	var open []construct
	label := func(open []construct, depth uint32) step {
		if int(depth) == len(open) {
			return step{to: len(code.Instrs)}
		}
		first := open[len(open)-1-int(depth)].first
		if code.Instrs[first].Op == ir.OpLoop {
			return step{to: first + 1, loopEnd: end(first)}
		}
		return step{to: end(first) + 1}
	}
	handlers := func() (steps []step) {
		for depth := len(open) - 1; depth >= 0; depth-- {
			first := open[depth].first
			switch in := code.Instrs[first]; {
			case in.Op == ir.OpTryTable:
				for catch := range code.Catches(in) {
					steps = append(steps, label(open[:depth], catch.Label))
				}
			case in.Op == ir.OpTry && open[depth].arm == first:
				for arm := int(links[first]); arm != end(first); arm = int(links[arm]) {
					steps = append(steps, step{to: arm + 1})
					if code.Instrs[arm].Op == ir.OpCatchAll {
						return steps
					}
				}
				if last := code.Instrs[end(first)]; last.Op == ir.OpDelegate {
					depth -= int(last.Index())
				}
			}
		}
		return steps
	}
	for i, in := range code.Instrs {
		add := func(s step) { n.steps[i] = append(n.steps[i], s) }
		if !in.Op.Has(ir.EffectEnds | ir.EffectDivides) {
			add(step{to: i + 1})
		}
		if in.Op.MayThrow() {
			for _, s := range handlers() {
				s.thrown = true
				add(s)
			}
		}
		switch {
		case in.Op.Has(ir.EffectOpens):
			open = append(open, construct{i, i})
			if in.Op == ir.OpIf {
				add(step{to: int(links[i]) + 1})
			}
		case in.Op.Has(ir.EffectDivides):
			open[len(open)-1].arm = i
			add(step{to: end(i) + 1})
		case in.Op.Has(ir.EffectCloses):
			open = open[:max(len(open)-1, 0)]
		case in.Op.Has(ir.EffectBranch):
			for depth := range code.Labels(in) {
				add(label(open, depth))
			}
		}
	}
	return n
}

// A path has come to an instruction, and may have passed a back edge or a throw.
type path step

// follow returns the paths from an instruction on to the reads of a local's value.
func (n *naive) follow(from int, local uint32) (reads []path) {
	seen := map[path]bool{}
	for work := []path{{to: from}}; len(work) > 0; {
		p := work[len(work)-1]
		work = work[:len(work)-1]
		if seen[p] || p.to == len(n.code.Instrs) {
			continue
		}
		seen[p] = true
		if in := n.code.Instrs[p.to]; in.Op.IsLocal() && in.Index() == local {
			if in.Op != ir.OpLocalGet {
				continue
			}
			reads = append(reads, p)
		}
		for _, s := range n.steps[p.to] {
			work = append(work, path{to: s.to, loopEnd: max(p.loopEnd, s.loopEnd), thrown: p.thrown || s.thrown})
		}
	}
	return reads
}

// liveAt returns the webs that may be read from an instruction on, before they are written.
func (n *naive) liveAt(from, locals int, webAt map[int]int32) (live []int32) {
	for local := range uint32(locals) {
		for _, read := range n.follow(from, local) {
			live = append(live, webAt[read.to])
		}
	}
	return live
}

func isWrite(in ir.Instr) bool { return in.Op.IsLocal() && in.Op != ir.OpLocalGet }

// eachGenerated visits the small functions of some generated programs.
func eachGenerated(t *testing.T, programs uint64,
	visit func(name string, code *ir.Code, types []ir.ValType, params int)) {
	const longest = 400
	seen := map[ir.Opcode]bool{}
	for seed := range programs {
		m := gen.Module(seed, gen.All)
		for index := range m.Funcs {
			if f := &m.Funcs[index]; !f.Imported() && len(f.Instrs) <= longest {
				visit(fmt.Sprintf("seed %d, function %d", seed, index), &f.Code, m.LocalTypes(f, nil),
					len(m.Types[f.Type].Params))
				for _, in := range f.Instrs {
					seen[in.Op] = true
				}
			}
		}
	}
	require.Subset(t, slices.Collect(maps.Keys(seen)), []ir.Opcode{ir.OpTry, ir.OpTryTable, ir.OpLoop, ir.OpBrTable})
}

func TestReachAgreesWithANaiveAnalysis(t *testing.T) {
	var liveness flow.Liveness
	eachGenerated(t, 30, func(name string, code *ir.Code, types []ir.ValType, _ int) {
		n, back, reach := newNaive(code), make([]uint32, len(code.Instrs)), make([]flow.Reach, len(code.Instrs))
		require.True(t, liveness.Analyze(code, len(types), back, reach))
		previous := map[uint32]int{}
		for _, at := range flow.Accesses(code.Instrs, nil) {
			i, in := int(at), code.Instrs[at]
			before, found := previous[in.Index()]
			if !found {
				before = i
			}
			require.EqualValues(t, i-before, back[i], name)
			previous[in.Index()] = i
			if !isWrite(in) {
				continue
			}
			last, caught := i, false
			for _, read := range n.follow(i+1, in.Index()) {
				last, caught = max(last, read.to, read.loopEnd), caught || read.thrown
			}
			require.Equal(t, []any{last - i, caught}, []any{reach[i].Distance(), reach[i].Caught()},
				"%s, instruction %d", name, i)
		}
	})
}

func TestWebsAgreeWithANaiveAnalysis(t *testing.T) {
	var finder flow.WebFinder
	split, zeroed, whole := 0, 0, 0
	eachGenerated(t, 20, func(name string, code *ir.Code, types []ir.ValType, params int) {
		webs, graph, ok := finder.Find(code, types, params)
		require.True(t, ok)
		n, webAt := newNaive(code), map[int]int32{}
		for access, at := range flow.Accesses(code.Instrs, nil) {
			webAt[int(at)] = webs.Of[access]
			require.Equal(t, code.Instrs[at].Index(), webs.Local[webs.Of[access]], name)
		}
		interferes := func(w int32, live []int32) {
			for _, other := range live {
				if other != w && types[webs.Local[other]] == types[webs.Local[w]] {
					require.True(t, slices.Contains(graph.Of(w), other) && slices.Contains(graph.Of(other), w),
						"%s, webs %d and %d", name, w, other)
				}
			}
		}
		for i, in := range code.Instrs {
			if !isWrite(in) {
				continue
			}
			for _, read := range n.follow(i+1, in.Index()) {
				require.Equal(t, webAt[i], webAt[read.to], "%s, instruction %d", name, i)
			}
			interferes(webAt[i], n.liveAt(i+1, len(types), webAt))
		}

		atEntry, wantZeroed := n.liveAt(0, len(types), webAt), []int32(nil)
		for local := range uint32(len(types)) {
			for _, read := range n.follow(0, local) {
				if int(local) < params {
					require.EqualValues(t, local, webAt[read.to], name)
				} else if !slices.Contains(wantZeroed, webAt[read.to]) {
					wantZeroed = append(wantZeroed, webAt[read.to])
				}
			}
			own := len(slices.DeleteFunc(slices.Clone(webs.Local), func(l uint32) bool { return l != local }))
			if !types[local].Defaultable() {
				require.LessOrEqual(t, own, 1, name)
				whole += own
			} else if own > 1 {
				split++
			}
		}
		require.ElementsMatch(t, wantZeroed, webs.Zeroed, name)
		zeroed += len(wantZeroed)
		for param := range int32(params) {
			wantZeroed = append(wantZeroed, param)
		}
		for _, w := range wantZeroed {
			interferes(w, atEntry)
		}
	})
	assert.NotContains(t, []int{split, zeroed, whole}, 0)
}

// The analysis above shows that nothing is missing. This shows that nothing is too much.
// In the code, Wn and Rn write and read local n, of which 0 is a parameter. The result has the
// web of each access, and then the pairs that interfere.
func TestWebs(t *testing.T) {
	macros := []string{"C", "i32.const 0"}
	for local := range 3 {
		macros = append(macros, fmt.Sprint("W", local), fmt.Sprint("i32.const 0 local.set ", local),
			fmt.Sprint("R", local), fmt.Sprint("local.get ", local, " drop"))
	}
	for code, want := range map[string]string{
		"R0 W0 R0 W1 R1 W1 R1":                    "[0 1 1 2 2 3 3] []",
		"W1 R0 R1":                                "[1 0 1] [0-1]",
		"W1 W2 R1":                                "[1 2 1] [1-2]",
		"R1 W2 R2":                                "[1 2 2] [0-1]",
		"C if W1 else W1 end R1 W1":               "[1 1 1 2] []",
		"W1 C if W2 R2 return end R1":             "[1 2 2 1] []",
		"W1 block C br_if 0 W2 R2 W1 end R1":      "[1 2 2 1 1] []",
		"W1 loop R1 W2 R2 C br_if 0 end":          "[1 1 2 2] [1-2]",
		"W1 loop R1 W2 R2 W1 C br_if 0 end":       "[1 1 2 2 1] []",
		"W1 try W2 R2 call 1 catch_all R1 end":    "[1 2 2 1] [1-2]",
		"W1 try call 1 W2 R2 catch_all R1 end":    "[1 2 2 1] []",
		"W1 try call 1 W1 catch_all R1 W1 end R1": "[1 2 1 2 2] []",
	} {
		m, err := text.Parse([]byte("(func (param i32) (local i32 i32) " +
			strings.NewReplacer(macros...).Replace(code) + ") (func)"))
		require.NoError(t, err)
		webs, graph, ok := new(flow.WebFinder).Find(&m.Funcs[0].Code, []ir.ValType{ir.I32, ir.I32, ir.I32}, 1)
		require.True(t, ok)
		var pairs []string
		for w := range int32(len(webs.Local)) {
			for _, other := range graph.Of(w) {
				if w < other {
					pairs = append(pairs, fmt.Sprint(w, "-", other))
				}
			}
		}
		assert.Equal(t, want, fmt.Sprint(webs.Of, pairs), code)
	}
}

func TestSplitForeseesThatFindGivesUp(t *testing.T) {
	for n, want := range map[int]bool{100: true, 3000: false} {
		var writes, reads strings.Builder
		for i := range n {
			fmt.Fprintf(&writes, "i32.const 0 local.set %d ", i)
			fmt.Fprintf(&reads, "local.get %d drop ", i)
		}
		m, err := text.Parse([]byte("(func (local" + strings.Repeat(" i32", n) + ") " + writes.String() +
			reads.String() + ")"))
		require.NoError(t, err)
		f := &m.Funcs[0]
		var finder flow.WebFinder
		webs, findable := finder.Split(&f.Code, m.LocalTypes(f, nil), 0)
		assert.Len(t, webs.Local, n)
		assert.Equal(t, want, findable)
		_, _, ok := finder.Find(&f.Code, m.LocalTypes(f, nil), 0)
		assert.Equal(t, want, ok)
	}
}
