// Package pass holds the passes, and the order in which they run. Each pass is one
// file, with a function that changes a unit and adds to its witness.
package pass

// What each technique is worth, in points of mean saving on ten of the benchmarks' main modules.
// Each figure was found by switching the technique off in the code, so they overlap. Of the raw size at -Oz:
//
//	5.4  rounds after the first
//	1.9  further results through globals
//	1.8  repeats that branch out or return
//	1.8  memory offsets that differ
//	1.5  constants as parameters
//	1.1  blocks rewritten as if
//	0.7  splitting locals into live ranges
//	0.7  long constants as globals
//	0.6  keeping values on the stack
//	0.5  deferring marginal repeats
//
// After gzip and brotli, ordering functions by likeness is worth 3 and 1.3 points, and ordering operands
// 0.3 and 0.4. Joining data segments is worth 0.35 after gzip, and up to 6 on Go programs.
//
// These ideas gained, or were estimated to gain, under half a point, and are left out:
//
//   - several exits from a helper, or callees or WasmGC fields that differ between sites;
//   - merging equal tails, inlining helpers that no longer pay, or choosing sites again by shortest path;
//   - for a compressor: reordering statements, swapping the arms of if, or pricing sites by an LZ77 parse.

import (
	"context"
	"fmt"
	"slices"

	"wasm-outline/outline/internal/unit"
)

// A Pass is one step of the pipeline.
type Pass struct {
	Name string
	// Serves names another pass, if this one saves nothing but through that.
	Serves  string
	percent int // of the time, roughly
	run     func(context.Context, *unit.Unit) error
}

// OutlineEnd names the pass after which the code is as the last round left it.
const OutlineEnd = "join tees"

func pipeline(data *Data) []Pass {
	return []Pass{
		{"pin calls", "", 0, PinCalls},
		{"plan data", "", 1, data.plan},
		{"split locals", "name locals", 5, SplitLocals},
		{"fold constants", "", 1, FoldConstants},
		{"order operands", "", 1, OrderOperands},
		{"simplify branches", "", 1, SimplifyBranches},
		{"join accesses", "", 0, JoinAccesses},
		{"drop zero writes", "", 0, DropZeroWrites},
		{"foresee constants", "share constants", 2, ForeseeConstants},
		{"split tees", "outline", 1, SplitTees},
		{"match previous", "outline", 0, MatchPrevious},
		{"outline", "", 46, Outline}, // [ stringify -> suffix tree -> filters -> choose -> rewrite ] x rounds
		{OutlineEnd, "outline", 1, JoinAccesses},
		{"forward spills", "", 0, ForwardSpills},
		{"keep on stack", "", 1, KeepOnStack},
		{"tidy", "", 6, Tidy},
		{"align previous", "", 0, AlignPrevious},
		{"share constants", "", 2, ShareConstants},
		{"add unpacker", "", 0, data.addUnpacker},
		{"order", "", 2, Order},
		{"join segments", "", 0, data.joinSegments},
		{"name locals", "", 30, NameLocals},
	}
}

// A rule says that one pass must come before another.
type rule struct{ before, after string }

// rules has each constraint on the order, with its reason. A test shows that every order
// which keeps them gives an output that passes the equivalence check.
func rules() []rule {
	return []rule{
		// These two read the input's code, so they come before the first passes that change it.
		{"pin calls", "split locals"},
		{"pin calls", "fold constants"},
		{"plan data", "split locals"},
		{"plan data", "fold constants"},
		// The order of operands goes by their webs, which are the same in each copy of some code.
		{"split locals", "order operands"},
		// A fold or a swap is claimed of instructions that are neighbours in the input, as they are there.
		// Simplifying a branch may negate or drop the very comparison that such a claim names.
		{"fold constants", "simplify branches"},
		{"order operands", "simplify branches"},
		// The end of a block that goes may have parted two accesses, or two writes of a local.
		{"simplify branches", "join accesses"},
		{"simplify branches", "drop zero writes"},
		// Both of these join a write and a read into a local.tee, and so would undo the split.
		{"join accesses", "split tees"},
		{"drop zero writes", "split tees"},
		// The rounds price each constant at its final size.
		{"fold constants", "foresee constants"},
		{"foresee constants", "outline"},
		// While the rounds run, a local.tee is a write and a read. Claims to the check also rest on
		// this: they name offsets in the input, which a helper's code does not have.
		{"split tees", "outline"},
		{"outline", OutlineEnd},
		// The advice goes by instruction, and only the rounds keep it in step.
		{"split tees", "match previous"},
		{"match previous", "outline"},
		{"tidy", "align previous"},
		{"align previous", "share constants"},
		// Only the rounds make spills.
		{OutlineEnd, "forward spills"},
		// A value that waits on the stack ties code to what surrounds it, so that copies would differ.
		{OutlineEnd, "keep on stack"},
		// Both leave writes that nothing reads, or accesses that can be joined.
		{"forward spills", "tidy"},
		{"keep on stack", "tidy"},
		// A constant is counted once it is known how often it stays.
		{"tidy", "share constants"},
		// The rounds number new types and functions by themselves, and know nothing of the unpacker's.
		{"outline", "add unpacker"},
		// Every function needs an index, and like functions are known by their final code.
		{"add unpacker", "order"},
		{"share constants", "order"},
		// Zeros may take a share of all that was saved, shorter indices included.
		{"order", "join segments"},
		// Naming goes by the final bytes, and packs the webs that the passes above rely on.
		{"order", "name locals"},
	}
}

func checkOrder(passes []Pass) error {
	position := func(name string) int { return slices.IndexFunc(passes, func(p Pass) bool { return p.Name == name }) }
	for _, r := range rules() {
		if before := position(r.before); before < 0 || before >= position(r.after) {
			return fmt.Errorf("the pass %q must come before %q", r.before, r.after)
		}
	}
	return nil
}

// Hooks let the caller follow the pipeline. Either may be nil.
type Hooks struct {
	// Progress takes the current pass, and the share of the whole pipeline that is done.
	Progress func(pass string, done float64)
	// After is called at the end of each pass.
	After func(Pass) error
}

// Run takes a unit through the pipeline, and returns what became of its data.
func Run(ctx context.Context, u *unit.Unit, hooks Hooks) (*Data, error) {
	data := new(Data)
	return data, run(ctx, u, pipeline(data), hooks)
}

func run(ctx context.Context, u *unit.Unit, passes []Pass, hooks Hooks) error {
	if err := checkOrder(passes); err != nil {
		return err
	}
	done := 0
	for _, p := range passes {
		if hooks.Progress != nil {
			u.Progress = func(part float64) { hooks.Progress(p.Name, (float64(done)+part*float64(p.percent))/100) }
		}
		u.Progress(0)
		err := p.run(ctx, u)
		if err == nil && hooks.After != nil {
			err = hooks.After(p)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", p.Name, err)
		}
		done += p.percent
	}
	return nil
}
