package text

// Imports, read and printed, in their three forms:
//
//	(import "env" "f" (func $f))
//	(import "env" (item "f" (func $f)) (item "g" (global $g i32)))
//	(import "env" (item "f") (item "g") (func))
//
// https://github.com/WebAssembly/compact-import-section

import (
	"slices"

	"wasm-outline/internal/token"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// importField reads what follows "(import". For each import it calls read, with
// the scanner at that import's type, which read must pass.
func (p *parser) importField(read func(module, name string)) (group ir.ImportGroup) {
	module := p.Name()
	if p.Tok.Kind == token.String {
		read(module, p.Name())
		return group
	}
	group.First = uint32(len(p.m.Imports))
	var untyped []string
	for p.Accept(token.Open, "item") {
		name := p.Name()
		if group.Count == 0 {
			group.SharesType = !p.More()
		}
		group.Count++
		if group.SharesType {
			untyped = append(untyped, name)
		} else {
			read(module, name)
		}
		p.Leave()
	}
	if group.Count == 0 && p.More() { // a type for no items
		open := p.Tok.Pos
		p.externKind()
		p.SkipList(open)
	}
	if group.SharesType {
		p.sharedType(func(name string) { read(module, name) }, untyped)
	}
	return group
}

// sharedType lets read pass the one type once for each name.
func (p *parser) sharedType(read func(name string), names []string) {
	start := p.Scanner
	p.externKind()
	if b := p.binder(); b.name != nil {
		p.Fail(b.pos, "identifier not allowed: the type is that of every item")
	}
	for i := 0; i < len(names) && p.Err() == nil; i++ {
		p.Scanner = start
		read(names[i])
	}
}

func (p *parser) declareImports() {
	p.importField(func(_, _ string) {
		open := p.Tok.Pos
		s := &p.spaces[p.externKind()]
		p.bind(s, p.binder())
		p.SkipList(open)
	})
}

func (p *parser) imports(pos int) {
	group := p.importField(func(module, name string) {
		kind := p.externKind()
		p.binder()
		p.addImport(pos, ir.Import{Module: module, Name: name, Kind: kind})
		p.entry(pos, kind, true)
		p.Leave()
	})
	if group.Count > 0 {
		p.m.ImportGroups = append(p.m.ImportGroups, group)
	}
}

func (p *parser) addImport(pos int, imp ir.Import) {
	if p.defined {
		p.Fail(pos, "import after a definition: imports come first")
	} else if len(p.m.Imports) == ir.MaxImports {
		p.Fail(pos, "more than the limit of %d imports", ir.MaxImports)
	}
	imp.Index = uint32(p.m.Count(imp.Kind))
	p.m.Imports = append(p.m.Imports, imp)
}

func (p *printer) imports() {
	binary.ImportEntries(p.m, func(imports []ir.Import, group *ir.ImportGroup) {
		p.line("(import ")
		p.name(imports[0].Module)
		if group == nil {
			p.str(" ")
			p.importItem(imports[0])
		} else {
			// Items that share a type can have no identifiers, and names matter more than the encoding.
			p.importGroup(imports, group.SharesType && !slices.ContainsFunc(imports, p.hasNames))
		}
		p.str(")")
	})
}

func (p *printer) hasNames(imp ir.Import) bool {
	_, named := p.ids[imp.Kind][imp.Index]
	return named || imp.Kind == ir.ExternFunc && len(p.names.Locals[imp.Index]) > 0
}

func (p *printer) importGroup(imports []ir.Import, sharesType bool) {
	p.depth++
	for _, imp := range imports {
		p.line("(item ")
		if sharesType {
			p.name(imp.Name)
			p.binder(identifier{}, int(imp.Index))
		} else {
			p.importItem(imp)
		}
		p.str(")")
	}
	if sharesType {
		p.line("(" + imports[0].Kind.String())
		p.description(imports[0].Kind, imports[0].Index)
		p.str(")")
	}
	p.depth--
}

func (p *printer) importItem(imp ir.Import) {
	p.name(imp.Name)
	p.str(" ")
	p.entry(imp.Kind, imp.Index)
}
