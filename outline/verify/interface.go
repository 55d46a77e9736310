package verify

// Comparing what the two modules declare to the host.

import (
	"fmt"
	"slices"

	"github.com/hashicorp/go-set/v3"

	"wasm-outline/internal/slice"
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
		noun := "import " + at.Name
		if at.Exported {
			noun = fmt.Sprintf("export %q", at.Name)
			shared.Insert(at.Name)
		}
		if a, b := p.a.typeText(ids[0], at.Kind, at.Index[0]), p.b.typeText(ids[1], at.Kind, at.Index[1]); a != b {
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
	canonical := func(types []ir.ValType) []ir.ValType { return slice.Map(types, ids.Canonical) }
	switch kind {
	case ir.ExternFunc:
		return fmt.Sprint(canonical(m.FuncType(index).Params), " -> ", canonical(m.FuncType(index).Results))
	case ir.ExternTag:
		return fmt.Sprint(canonical(m.TagParams(index)))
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
