package outline

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"wasm-outline/ir"
	"wasm-outline/ir/parallel"
	"wasm-outline/stringify"
	"wasm-outline/suffixtree"
)

// A round outlines once. Its helpers take part in the next.
type round struct {
	*program
	number      int
	stage       stage
	layer       int
	helperBytes int // of a helper's name

	code    *view
	indices *indexModel

	surveying bool // the round only finds out why repeats are refused

	helpers []*helper
	sites   []chosenSite
	// scratch has the globals for spilled outputs. Each round has its own, since a
	// later helper may come to stand between an earlier one's write and its read.
	scratch map[ir.ValType][]uint32
}

func (p *program) newRound(number int) *round {
	r := &round{
		program: p, number: number + 1, stage: p.stages[min(number, len(p.stages)-1)], layer: number + 1, helperBytes: p.nameBytes(),
		indices: p.newIndexModel(), scratch: map[ir.ValType][]uint32{},
	}
	if p.maxDepth > 0 {
		r.layer = min(r.layer, p.maxDepth)
	}
	return r
}

func (r *round) run(ctx context.Context) error {
	t0 := now()
	seeds, err := r.index(ctx)
	if err != nil {
		return err
	}
	t1 := now()
	repeats, err := r.find(ctx, seeds)
	if err != nil {
		return err
	}
	t2 := now()
	if err := r.choose(ctx, repeats); err != nil {
		return err
	}
	t3 := now()
	err = r.rewrite(ctx)
	logf("round n=%d repeats=%d helpers=%d sites=%d predicted=%d index %v find %v choose %v rewrite %v", len(r.code.Symbols), len(repeats), len(r.helpers), len(r.sites), r.predicted, t1.Sub(t0), t2.Sub(t1), t3.Sub(t2), now().Sub(t3))
	return err
}

// index stringifies the code, and builds its suffix tree beside its liveness.
func (r *round) index(ctx context.Context) ([]seed, error) {
	var funcs []uint32
	for i := range r.funcs {
		if f := &r.funcs[i]; !f.kept && f.layer < r.layer {
			funcs = append(funcs, uint32(i))
		}
	}
	code, err := stringify.Hash(ctx, r.env, funcs, r.fixed)
	if err != nil {
		return nil, err
	}
	var g errgroup.Group
	g.Go(func() (err error) {
		r.code, err = newView(ctx, r.program, code)
		return err
	})
	text, places := code.Text()
	tree := suffixtree.New(text)
	if err := g.Wait(); err != nil {
		return nil, err
	}
	if err := r.prune(ctx, tree, places, text); err != nil {
		return nil, err
	}
	return r.seeds(tree, places), nil
}

// prune crosses out the places at which no site can begin. It works in the order
// of the text, which is that of memory, and overwrites scratch.
func (r *round) prune(ctx context.Context, tree *suffixtree.Tree, places []int32, scratch []uint32) error {
	suffixes, lcp, longest := tree.Suffixes(), tree.LCP(), scratch // the longest repeat at each position
	const chunk = 1 << 16
	inChunks := func(work func(from, to int)) error {
		return parallel.For(ctx, (len(places)+chunk-1)/chunk, func() func(int) error {
			return func(i int) error {
				work(i*chunk, min(i*chunk+chunk, len(places)))
				return nil
			}
		})
	}
	err := inChunks(func(from, to int) {
		for i := from; i < to; i++ {
			longest[suffixes[i]] = uint32(max(lcp[i], lcp[min(i+1, len(lcp)-1)]))
		}
	})
	if err != nil {
		return err
	}
	takeAll := r.exhaustive || r.surveying
	err = inChunks(func(from, to int) {
		function := 0
		for i := from; i < to; i++ {
			place, n := places[i], int(longest[i])
			if place < 0 {
				continue
			}
			if starts := r.code.Starts; place < starts[function] || place >= starts[function+1] {
				function = r.code.Find(place)
			}
			// A function is kept here if its liveness could not be worked out.
			if longest[i] = 0; !r.funcs[r.code.Funcs[function]].kept && (takeAll || n > 0 && r.mayPay(place, places[i+n-1])) {
				longest[i] = 1
			}
		}
	})
	for i, keep := range longest {
		if keep == 0 {
			places[i] = -1
		}
	}
	return err
}

// seeds turns the suffix array into places, and cuts it at the tree's top nodes.
func (r *round) seeds(tree *suffixtree.Tree, places []int32) (seeds []seed) {
	suffixes, lcp := tree.Suffixes(), tree.LCP()
	n := 0
	var first [2]int // where the current ranges begin that share one symbol, and two
	cut := func(shared int32) {
		if shared < 2 {
			if n-first[1] >= r.minSites() {
				seeds = append(seeds, seed{sites: suffixes[first[1]:n]})
			}
			first[1] = n
		}
		if shared < 1 {
			if sites := suffixes[first[0]:n]; len(sites) >= r.minSites() && r.mayPayAlone(sites[0]) {
				seeds = append(seeds, seed{sites: slices.Clone(sites), single: true})
			}
			first[0] = n
		}
	}
	for i, suffix := range suffixes {
		cut(lcp[i])
		if place := places[suffix]; place >= 0 {
			suffixes[n] = place
			n++
		}
	}
	cut(0)
	return seeds
}

// mayPay reports whether a site could pay that begins at one place and goes no
// further than the symbol at another, where the suffix tree says that it is alone.
func (r *round) mayPay(first, last int32) bool {
	v := r.code
	if v.kindAt(last).Op.Has(ir.EffectOpens) {
		last += int32(v.reach[last])
	}
	if v.kindAt(first).Op == ir.OpLocalGet && !v.isConstant(first) {
		// Unless the local comes again, the repeat that starts after the read does as well.
		if next := int32(v.reach[first]); next == 0 || first+next > last {
			return false
		}
	}
	// Few sites save more than this for each instruction.
	const bytes = 3
	return v.prices == nil || score(v.prices[first])*score(r.callCost) < score(bytes*(last-first+1))*oneByte
}

// mayPayAlone reports whether the symbol at a place can be longer than a call.
func (r *round) mayPayAlone(place int32) bool {
	k := r.code.kindAt(place)
	call, _ := r.indices.call(len(r.code.Symbols))
	return k.Op.Has(ir.EffectOpens) || int(k.Size)-call > r.siteCharge || r.exhaustive
}
