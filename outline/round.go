package outline

import (
	"context"

	"golang.org/x/sync/errgroup"

	"wasm-outline/ir"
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
	scratch   map[ir.ValType][]uint32
	spillRoom int // the most outputs that one helper may spill
}

func (p *program) newRound(number int) *round {
	r := &round{
		program: p, number: number + 1, stage: p.stages[min(number, len(p.stages)-1)], layer: number + 1, helperBytes: p.nameBytes(),
		indices: p.newIndexModel(), scratch: map[ir.ValType][]uint32{}, spillRoom: p.roomForSpills(),
	}
	if p.maxDepth > 0 {
		r.layer = min(r.layer, p.maxDepth)
	}
	return r
}

func (r *round) run(ctx context.Context) error {
	seeds, err := r.index(ctx)
	if err != nil {
		return err
	}
	repeats, err := r.find(ctx, seeds)
	if err != nil {
		return err
	}
	if err := r.choose(ctx, repeats); err != nil {
		return err
	}
	return r.rewrite(ctx)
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
