package size

// The function that each addition is there for.

import (
	"cmp"
	"slices"
	"strings"

	"wasm-outline/internal/ordered"
	"wasm-outline/internal/slice"
	"wasm-outline/ir/size/internal/schema"

	"github.com/hashicorp/go-set/v3"
)

// A blamer finds, in one build, the functions that need what only it has.
type blamer struct {
	*Report
	partners []ID
	changed  *set.Set[*Function]
	tops     []ID // by function: 1 + the result of top, once it is known
}

// top climbs the path that keeps a function alive, and returns the first function
// that both builds have. If there is none, it is the last that is a known cause.
func (b *blamer) top(id ID) ID {
	var path []ID
	for b.tops[id] == 0 && b.partners[id] == None && b.Functions[id].hasCause() {
		path = append(path, id)
		id = b.Functions[id].From
	}
	top := cmp.Or(b.tops[id], id+1)
	for _, on := range path {
		b.tops[on] = top
	}
	return top - 1
}

// hasCause reports whether From is why f is there, and not just some function
// that calls through a table.
func (f *Function) hasCause() bool {
	return f.From != None && (f.Inferred || !strings.HasPrefix(f.Via, "table "))
}

// neederOf returns the function that a change is charged to, or nil.
func (b *blamer) neederOf(c Change) *Function {
	if c.Piece == nil {
		f := c.Function()
		if top := b.top(f.ID); top != f.ID {
			return &b.Functions[top]
		}
		return nil
	}
	user := c.Piece.From
	hasChanged := func(id ID) bool { return b.changed.Contains(&b.Functions[id]) }
	if i := slices.IndexFunc(c.Piece.Users, hasChanged); i >= 0 {
		user = c.Piece.Users[i]
	}
	if user == None {
		return nil
	}
	return &b.Functions[b.top(user)]
}

// findNeeders fills in each function's NeededBy, and returns how to find that of a piece.
func (d *Diff) findNeeders(ofOld, ofNew []ID) (neederOf func(Change) *Function) {
	changed := d.changedFunctions()
	old := blamer{d.Old, ofOld, changed, make([]ID, len(ofOld))}
	new := blamer{d.New, ofNew, changed, make([]ID, len(ofNew))}
	neederOf = func(c Change) *Function {
		switch c.Status {
		case Added:
			return new.neederOf(c)
		case Removed:
			f := old.neederOf(c)
			if f != nil && ofOld[f.ID] != None {
				return &d.New.Functions[ofOld[f.ID]]
			}
			return f
		}
		return nil
	}
	for i, c := range d.Functions {
		d.Functions[i].NeededBy = neederOf(c)
	}
	return neederOf
}

// changedFunctions returns those of either build that have a row.
func (d *Diff) changedFunctions() *set.Set[*Function] {
	changed := set.New[*Function](2 * len(d.Functions))
	for _, c := range d.Functions {
		changed.InsertSlice([]*Function{c.Before, c.After})
	}
	changed.Remove(nil)
	return changed
}

// A Charge is what one function's change brought with it, or took away.
type Charge struct {
	// Cause is the function's own row. If it kept its size, its Status is Unchanged.
	Cause Change
	// Functions and Pieces are the changes that it is the NeededBy of, the largest first.
	Functions, Pieces []Change
	needed            int // the sum of those
}

// Delta returns the bytes that the function and all that it needs added.
func (c Charge) Delta() int { return c.Cause.Delta() + c.needed }

// Charges gathers the changes by their NeededBy, the largest sum first.
func (d *Diff) Charges() []Charge {
	rows := map[*Function]Change{}
	for _, c := range d.Functions {
		rows[c.Function()] = c
	}
	var charges ordered.Map[*Function, Charge]
	for _, c := range slices.Concat(d.Functions, d.Pieces) {
		f := c.NeededBy
		if f == nil {
			continue
		}
		charge := charges.At(f)
		unchanged := Change{Kind: schema.FunctionRow, Name: f.Name, After: f}.between(f.weight(), f.weight())
		charge.Cause = cmp.Or(rows[f], unchanged)
		charge.needed += c.Delta()
		if c.Piece == nil {
			charge.Functions = append(charge.Functions, c)
		} else {
			charge.Pieces = append(charge.Pieces, c)
		}
	}
	return slice.SortBy(charges.Values, func(c Charge) int { return -abs(c.Delta()) })
}
