package size

// Why a function is in the module: a path to it from the outside.

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/go-set/v3"

	"wasm-outline/internal/slice"
	"wasm-outline/internal/symbol"
	"wasm-outline/ir/size/internal/static"
)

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
// without its arguments, or failing those the end of one name's path. Text in
// double quotes means the functions that use a string which holds it.
func (r *Report) Find(name string) ([]*Function, error) {
	if text, ok := strings.CutPrefix(name, `"`); ok && strings.HasSuffix(text, `"`) {
		return r.usersOf(strings.TrimSuffix(text, `"`))
	}
	plain := symbol.Readable(name)
	index, err := strconv.ParseUint(strings.TrimSuffix(strings.TrimPrefix(name, "func["), "]"), 10, 32)
	isIndex := err == nil
	base, number, suffixed := symbol.CutSuffix(name)
	for _, means := range []func(*Function) bool{
		func(f *Function) bool { return f.Name == name || f.Name == plain },
		func(f *Function) bool { return isIndex && uint64(f.Index) == index },
		func(f *Function) bool { return f.Via == viaExport+" "+name },
		func(f *Function) bool { return suffixed && f.Name == base && strconv.Itoa(int(f.Index)) == number },
		func(f *Function) bool { return f.Source != unnamed && f.Groups()[ByGeneric] == plain },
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
		near = append(near, fmt.Sprintf("%.80q", f.Name))
		if len(near) == maxSuggestions {
			break
		}
	}
	if near != nil {
		return nil, fmt.Errorf("no function is named %q; the name is part of %s", name, strings.Join(near, ", "))
	}
	return nil, fmt.Errorf("no function is named %q", name)
}

const maxSuggestions = 3

// usersOf returns the functions that use a string, or else lead to it through other data.
func (r *Report) usersOf(text string) ([]*Function, error) {
	users := set.New[ID](0)
	for _, p := range slices.Concat(r.Pieces, r.ImportedStrings) {
		if p.Kind == static.String && strings.Contains(p.Text, text) {
			users.InsertSlice(p.Users)
			users.Insert(p.From)
		}
	}
	switch found := r.filter(func(f *Function) bool { return users.Contains(f.ID) }); {
	case users.Empty():
		return nil, fmt.Errorf("no string holds %q", text)
	case found == nil:
		return nil, fmt.Errorf("a string holds %q, but no function is seen to use it", text)
	default:
		return found, nil
	}
}

func (r *Report) filter(keep func(*Function) bool) (found []*Function) {
	for i := range r.Functions {
		if keep(&r.Functions[i]) {
			found = append(found, &r.Functions[i])
		}
	}
	return slice.SortBy(found, func(f *Function) int { return -f.Bytes })
}
