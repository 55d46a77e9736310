package text

// Custom sections: @custom annotations, the name section and branch hints.
// https://webassembly.github.io/spec/core/appendix/custom.html

import (
	"cmp"
	"iter"
	"slices"

	"wasm-outline/internal/token"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/validate"
)

// sectionKeywords holds the names by which a custom section's placement knows the others.
var sectionKeywords = [...]string{
	"first", "type", "import", "func", "table", "memory", "global",
	"export", "start", "elem", "code", "data", "datacount", "tag",
}

// A placedCustom is a custom section with its rank among those that follow the
// same standard section.
type placedCustom struct {
	ir.Custom
	rank int
}

const (
	rankAfter     = iota // the section that it follows
	rankBefore           // the next section
	rankGenerated        // hints lie just before the code, and names behind the data
	rankLast
)

func (p *parser) custom() {
	c := placedCustom{ir.Custom{Name: p.Name(), After: ir.DataSection}, rankLast}
	before := p.At(token.Open, "before")
	if p.Accept(token.Open, "before") || p.Accept(token.Open, "after") {
		switch {
		case before && p.Accept(token.Keyword, "first"):
			c.After, c.rank = ir.CustomSection, rankAfter
		case !before && p.Accept(token.Keyword, "last"):
		case before:
			c.After, _ = p.section()
			c.rank = rankBefore
		default:
			_, c.After = p.section()
			c.rank = rankAfter
		}
		p.Leave()
	}
	c.Data = p.Bytes()
	p.customs = append(p.customs, c)
}

// section reads the keyword of a standard section, and also returns the one before that.
func (p *parser) section() (previous, id ir.SectionID) {
	for _, id = range ir.SectionOrder() {
		if p.Accept(token.Keyword, sectionKeywords[id]) {
			return previous, id
		}
		previous = id
	}
	p.Unexpected("the name of a section")
	return previous, id
}

// finishCustoms gives the module its custom sections. One that is written out
// wins over the one that identifiers or hints would make.
func (p *parser) finishCustoms() {
	generate := func(name string, data []byte, after ir.SectionID) {
		if !slices.ContainsFunc(p.customs, func(c placedCustom) bool { return c.Name == name }) {
			p.customs = append(p.customs, placedCustom{ir.Custom{Name: name, Data: data, After: after}, rankGenerated})
		}
	}
	for kind, names := range moduleNames(&p.names) {
		*names = p.spaces[kind].names
	}
	if data := p.names.Encode(); len(data) > 0 {
		generate("name", data, ir.DataSection)
	}
	if len(p.hints) > 0 {
		generate(binary.BranchHintSection, p.branchHints().Encode(), ir.DataCountSection)
	}
	order := ir.SectionOrder()
	slices.SortStableFunc(p.customs, func(a, b placedCustom) int {
		return cmp.Or(slices.Index(order, a.After)-slices.Index(order, b.After), a.rank-b.rank)
	})
	for _, c := range p.customs {
		p.m.Customs = append(p.m.Customs, c.Custom)
	}
}

type likelihood uint8

const (
	unhinted likelihood = iota
	unlikely
	likely
)

// A hint is a branch hint on the instruction at an index of a function.
type hint struct {
	function   uint32
	instr, pos int
	likely     bool
}

// likelihood reads the branch hint that may precede an instruction of a function.
func (p *parser) likelihood() (h likelihood) {
	if !p.inFunc || !p.Accept(token.Annotation, token.HintAnnotation) {
		return unhinted
	}
	switch pos := p.Tok.Pos; string(p.Bytes()) {
	case "\x00":
		h = unlikely
	case "\x01":
		h = likely
	default:
		p.Fail(pos, `a branch hint is "\00" or "\01"`)
	}
	p.Leave()
	return h
}

func (p *parser) checkHints() error {
	for _, h := range p.hints {
		if op := p.m.Funcs[h.function].Instrs[h.instr].Op; !op.IsConditional() {
			const cause = "a branch hint belongs on an if or a br_if"
			return p.invalid(&validate.Error{Place: op.String(), Cause: cause}, h.pos)
		}
	}
	return nil
}

func (p *parser) branchHints() binary.BranchHints {
	all := binary.BranchHints{}
	for rest := p.hints; len(rest) > 0; {
		function, byOffset := rest[0].function, map[uint32]bool{}
		for i, offset := range bodyOffsets(&p.m.Funcs[function]) {
			if len(rest) > 0 && rest[0].function == function && rest[0].instr == i {
				byOffset[offset] = rest[0].likely
				rest = rest[1:]
			}
		}
		all[function] = byOffset
	}
	return all
}

// bodyOffsets yields the offset of each instruction in f's body: in the file
// that f was decoded from, or else as it would be encoded.
func bodyOffsets(f *ir.Func) iter.Seq2[int, uint32] {
	return func(yield func(int, uint32) bool) {
		next := uint32(len(binary.AppendLocals(nil, f.Locals)))
		for i, in := range f.Instrs {
			offset := next
			if f.Body != 0 {
				offset = in.Pos - f.Body
			} else {
				next += uint32(binary.InstrSize(&f.Code, in))
			}
			if !yield(i, offset) {
				return
			}
		}
	}
}
