package verify

// Comparing what the two modules declare to the host.

import (
	"fmt"
	"slices"

	"github.com/hashicorp/go-set/v3"

	"wasm-outline/ir"
	"wasm-outline/ir/validate"
)

// compareInterfaces requires the same exports, of the same types. Imports that
// only one module has make no difference until they are called.
func compareInterfaces(p *modulePair) *Difference {
	var registry validate.Registry
	modules := [2]*module{p.a, p.b}
	var ids [2]validate.TypeIDs
	for i, m := range modules {
		ids[i], _ = registry.Register(m.Module, nil) // both are valid
	}
	shared := set.New[string](len(p.places))
	for _, at := range p.places {
		noun := "import " + at.name
		if at.exported {
			noun = fmt.Sprintf("export %q", at.name)
			shared.Insert(at.name)
		}
		if a, b := p.a.typeText(ids[0], at.kind, at.index[0]), p.b.typeText(ids[1], at.kind, at.index[1]); a != b {
			return differ(a, b, "the type of %s", noun)
		}
	}
	for _, m := range modules {
		for _, e := range m.Exports {
			if !shared.Contains(e.Name) {
				return differ(p.a.exportKind(e.Name), p.b.exportKind(e.Name), "export %q", e.Name)
			}
		}
	}
	return nil
}

func (m *module) exportKind(name string) string {
	if i := slices.IndexFunc(m.Exports, func(e ir.Export) bool { return e.Name == name }); i >= 0 {
		return "a " + m.Exports[i].Kind.String()
	}
	return "missing"
}

func (m *module) typeText(ids validate.TypeIDs, kind ir.ExternKind, index uint32) string {
	canonical := func(types ...ir.ValType) (out []ir.ValType) {
		for _, t := range types {
			out = append(out, ids.Canonical(t))
		}
		return out
	}
	switch kind {
	case ir.ExternFunc:
		return fmt.Sprint(canonical(m.FuncType(index).Params...), " -> ", canonical(m.FuncType(index).Results...))
	case ir.ExternTag:
		return fmt.Sprint(canonical(m.Types[m.Tags[index].Type].Params...))
	case ir.ExternTable:
		return limitsText(m.Tables[index].Limits) + " " + ids.Canonical(m.Tables[index].Elem).String()
	case ir.ExternMemory:
		mem := &m.Memories[index]
		text := fmt.Sprintf("%s pages of %d bytes", limitsText(mem.Limits), mem.PageSize())
		if mem.Shared {
			text += ", shared"
		}
		return text
	}
	g := &m.Globals[index]
	if g.Mutable {
		return "mut " + ids.Canonical(g.Type).String()
	}
	return ids.Canonical(g.Type).String()
}

func limitsText(l ir.Limits) string {
	if l.HasMax {
		return fmt.Sprintf("%s %d to %d", l.AddrType(), l.Min, l.Max)
	}
	return fmt.Sprintf("%s %d or more", l.AddrType(), l.Min)
}

// A place is something that both modules import, or both export, under one name.
type place struct {
	kind     ir.ExternKind
	index    [2]uint32
	name     string
	exported bool
}

func importName(imp ir.Import) string { return fmt.Sprintf("%q %q", imp.Module, imp.Name) }

func sharedPlaces(a, b *module) (places []place) {
	// One name may be imported several times, with several types.
	imports := map[string][]ir.Import{}
	for _, imp := range b.Imports {
		imports[importName(imp)] = append(imports[importName(imp)], imp)
	}
	for _, imp := range a.Imports {
		name := importName(imp)
		if others := imports[name]; len(others) > 0 && others[0].Kind == imp.Kind {
			places = append(places, place{kind: imp.Kind, index: [2]uint32{imp.Index, others[0].Index}, name: name})
			imports[name] = others[1:]
		}
	}
	exports := map[string]ir.Export{}
	for _, e := range b.Exports {
		exports[e.Name] = e
	}
	for _, e := range a.Exports {
		if other, ok := exports[e.Name]; ok && other.Kind == e.Kind {
			index := [2]uint32{e.Index, other.Index}
			places = append(places, place{kind: e.Kind, index: index, name: e.Name, exported: true})
		}
	}
	return places
}
