package binary

// The import section, in both directions, with the compact encodings.
// https://github.com/WebAssembly/compact-import-section

import (
	"bytes"
	"slices"

	"wasm-outline/ir"
)

// These stand for the kind of an import without a name, and begin a group.
const (
	codeImportsOfOneType = 0x7e
	codeImports          = 0x7f
)

func (d *decoder) imports() {
	for n := d.Count("imports", ir.MaxImports); n > 0 && d.err == nil; n-- {
		module, name := d.Name(), d.Name()
		if code := d.peek(); name == "" && (code == codeImports || code == codeImportsOfOneType) {
			d.pos++
			d.importGroup(module, code == codeImportsOfOneType)
		} else {
			d.addImport(module, name, d.externType())
		}
	}
}

func (d *decoder) importGroup(module string, sharesType bool) {
	var t externType
	if sharesType {
		t = d.externType()
	}
	first := len(d.m.Imports)
	count := d.Count("imports", ir.MaxImports)
	for i := 0; i < count && d.err == nil; i++ {
		name := d.Name()
		if !sharesType {
			t = d.externType()
		}
		d.addImport(module, name, t)
	}
	if count > 0 {
		group := ir.ImportGroup{First: uint32(first), Count: uint32(count), SharesType: sharesType}
		d.m.ImportGroups = append(d.m.ImportGroups, group)
	}
}

// An externType is the type of an import, before that has its entry in an index space.
type externType struct {
	kind ir.ExternKind
	add  func() // appends an entry of that type
}

func appender[T any](space *[]T, entry T) func() { return func() { *space = append(*space, entry) } }

func (d *decoder) externType() externType {
	t := externType{kind: d.externKind()}
	switch m := d.m; t.kind {
	case ir.ExternFunc:
		t.add = appender(&m.Funcs, ir.Func{Type: d.U32()})
	case ir.ExternTable:
		t.add = appender(&m.Tables, d.tableType())
	case ir.ExternMemory:
		t.add = appender(&m.Memories, d.memoryType())
	case ir.ExternGlobal:
		t.add = appender(&m.Globals, d.globalType())
	case ir.ExternTag:
		t.add = appender(&m.Tags, d.tagType())
	}
	return t
}

func (d *decoder) addImport(module, name string, t externType) {
	m := d.m
	if len(m.Imports) == ir.MaxImports {
		d.Fail(d.pos, "more than the limit of %d imports", ir.MaxImports)
	}
	d.moduleNames += int64(len(module))
	if d.moduleNames > ir.MaxTextGrowth*int64(len(d.data)) {
		d.Fail(d.pos, "written out, the imports would pass the limit of %d times their size", ir.MaxTextGrowth)
	}
	m.Imports = append(m.Imports, ir.Import{Module: module, Name: name, Kind: t.kind, Index: uint32(m.Count(t.kind))})
	t.add()
}

// ImportEntries calls visit for each entry of m's import section in turn: one
// import with a nil group, or a group with all of its imports. A group that no
// longer describes its imports is left out.
func ImportEntries(m *ir.Module, visit func(imports []ir.Import, group *ir.ImportGroup)) {
	groups := m.ImportGroups
	for i := 0; i < len(m.Imports); {
		for len(groups) > 0 && int(groups[0].First) < i {
			groups = groups[1:]
		}
		if len(groups) > 0 && int(groups[0].First) == i && groupHolds(m, groups[0]) {
			visit(m.Imports[i:][:groups[0].Count], &groups[0])
			i += int(groups[0].Count)
		} else {
			visit(m.Imports[i:][:1], nil)
			i++
		}
	}
}

func groupHolds(m *ir.Module, g ir.ImportGroup) bool {
	if g.Count == 0 || uint64(g.First)+uint64(g.Count) > uint64(len(m.Imports)) {
		return false
	}
	first := m.Imports[g.First]
	firstType := appendExternType(nil, m, first)
	var otherType []byte
	return !slices.ContainsFunc(m.Imports[g.First:][:g.Count], func(other ir.Import) bool {
		otherType = appendExternType(otherType[:0], m, other)
		return other.Module != first.Module || g.SharesType && !bytes.Equal(otherType, firstType)
	})
}

func encodeImports(m *ir.Module) []byte {
	var b []byte
	entries := 0
	appendName := func(b []byte, imp ir.Import) []byte { return AppendBytes(b, imp.Name) }
	appendItem := func(b []byte, imp ir.Import) []byte { return appendExternType(appendName(b, imp), m, imp) }
	ImportEntries(m, func(imports []ir.Import, group *ir.ImportGroup) {
		entries++
		b = AppendBytes(b, imports[0].Module)
		switch {
		case group == nil:
			b = appendItem(b, imports[0])
		case group.SharesType:
			b = append(AppendBytes(b, ""), codeImportsOfOneType)
			b = appendExternType(b, m, imports[0])
			b = appendVector(b, imports, appendName)
		default:
			b = append(AppendBytes(b, ""), codeImports)
			b = appendVector(b, imports, appendItem)
		}
	})
	return append(AppendUint(nil, entries), b...)
}

func appendExternType(b []byte, m *ir.Module, imp ir.Import) []byte {
	b = append(b, byte(imp.Kind))
	switch imp.Kind {
	case ir.ExternTable:
		return appendTableType(b, m.Tables[imp.Index])
	case ir.ExternMemory:
		return appendMemoryType(b, m.Memories[imp.Index])
	case ir.ExternGlobal:
		return appendGlobalType(b, m.Globals[imp.Index])
	case ir.ExternTag:
		return appendTagType(b, m.Tags[imp.Index])
	}
	return AppendUint(b, m.Funcs[imp.Index].Type)
}
