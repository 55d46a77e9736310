package size

// Why a function is in the module: a path to it from the outside.

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Values of Via. The others are "start", "ref.func", "export NAME", and a table,
// global or segment, as in "table 0" and "exported table 0".
const (
	viaCall   = "call"
	viaExport = "export" // under the function's own name
)

// findPaths fills in Via and From, breadth first. It follows a table only when
// direct references have run out, because a chain of calls says more than "some
// indirect call could get here".
func (g *graph) findPaths() {
	type step struct {
		via  string
		from ID
	}
	steps := make([]step, len(g.edges))
	var funcs, others []int32
	reach := func(node int32, s step) {
		if steps[node] = s; int(node) < len(g.funcs) {
			g.funcs[node].Via, g.funcs[node].From = s.via, s.from
			funcs = append(funcs, node)
		} else {
			others = append(others, node)
		}
	}
	for i, e := range g.edges[g.root()] {
		if int(e.to) < len(g.funcs) {
			reach(e.to, step{g.rootVia[i], None})
		} else if len(g.edges[e.to]) > 0 {
			reach(e.to, step{g.rootVia[i] + " " + g.describe(e.to), None})
		}
	}
	for len(funcs)+len(others) > 0 {
		var node int32
		if len(funcs) > 0 {
			node, funcs = funcs[0], funcs[1:]
		} else {
			node, others = others[0], others[1:]
		}
		for _, e := range g.edges[node] {
			switch {
			case steps[e.to].via != "":
			case int(node) >= len(g.funcs):
				reach(e.to, steps[node])
			case e.call:
				reach(e.to, step{viaCall, g.funcs[node].ID})
			case int(e.to) < len(g.funcs):
				reach(e.to, step{"ref.func", g.funcs[node].ID})
			case len(g.edges[e.to]) > 0:
				reach(e.to, step{g.describe(e.to), g.funcs[node].ID})
			}
		}
	}
}

// Why returns a path that keeps f alive, from an export, the start function or
// a table down to f. It is empty if nothing reaches f.
func (r *Report) Why(f *Function) []*Function {
	var path []*Function
	for id := f.ID; id != None && f.Reachable(); id = r.Functions[id].From {
		path = append(path, &r.Functions[id])
	}
	slices.Reverse(path)
	return path
}

// Find returns the functions that a user means by name, largest first: an index,
// a name as the report or the symbol table has it, an export or import, a name
// without its arguments, or failing those the end of one name's path.
func (r *Report) Find(name string) ([]*Function, error) {
	plain := Readable(name)
	index, err := strconv.ParseUint(strings.TrimSuffix(strings.TrimPrefix(name, "func["), "]"), 10, 32)
	isIndex := err == nil
	for _, means := range []func(*Function) bool{
		func(f *Function) bool { return f.Name == name || f.Name == plain },
		func(f *Function) bool { return isIndex && uint64(f.Index) == index },
		func(f *Function) bool { return f.Via == viaExport+" "+name },
		func(f *Function) bool { return f.Source != Unnamed && f.Groups()[ByGeneric] == plain },
		func(f *Function) bool {
			before, ok := strings.CutSuffix(f.Groups()[ByGeneric], plain)
			return ok && strings.TrimRight(before, ":./#") != before
		},
	} {
		if found := r.filter(means); len(found) > 0 {
			return found, nil
		}
	}
	lower := strings.ToLower(name)
	var near []string
	for _, f := range r.filter(func(f *Function) bool { return strings.Contains(strings.ToLower(f.Name), lower) }) {
		if near = append(near, fmt.Sprintf("%.80q", f.Name)); len(near) == 3 {
			break
		}
	}
	if near != nil {
		return nil, fmt.Errorf("no function is named %q; the name is part of %s", name, strings.Join(near, ", "))
	}
	return nil, fmt.Errorf("no function is named %q", name)
}

func (r *Report) filter(keep func(*Function) bool) (found []*Function) {
	for i := range r.Functions {
		if keep(&r.Functions[i]) {
			found = append(found, &r.Functions[i])
		}
	}
	slices.SortStableFunc(found, func(a, b *Function) int { return b.Bytes - a.Bytes })
	return found
}

// Hint says something of a function that has no name: which import it calls,
// or which named function leads to it. It is empty if there is nothing to say.
func (r *Report) Hint(f *Function) string {
	if f.Source != Unnamed {
		return ""
	}
	for _, id := range f.Calls {
		if callee := &r.Functions[id]; callee.Source == FromImport && !callee.minified() {
			return "calls " + callee.Name
		}
	}
	const farthest = 8 // beyond this many calls, a name says little
	for range farthest {
		if f.Via != viaCall || f.From == None {
			break
		}
		if f = &r.Functions[f.From]; (f.Source == FromSymbol || f.Source == FromExport) && !f.minified() {
			return "under " + f.Groups()[ByGeneric]
		}
	}
	return ""
}

// minified reports whether f's name may be one of the letters that Emscripten
// deals out to imports and exports afresh in each build.
func (f *Function) minified() bool {
	return f.Source == FromExport && len(f.Name) <= 2 || f.Source == FromImport && len(f.Name) <= len("a.aa")
}
