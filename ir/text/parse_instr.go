package text

// The immediates of instructions, by their kind in the opcode table.

import (
	"bytes"
	"slices"
	"sync"

	"wasm-outline/internal/slice"
	"wasm-outline/internal/token"
	"wasm-outline/ir"
)

// opcodesByName holds the first opcode of each name. Where two share one, the
// immediates tell them apart.
var opcodesByName = sync.OnceValue(func() map[string]ir.Opcode {
	ops := make(map[string]ir.Opcode, ir.NumOpcodes)
	for op := ir.NumOpcodes - 1; op > ir.OpInvalid; op-- {
		ops[op.String()] = op
	}
	return ops
})

// catchKeywords holds the clauses of try_table, by ir.Catch.Kind.
var catchKeywords = [...]string{"catch", "catch_ref", "catch_all", "catch_all_ref"}

// plain reads an instruction that is no part of a block's structure.
func (p *parser) plain(op ir.Opcode) ir.Instr {
	pos := p.Next().Pos
	in := p.immediates(op)
	in.Pos = uint32(pos)
	if op.Info().Imm.NamesData() && p.inFunc {
		p.m.Present |= 1 << ir.DataCountSection
	}
	return in
}

func (p *parser) immediates(op ir.Opcode) ir.Instr {
	in := ir.Instr{Op: op}
	switch info := op.Info(); info.Imm {
	case ir.ImmNone, ir.ImmZero:
		if op == ir.OpSelect && p.At(token.Open, "result") {
			words := slice.Map(p.valTypes("result", nil), func(t ir.ValType) uint32 { return uint32(t) })
			return p.code.NewWide(ir.OpSelectTyped, words...)
		}
	case ir.ImmI32:
		in.Imm = p.Int(32)
	case ir.ImmI64:
		in.Imm = p.Int(64)
	case ir.ImmF32:
		in.Imm = p.Float(32)
	case ir.ImmF64:
		in.Imm = p.Float(64)
	case ir.ImmLane:
		in.Imm = p.Uint(8)
	case ir.ImmMem, ir.ImmMemLane:
		return ir.NewMem(op, p.memArg(info))
	case ir.ImmHeapType:
		return p.heapTypeInstr(op)
	case ir.ImmV128:
		return p.code.NewV128(op, p.V128())
	case ir.ImmShuffle:
		var lanes [16]byte
		for i := range lanes {
			lanes[i] = byte(p.Uint(8))
		}
		return p.code.NewV128(op, lanes)
	case ir.ImmLabels:
		labels := []uint32{p.label()}
		for p.atIndex() {
			labels = append(labels, p.label())
		}
		return p.code.NewWide(op, labels...)
	case ir.ImmCast:
		return p.code.NewCast(op, ir.Cast{Label: p.label(), From: p.refType(), To: p.refType()})
	default:
		index, index2 := p.indices(info.Imm)
		return ir.New2(op, index, index2)
	}
	return in
}

// indices reads one or two indices. Where the second is a table or a memory,
// the text has it first, and may leave it out.
func (p *parser) indices(kind ir.ImmKind) (index, index2 uint32) {
	switch first, second := indexSpaces(kind); kind {
	case ir.ImmTable, ir.ImmMemory:
		return p.optionalIndex(first), 0
	case ir.ImmTypeTable:
		index2 = p.optionalIndex(second)
		return p.typeUse(nil), index2
	case ir.ImmDataMemory, ir.ImmElemTable:
		if p.atTwoIndices() {
			index2 = p.index(second)
		}
		return p.index(first), index2
	case ir.ImmMemoryMemory, ir.ImmTableTable:
		if !p.atIndex() {
			return 0, 0
		}
		return p.index(first), p.index(second)
	case ir.ImmTypeField:
		index = p.index(first)
		if p.fieldIDs[index] != nil {
			return index, p.indexIn(p.fieldIDs[index])
		}
		return index, p.index(second)
	case ir.ImmTypeCount:
		return p.index(first), uint32(p.Uint(32))
	case ir.ImmTypeData, ir.ImmTypeElem, ir.ImmTypeType:
		return p.index(first), p.index(second)
	default:
		return p.index(first), 0
	}
}

func (p *parser) heapTypeInstr(op ir.Opcode) ir.Instr {
	if op == ir.OpRefNull {
		return ir.New(op, uint32(p.heapType()))
	}
	t := p.refType()
	switch {
	case t.Nullable() && op == ir.OpRefTest:
		op = ir.OpRefTestNull
	case t.Nullable():
		op = ir.OpRefCastNull
	}
	return ir.New(op, uint32(t.Heap()))
}

func (p *parser) memArg(info *ir.OpInfo) (a ir.MemArg) {
	if info.Imm == ir.ImmMem || !p.atLastNumber() {
		a.Memory = p.optionalIndex(memorySpace)
	}
	a.Offset, _ = p.AcceptPair("offset=")
	pos := p.Tok.Pos
	align, given := p.AcceptPair("align=")
	if !given {
		align = uint64(info.Width)
	}
	a.Align = p.log2(pos, align, "alignment")
	if info.Imm == ir.ImmMemLane {
		a.Lane = uint32(p.Uint(8))
	}
	return a
}

// atLastNumber reports whether the current token ends a memory argument, and so
// is a lane rather than a memory.
func (p *parser) atLastNumber() bool {
	ahead := p.Scanner
	ahead.Next()
	isPair := ahead.Tok.Kind == token.Keyword && bytes.IndexByte(ahead.Tok.Text, '=') >= 0
	return ahead.Tok.Kind != token.Number && !isPair
}

func (p *parser) catches() (catches []ir.Catch) {
	for {
		kind := slices.IndexFunc(catchKeywords[:], func(keyword string) bool { return p.Accept(token.Open, keyword) })
		if kind < 0 {
			return catches
		}
		k := ir.Catch{Ref: kind&1 != 0, All: kind&2 != 0}
		if !k.All {
			k.Tag = p.index(tagSpace)
		}
		k.Label = p.label()
		p.Leave()
		catches = append(catches, k)
	}
}
