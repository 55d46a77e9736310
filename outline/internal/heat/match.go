package heat

// Applying a file of block counts to a module, which may be a later build.

import (
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/go-set/v3"

	"wasm-outline/internal/fingerprint"
	"wasm-outline/internal/parallel"
	"wasm-outline/internal/recording"
	"wasm-outline/ir"
	"wasm-outline/outline/profile"
)

// workOf estimates how many instructions r's function ran.
func workOf(r *recording.Record) uint64 {
	return scale(sum(r.Counts), uint64(r.Instrs), uint64(max(1, len(r.Counts))))
}

// A pairing gives each defined function of a module its record, or nil.
type pairing struct {
	same   []*recording.Record // of a function with the same shape
	edited []*recording.Record // of one that it resembles, where there is no same
}

func pairUp(records []recording.Record, prints []fingerprint.Profile) pairing {
	p := pairing{make([]*recording.Record, len(prints)), make([]*recording.Record, len(prints))}
	unchanged := func(r recording.Record, p fingerprint.Profile) bool { return r.Profile == p }
	if slices.EqualFunc(records, prints, unchanged) {
		for i := range records {
			p.same[i] = &records[i]
		}
		return p
	}

	// match gives each function that has no record yet the one that shares its key, if their
	// lengths are within a factor of two. Where several do, the busiest stands for all:
	// to take hot code for cold costs far more than the reverse.
	match := func(into, offered []*recording.Record, key func(fingerprint.Profile) uint64) {
		busiest, most := map[uint64]*recording.Record{}, map[uint64]uint64{}
		for _, r := range offered {
			if k, work := key(r.Profile), workOf(r); busiest[k] == nil || work > most[k] {
				busiest[k], most[k] = r, work
			}
		}
		for f, print := range prints {
			r := busiest[key(print)]
			isFree := p.same[f] == nil && p.edited[f] == nil
			if isFree && r != nil && r.Instrs/2 <= print.Instrs && print.Instrs/2 <= r.Instrs {
				into[f] = r
			}
		}
	}
	var all, gone []*recording.Record // gone are those whose shape no function has now
	alive := shapes(prints)
	for i := range records {
		all = append(all, &records[i])
		if !alive.Contains(records[i].Shape) {
			gone = append(gone, &records[i])
		}
	}
	match(p.same, all, func(p fingerprint.Profile) uint64 { return fingerprint.Mix(p.Shape, uint64(p.Flavour)) })
	match(p.same, all, func(p fingerprint.Profile) uint64 { return p.Shape })
	// Any two of the four min-hashes make a resemblance.
	for a := range len(fingerprint.Profile{}.Sketch) {
		for b := range a {
			band := func(p fingerprint.Profile) uint64 { return fingerprint.Band(p.Sketch[a], p.Sketch[b]) }
			match(p.edited, gone, band)
		}
	}
	return p
}

func shapes(prints []fingerprint.Profile) *set.Set[uint64] {
	return set.FromFunc(prints, func(p fingerprint.Profile) uint64 { return p.Shape })
}

// nearlyNoneOneIn is the part of the code, and of the functions, that counts as next to nothing.
const nearlyNoneOneIn = 100

// related reports whether the records are of another build of the same program.
// Two programs can share most of their code, a C library or a runtime, so the
// work that was counted must be accounted for too, unless next to nothing differs.
// Two tiny programs that are mostly the same library code can still pass for each other.
func (p pairing) related(records []recording.Record, prints []fingerprint.Profile) bool {
	var newCode, oldCode, sharedCode, work, foundWork uint64
	strangers := 0
	for f, print := range prints {
		newCode += uint64(print.Instrs)
		if p.same[f] != nil || p.edited[f] != nil {
			sharedCode += uint64(print.Instrs)
		} else {
			strangers++
		}
	}
	alive, resembled := shapes(prints), set.From(p.edited)
	for i := range records {
		r := &records[i]
		oldCode += uint64(r.Instrs)
		work = addCapped(work, workOf(r))
		if alive.Contains(r.Shape) || resembled.Contains(r) {
			foundWork = addCapped(foundWork, workOf(r))
		}
	}
	code := max(newCode, oldCode)
	nearlyAll := sharedCode >= code-code/nearlyNoneOneIn && strangers <= len(prints)/nearlyNoneOneIn
	return nearlyAll || sharedCode >= code/2 && foundWork >= work/2
}

// applyCounts turns records into evidence about m.
func applyCounts(
	ctx context.Context, records []recording.Record, m *ir.Module, prints []fingerprint.Profile,
) (*evidence, error) {
	p := pairUp(records, prints)
	e, first := newEvidence(m), m.NumImported(ir.ExternFunc)
	err := parallel.For(ctx, len(prints), func() func(int) error {
		var g cfg
		return func(i int) error {
			f := &e.funcs[first+i]
			if r := p.edited[i]; r != nil {
				f.work = workOf(r)
			} else if r := p.same[i]; r != nil {
				g.build(&m.Funcs[first+i])
				if counts, ok := r.Blocks(&g.Graph); ok {
					f.blocks, f.matched = counts, true
				}
			}
			return nil
		}
	})
	if err == nil && !p.related(records, prints) {
		return nil, fmt.Errorf("%w: only %d of the module's %d functions match the profile's %d; "+
			"profile this build again", profile.ErrUnrelated, matched(e), len(prints), len(records))
	}
	return e, err
}
