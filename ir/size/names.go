package size

// Each function's name, from the best source that has one: symbols, the name
// section, debug information, an export, and last its index.

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/parallel"
	"wasm-outline/internal/symbol"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// describeFunctions fills in each name and its files, and returns the data segments' names.
func (b *moduleBuilder) describeFunctions(ctx context.Context, known sideFiles) (binary.NameMap, error) {
	// Engines ignore a malformed name section, so its good part will do.
	names, _ := binary.DecodeNames(b.m)
	if o := known.outlined; o != nil && !o.fits(b.m) {
		return nil, errors.New("the function map is of another file: its functions and helpers are not this module's")
	}
	b.nameImportsAndExports()
	b.nameFromSymbols(names.Funcs)
	if s := known.symbols; s != nil {
		symbols, err := s.namesFor(b.m, known.outlined)
		if err != nil {
			return nil, err
		}
		b.nameFromSymbols(symbols)
		if s.Datas != nil && len(s.twin.Datas) == len(b.m.Datas) {
			names.Datas = s.Datas
		}
	}
	b.nameHelpers(known.outlined)

	origins, err := b.origins(ctx, known)
	switch {
	case err != nil && (b.opts.StrictDebug || ctx.Err() != nil):
		return nil, err
	case err != nil:
		b.r.Notes = append(b.r.Notes, fmt.Sprintf("Source files are left out: %v.", err))
	}
	for i, o := range origins {
		f := &b.funcs[i]
		if o.name != "" && lacksSymbol(*f) {
			f.Name, f.Source = o.name, fromDebug
		}
		b.addFiles(f, o.runs)
	}
	return names.Datas, tidyNames(ctx, b.funcs, importSymbols(b.m, names.Funcs)...)
}

// importSymbols returns what the name section calls the imported functions.
func importSymbols(m *ir.Module, names binary.NameMap) (list []string) {
	for index := range uint32(m.NumImported(ir.ExternFunc)) {
		list = append(list, names[index])
	}
	return list
}

func lacksSymbol(f Function) bool { return f.Source == unnamed || f.Source == fromExport }

func (b *moduleBuilder) nameImportsAndExports() {
	for _, imp := range b.m.Imports {
		if imp.Kind == ir.ExternFunc {
			b.funcs[imp.Index].Name, b.funcs[imp.Index].Source = imp.Module+"."+imp.Name, fromImport
		}
	}
	for _, e := range b.m.Exports {
		exists := e.Kind == ir.ExternFunc && int(e.Index) < len(b.funcs)
		if exists && b.funcs[e.Index].Source == unnamed && e.Name != "" {
			b.funcs[e.Index].Name, b.funcs[e.Index].Source = e.Name, fromExport
		}
	}
}

func (b *moduleBuilder) nameFromSymbols(names binary.NameMap) {
	for index, name := range names {
		// Binaryen names a nameless function by its index, and an empty name by its suffix.
		isStandIn := symbol.IsNumber(name) || name == "_"+strconv.Itoa(int(index))
		if int(index) >= len(b.funcs) || b.funcs[index].Imported() || isStandIn {
			continue
		}
		b.funcs[index].Name, b.funcs[index].Source = name, fromSymbol
		if debuginfo.IsHelperName(name) {
			b.funcs[index].Source = fromOutlining
		}
	}
}

func (b *moduleBuilder) nameHelpers(outlined *Outlined) {
	if outlined == nil {
		return
	}
	for n, index := range outlined.Helpers {
		if f := &b.funcs[index]; f.Source != fromOutlining {
			f.Name, f.Source = debuginfo.HelperName(n), fromOutlining
		}
	}
}

// tidyNames makes the names of one module's functions readable. others are
// more symbols that the module has.
func tidyNames(ctx context.Context, funcs []Function, others ...string) error {
	err := parallel.Each(ctx, len(funcs), func(i int) {
		switch f := &funcs[i]; f.Source {
		case unnamed:
			f.Name = indexName("func", int(f.Index))
		case fromSymbol, fromDebug, fromExport:
			f.Name = symbol.Readable(f.Name)
		}
	})
	// A number is Binaryen's if it is the function's index, and the name was taken.
	for i, base := range takenBases(funcs, others...) {
		if f := &funcs[i]; f.Name == base+"_"+strconv.Itoa(int(f.Index)) {
			f.Name = base
		}
	}
	setDialects(funcs)
	return err
}

// takenBases returns, for each function named BASE_N where another is named BASE, that base.
func takenBases(funcs []Function, others ...string) map[int]string {
	bases, taken := map[int]string{}, map[string]bool{}
	for i := range funcs {
		if base, _, ok := symbol.CutSuffix(funcs[i].Name); ok && funcs[i].Source == fromSymbol {
			bases[i], taken[base] = base, false
		}
	}
	for i := range funcs {
		if _, ok := taken[funcs[i].Name]; ok {
			taken[funcs[i].Name] = true
		}
	}
	for _, name := range others {
		taken[name] = name != ""
	}
	maps.DeleteFunc(bases, func(_ int, base string) bool { return !taken[base] })
	return bases
}

// fits reports whether the functions and the helpers are all of m's, each once.
func (o *Outlined) fits(m *ir.Module) bool {
	seen := make([]bool, len(m.Funcs))
	for _, index := range slices.Concat(o.Funcs, o.Helpers) {
		if int(index) >= len(seen) || seen[index] {
			return false
		}
		seen[index] = true
	}
	isImport := func(index uint32) bool { return m.Funcs[index].Imported() }
	return !slices.Contains(seen, false) && !slices.ContainsFunc(o.Helpers, isImport)
}

func indexName(kind string, index int) string { return fmt.Sprintf("%s[%d]", kind, index) }
