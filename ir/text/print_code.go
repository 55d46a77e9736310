package text

// Functions and instructions, printed flat.

import (
	"math/bits"
	"strconv"

	"wasm-outline/internal/slice"
	"wasm-outline/internal/token"
	"wasm-outline/ir"
)

// A listing is the state of the code being printed.
type listing struct {
	code     *ir.Code
	hinted   map[int]bool       // by instruction
	labelIDs map[int]identifier // by opening instruction
	scope    []int              // the opening instructions of the labels in scope
}

func (p *printer) function(index uint32) {
	f := &p.m.Funcs[index]
	locals := identify(p.names.Locals[index])
	p.typeUse(f.Type, locals)
	p.depth++
	p.localTypes = p.localTypes[:0]
	for _, l := range f.Locals {
		p.localTypes = l.AppendTypes(p.localTypes)
	}
	if len(p.localTypes) > 0 {
		p.line("")
		slice.Pop(&p.buf) // members begins with a space
		p.members(" (local", p.localTypes, locals, len(signatureOf(p.m, f.Type).Params))
	}

	p.ids[localSpace] = locals
	p.listing = listing{&f.Code, hintsByInstr(f, p.hints[index]), identifyLabels(f, p.names.Labels[index]), p.scope[:0]}
	if p.folder != nil && p.folder.plan(f) {
		p.folded()
	} else {
		p.flat(func() { p.line("") })
	}
	p.ids[localSpace], p.listing = nil, listing{scope: p.scope[:0]}
	p.depth--
}

// constant prints an initialiser on the current line. A single instruction is
// folded; more stand flat, in a list with the keyword if there is one.
func (p *printer) constant(keyword string, code *ir.Code) {
	p.code = code
	if len(code.Instrs) == 2 {
		p.str(" (")
		p.instr(code.Instrs[0], 0)
		p.str(")")
		return
	}
	if keyword != "" {
		p.str(" (" + keyword)
		defer p.str(")")
	}
	p.flat(func() { p.str(" ") })
}

// flat prints the code but for its final end, calling space before each instruction.
func (p *printer) flat(space func()) {
	for i, in := range p.code.Instrs[:max(0, len(p.code.Instrs)-1)] {
		effects := in.Op.Info().Effects
		if effects&ir.EffectEndsArm != 0 {
			p.depth--
		}
		if effects&ir.EffectCloses != 0 {
			slice.Pop(&p.scope)
		}
		space()
		p.hint(i)
		p.instr(in, i)
		if effects&ir.EffectOpens != 0 {
			p.scope = append(p.scope, i)
		}
		if effects&(ir.EffectOpens|ir.EffectDivides) != 0 {
			p.depth++
		}
	}
}

func (p *printer) hint(i int) {
	if likely, ok := p.hinted[i]; likely {
		p.str("(@" + token.HintAnnotation + ` "\01") `)
	} else if ok {
		p.str("(@" + token.HintAnnotation + ` "\00") `)
	}
}

// label prints a label's identifier, or else its number and, as a comment, the
// level that its block is marked with.
func (p *printer) label(label uint32) {
	if uint64(label) >= uint64(len(p.scope)) {
		p.number(" ", uint64(label))
		return
	}
	level := len(p.scope) - int(label)
	if id, ok := p.labelIDs[p.scope[level-1]]; ok {
		p.word(id.text)
		return
	}
	p.number(" ", uint64(label))
	p.level(level)
}

func (p *printer) level(level int) {
	p.number(" (;@", uint64(level))
	p.str(";)")
}

// instr prints in, which stands at i in the code; a negative i is for one on its own.
func (p *printer) instr(in ir.Instr, i int) {
	info := in.Op.Info()
	p.str(info.Name)
	switch info.Imm {
	case ir.ImmNone, ir.ImmZero:
	case ir.ImmBlock, ir.ImmTryTable:
		p.blockHeader(in, i)
	case ir.ImmI32:
		p.buf = strconv.AppendInt(append(p.buf, ' '), int64(int32(in.Imm)), 10)
	case ir.ImmI64:
		p.buf = strconv.AppendInt(append(p.buf, ' '), int64(in.Imm), 10)
	case ir.ImmF32:
		p.buf = token.AppendFloat(append(p.buf, ' '), in.Imm, 32)
	case ir.ImmF64:
		p.buf = token.AppendFloat(append(p.buf, ' '), in.Imm, 64)
	case ir.ImmLane:
		p.number(" ", in.Imm)
	case ir.ImmMem, ir.ImmMemLane:
		p.memArg(in.MemArg(), info)
	case ir.ImmHeapType:
		if h := ir.HeapType(in.Imm); in.Op == ir.OpRefNull {
			p.heapType(h)
		} else {
			p.valType(ir.Ref(h, in.Op == ir.OpRefTestNull || in.Op == ir.OpRefCastNull))
		}
	default:
		if info.Imm.IsWide() {
			p.wide(in)
		} else {
			p.indices(info.Imm, in.Index(), in.Index2())
		}
	}
}

func (p *printer) blockHeader(in ir.Instr, i int) {
	if id, ok := p.labelIDs[i]; ok {
		p.binder(id, -1)
	} else if i >= 0 {
		p.level(len(p.scope) + 1)
	}
	t := p.code.BlockType(in)
	if index, ok := t.Index(); ok {
		p.typeUse(index, nil)
	} else if result, ok := t.Result(); ok {
		p.members(" (result", []ir.ValType{result}, nil, 0)
	}
	if in.Op != ir.OpTryTable {
		return
	}
	for k := range p.code.Catches(in) {
		p.str(" (" + catchKeywords[k.Kind()])
		if !k.All {
			p.index(tagSpace, k.Tag)
		}
		p.label(k.Label)
		p.str(")")
	}
}

func (p *printer) wide(in ir.Instr) {
	switch words := p.code.Wide(in); in.Op.Info().Imm {
	case ir.ImmLabels:
		for _, label := range words {
			p.label(label)
		}
	case ir.ImmValTypes:
		p.str(" (result")
		for _, t := range words {
			p.valType(ir.ValType(t))
		}
		p.str(")")
	case ir.ImmV128:
		p.str(" i32x4")
		for _, w := range words {
			p.str(" 0x0000000"[:3+bits.LeadingZeros32(w|1)/4])
			p.buf = strconv.AppendUint(p.buf, uint64(w), 16)
		}
	case ir.ImmShuffle:
		for _, lane := range p.code.V128(in) {
			p.number(" ", uint64(lane))
		}
	case ir.ImmCast:
		cast := p.code.Cast(in)
		p.label(cast.Label)
		p.valType(cast.From)
		p.valType(cast.To)
	}
}

func (p *printer) indices(kind ir.ImmKind, index, index2 uint32) {
	switch first, second := indexSpaces(kind); kind {
	case ir.ImmMemory:
		p.optionalIndex(first, index)
	case ir.ImmTypeTable:
		p.optionalIndex(second, index2)
		p.use(first, index)
	case ir.ImmDataMemory, ir.ImmElemTable:
		p.optionalIndex(second, index2)
		p.index(first, index)
	case ir.ImmMemoryMemory, ir.ImmTableTable:
		if index != 0 || index2 != 0 {
			p.index(first, index)
			p.index(second, index2)
		}
	case ir.ImmTypeField:
		p.index(first, index)
		p.indexIn(p.fields[index], index2)
	case ir.ImmTypeCount:
		p.index(first, index)
		p.number(" ", uint64(index2))
	case ir.ImmTypeData, ir.ImmTypeElem, ir.ImmTypeType:
		p.index(first, index)
		p.index(second, index2)
	default:
		p.index(first, index)
	}
}

func (p *printer) optionalIndex(kind spaceKind, index uint32) {
	if index != 0 {
		p.index(kind, index)
	}
}

func (p *printer) memArg(a ir.MemArg, info *ir.OpInfo) {
	p.optionalIndex(memorySpace, a.Memory)
	if a.Offset != 0 {
		p.number(" offset=", a.Offset)
	}
	if align := uint64(1) << a.Align; align != uint64(info.Width) {
		p.number(" align=", align)
	}
	if info.Imm == ir.ImmMemLane {
		p.number(" ", uint64(a.Lane))
	}
}
