package size

// The strings and other data that came and went.

import (
	"slices"
	"strings"

	"wasm-outline/ir/size/internal/schema"
	"wasm-outline/ir/size/internal/static"

	"github.com/hashicorp/go-set/v3"
)

// comparePieces lists the pieces that only one build has. It reports whether the data may differ.
func (d *Diff) comparePieces(neederOf func(Change) *Function) (differs bool) {
	if !d.Old.HasPieces || !d.New.HasPieces {
		return true
	}
	list := func(r *Report) (runs []pieceRun) {
		for _, pieces := range [][]Piece{r.Pieces, r.ImportedStrings} {
			for i := range pieces {
				runs = append(runs, pieceRun{place: len(runs), pieces: pieces[i : i+1]})
			}
		}
		return runs
	}
	old, new := cancel(list(d.Old), list(d.New), func(r pieceRun) pieceKey { return r.pieces[0].contents() })
	// Data may be cut in other places, or hold addresses that were not seen to be.
	old, new = cancel(old, new, pieceRun.outline)
	if d.Outlined() {
		// The outliner joins segments across some zeros, and across more where it saved more.
		isZeros := func(r pieceRun) bool { return r.pieces[0].Kind == static.Zeros }
		old, new = cancel(slices.DeleteFunc(old, isZeros), slices.DeleteFunc(new, isZeros), pieceRun.withoutZeros)
	}
	old, new = cancel(joinRuns(old), joinRuns(new), pieceRun.outline)

	// Data that is not text is listed only with a reason to believe in it: a changed
	// function needs it, or it took the place of one piece that the same function had.
	removed, added := changesOf(old, Removed, neederOf), changesOf(new, Added, neederOf)
	believed := d.changedFunctions()
	replaced := loneNeeders(removed).Intersect(loneNeeders(added))
	for _, run := range slices.Concat(added, removed) {
		for _, c := range run {
			if c.Piece.Kind == static.String || believed.Contains(c.NeededBy) || replaced.Contains(c.NeededBy) {
				d.Pieces = append(d.Pieces, c)
			}
		}
	}
	d.Pieces = joinReplaced(d.Pieces)
	sortChanges(d.Pieces)
	return len(old)+len(new) > 0
}

// joinReplaced makes one change of an edited table, which would be one piece removed and another
// added. They have the same kind and the same needer. The added pieces come first in changes.
func joinReplaced(changes []Change) []Change {
	type role struct {
		kind   static.Kind
		needer *Function
	}
	added := map[role][]int{}
	for i, c := range changes {
		switch key := (role{c.Piece.Kind, c.NeededBy}); {
		case key.kind == static.String:
		case c.Status == Added:
			added[key] = append(added[key], i)
		case len(added[key]) > 0:
			now := &changes[added[key][0]]
			*now = now.between(weight{c.Old, c.OldGzip}, weight{now.New, now.NewGzip})
			added[key], changes[i].Status = added[key][1:], Unchanged
		}
	}
	return slices.DeleteFunc(changes, func(c Change) bool { return c.Status == Unchanged })
}

func changesOf(runs []pieceRun, status Status, neederOf func(Change) *Function) [][]Change {
	changes := make([][]Change, len(runs))
	for i, run := range runs {
		for j := range run.pieces {
			p := &run.pieces[j]
			c := Change{Kind: schema.PieceRow, Name: p.Label(), Piece: p}
			if status == Added {
				c = c.between(weight{}, weight{p.Bytes, p.Gzip})
			} else {
				c = c.between(weight{p.Bytes, p.Gzip}, weight{})
			}
			c.NeededBy = neederOf(c)
			changes[i] = append(changes[i], c)
		}
	}
	return changes
}

// loneNeeders returns the functions that need just one piece that is no string,
// where they use it directly and the pieces around it are unchanged.
func loneNeeders(runs [][]Change) *set.Set[*Function] {
	seen, lone := set.New[*Function](0), set.New[*Function](0)
	for _, run := range runs {
		for _, c := range run {
			switch {
			case c.NeededBy == nil || c.Piece.Kind == static.String:
			case seen.Insert(c.NeededBy) && len(run) == 1 && len(c.Piece.Users) > 0:
				lone.Insert(c.NeededBy)
			default:
				lone.Remove(c.NeededBy)
			}
		}
	}
	return lone
}

// A pieceRun is pieces in a row, all of them strings or none.
type pieceRun struct {
	place  int // of the first, among its report's
	pieces []Piece
}

func (r pieceRun) isText() bool { return r.pieces[0].Kind == static.String }

type pieceKey struct {
	text  string
	value uint32
}

func (p *Piece) contents() pieceKey {
	if p.Kind == static.Zeros {
		return pieceKey{value: uint32(p.Bytes)}
	}
	return pieceKey{p.Text, p.Hash}
}

// withoutZeros is outline for one piece, whose zeros do not count.
func (r pieceRun) withoutZeros() pieceKey {
	if r.isText() {
		return r.outline()
	}
	return pieceKey{value: uint32(r.pieces[0].Nonzero)}
}

// outline is the text of strings, and the size of other data.
func (r pieceRun) outline() pieceKey {
	var text strings.Builder
	bytes := 0
	for i := range r.pieces {
		text.WriteString(r.pieces[i].Text)
		bytes += r.pieces[i].Bytes
	}
	switch {
	case !r.isText():
		return pieceKey{value: uint32(bytes)}
	case len(r.pieces) == 1 && len(r.pieces[0].Text) > maxText:
		return pieceKey{text.String(), r.pieces[0].Hash} // the text may have been cut
	}
	return pieceKey{text: text.String()}
}

// cancel drops from both lists, one for one, the runs that have the same key.
func cancel(old, new []pieceRun, key func(pieceRun) pieceKey) (onlyOld, onlyNew []pieceRun) {
	without := func(runs, others []pieceRun) (rest []pieceRun) {
		counts := make(map[pieceKey]int, len(others))
		for _, run := range others {
			counts[key(run)]++
		}
		for _, run := range runs {
			k := key(run)
			counts[k]--
			if counts[k] < 0 {
				rest = append(rest, run)
			}
		}
		return rest
	}
	return without(old, new), without(new, old)
}

// joinRuns joins the runs of one piece that follow each other in the data.
func joinRuns(runs []pieceRun) (joined []pieceRun) {
	for _, run := range runs {
		if n := len(joined) - 1; n >= 0 && !run.pieces[0].Imported() {
			if last := &joined[n]; last.place+len(last.pieces) == run.place && last.isText() == run.isText() {
				last.pieces = last.pieces[:len(last.pieces)+1]
				continue
			}
		}
		joined = append(joined, run)
	}
	return joined
}
