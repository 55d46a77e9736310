// Package repeat finds the repeats that could become helpers. It changes nothing.
//
//	stringify -> suffix tree -> branch.go, localset.go, dedupe.go, cost.go -> candidates
//
// The four filters are fused in one walk down the tree (find.go), which sums up a
// repeat one instruction at a time (window.go). Each filter has a function that
// returns its Reason for refusing.
package repeat

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"wasm-outline/internal/parallel"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/unit"
	"wasm-outline/stringify"
	"wasm-outline/suffixtree"
)

// Terms are what a helper costs in one round.
type Terms struct {
	Model   *cost.Model
	Round   cost.Round
	Indices *cost.Indices
	// NameBytes is what a helper's name takes.
	NameBytes int
	// MaxSpills is the most outputs that one helper may pass through globals.
	MaxSpills int
	// IsLast says that no round follows.
	IsLast bool
}

// NewTerms returns the terms of a round that begins now.
func NewTerms(u *unit.Unit, round cost.Round) Terms {
	const numberTypes = 4 // each has scratch globals of its own
	round.HelperCharge -= round.OldHelperBonus
	return Terms{
		Model: u.Model, Round: round, Indices: cost.NewIndices(u.Uses(), u.FirstMovable()),
		NameBytes: u.NameBytes(0), MaxSpills: min(u.Allowance.Globals/numberTypes, cost.MaxSpills),
	}
}

// A Candidate is a repeat that would pay if it had its sites to itself.
type Candidate struct {
	Sites  []int32 // places; shared with other candidates, and in no order
	Length int32
	Rank   int32 // of its score
}

// A Listener hears why repeats are refused, from several goroutines at once.
type Listener interface {
	// Begin comes first.
	Begin(code *Index)
	// Refused gets a repeat, and the most bytes that it could have saved.
	Refused(sites []int32, length int32, saving int, reason Reason)
}

// Find returns the candidates among some functions, in an order that depends only
// on the code. With a listener it returns none, and reports on every repeat instead.
// Changes, if not nil, are all that the code has had since the last search.
func Find(
	ctx context.Context, u *unit.Unit, funcs []uint32, changes *Changes, terms Terms, listener Listener,
) (*Index, []Candidate, error) {
	code, err := hash(ctx, u, funcs, changes)
	if err != nil {
		return nil, nil, err
	}
	var index *Index
	var analysis errgroup.Group
	analysis.Go(func() (err error) {
		index, err = newIndex(ctx, u, code, changes, terms.Indices.CallSizes)
		return err
	})
	tree := suffixtree.New(code.Text)
	tree.Root() // links the nodes, while the analysis runs
	if err := analysis.Wait(); err != nil {
		return nil, nil, err
	}

	// Where one site is enough, the lengths of the repeats bound nothing.
	sowing := seeder{code: index, terms: &terms, takeAll: terms.Model.MinSites == 1 || listener != nil}
	seeds, err := sowing.seeds(ctx, tree)
	if err != nil {
		return nil, nil, err
	}
	if listener != nil {
		listener.Begin(index)
	}
	found := make([][]Candidate, len(seeds))
	err = parallel.For(ctx, len(seeds), func() func(int) error {
		f := &finder{code: index, planner: NewPlanner(index, &terms), listener: listener, takesAll: sowing.takeAll}
		return func(i int) error {
			found[i] = slices.Clone(f.search(seeds[i]))
			return nil
		}
	})
	return index, slices.Concat(found...), err
}

// Symbols says which of a unit's instructions may move, and which count as the same.
func Symbols(u *unit.Unit) stringify.Options {
	// The adder is one more frame and one more call, and an interpreter may mind alignments.
	displaces := u.Model.MaxDepth == 0 && !u.Model.Goal.Target.Interpreter()
	return stringify.Options{Pinned: u.Pinned, AnyOffsets: displaces, AnyWrites: true}
}

func hash(ctx context.Context, u *unit.Unit, funcs []uint32, changes *Changes) (*stringify.Code, error) {
	if changes == nil {
		return Symbols(u).Hash(ctx, u.Env, funcs)
	}
	return changes.Before.Code.Rehash(ctx, funcs, changes.Edits)
}
