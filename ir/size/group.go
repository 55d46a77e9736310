package size

// Groups of functions, worked out from what a saved report holds, so that it can
// be grouped in any way.

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"wasm-outline/internal/ordered"
	"wasm-outline/internal/symbol"
	"wasm-outline/ir/size/internal/schema"
)

// A Grouping is a way to gather functions.
type Grouping uint8

// The groupings. The first three go by a function's name. The others divide it
// among the places where its code was written.
const (
	// ByUnit is the crate, the outermost namespace, the package or the Swift module.
	ByUnit Grouping = iota
	// ByScope is the innermost module, namespace or type.
	ByScope
	// ByGeneric is the name without type arguments or parameters.
	ByGeneric
	// ByFile is the source file.
	ByFile
	// ByFolder is the folder that the source file is in.
	ByFolder
)

// A Group is the code that shares a crate, a scope, a generic name or a file.
type Group struct {
	Name      string `json:"name"`
	Bytes     int    `json:"bytes"`
	Gzip      int    `json:"gzip,omitempty"`
	Functions int    `json:"functions"` // that have code in it
	Saving    int    `json:"saving,omitempty"`
}

// groupSums adds up groups by name.
type groupSums struct{ ordered.Map[string, Group] }

func (s *groupSums) add(g Group) {
	sum := s.At(g.Name)
	*sum = Group{g.Name, sum.Bytes + g.Bytes, sum.Gzip + g.Gzip, sum.Functions + g.Functions, sum.Saving + g.Saving}
}

// Groups gathers the functions, largest group first.
func (r *Report) Groups(by Grouping) []Group {
	var all groupSums
	for i := range r.Functions {
		if f := &r.Functions[i]; !f.Imported() {
			for _, share := range f.shares(by, r.Files) {
				all.add(share)
			}
		}
	}
	slices.SortFunc(all.Values, func(a, b Group) int { return cmp.Or(b.Bytes-a.Bytes, cmp.Compare(a.Name, b.Name)) })
	return all.Values
}

// Shares divides f among its groups, and begins with the one that defines it.
// Only files and folders give more than one.
func (r *Report) Shares(f *Function, by Grouping) []Group { return f.shares(by, r.Files) }

func (f *Function) shares(by Grouping, files []string) []Group {
	whole := Group{Name: schema.NoFileGroup, Bytes: f.Bytes, Gzip: f.Gzip, Functions: 1, Saving: f.Saving}
	if by < ByFile || f.Source == fromOutlining {
		whole.Name = f.Groups()[min(by, ByGeneric)]
	}
	if by < ByFile || len(f.Files) == 0 {
		return []Group{whole}
	}
	var list groupSums
	saving := f.Saving
	for _, share := range f.Files {
		g := Group{Name: files[share.File], Bytes: share.Bytes, Gzip: share.Gzip}
		g.Saving = prorate(f.Saving, share.Bytes, f.Bytes)
		if by == ByFolder {
			g.Name = folderOf(g.Name)
		}
		list.add(g)
		saving -= g.Saving
	}
	for i := range list.Values {
		list.Values[i].Functions = 1
	}
	list.Values[0].Saving += saving
	return list.Values
}

// prorate returns the part of n that part is of whole, rounded towards zero.
func prorate(n, part, whole int) int { return int(int64(n) * int64(part) / int64(max(1, whole))) }

// folderOf is path.Dir for URLs too.
func folderOf(file string) string {
	folder, _ := path.Split(file)
	return cmp.Or(strings.TrimRight(folder, "/"), folder, ".")
}

// Groups returns f's group under [ByUnit], [ByScope] and [ByGeneric].
func (f *Function) Groups() [3]string {
	switch f.Source {
	case unnamed:
		unit := cmp.Or(f.Package, schema.UnnamedGroup)
		return [3]string{unit, unit, schema.UnnamedGroup}
	case fromOutlining:
		return [3]string{schema.HelperGroup, schema.HelperGroup, schema.HelperGroup}
	}
	p := symbol.Split(f.Name, f.dialect)
	unit, scope := cmp.Or(f.Package, p.Unit, schema.GlobalGroup), cmp.Or(p.Scope, f.Package, schema.GlobalGroup)
	return [3]string{unit, scope, p.Generic}
}

// setDialects tells each function the language of the names around it.
func setDialects(funcs []Function) {
	dialect := symbol.DialectOf(func(yield func(string) bool) {
		for i := range funcs {
			if funcs[i].Source == fromSymbol && !yield(funcs[i].Name) {
				return
			}
		}
	})
	for i := range funcs {
		funcs[i].dialect = dialect
	}
}

// byModule yields the functions of each module.
func (r *Report) byModule(yield func([]Function) bool) {
	for rest := r.Functions; len(rest) > 0; {
		n := slices.IndexFunc(rest, func(f Function) bool { return f.Module != rest[0].Module })
		if n < 0 {
			n = len(rest)
		}
		if !yield(rest[:n]) {
			return
		}
		rest = rest[n:]
	}
}
