package binary

// Instructions, in both directions, driven by the opcode table.
// https://webassembly.github.io/spec/core/binary/instructions.html

import (
	"encoding/binary"
	"slices"

	"wasm-outline/internal/proposal"
	"wasm-outline/ir"
)

const (
	firstPrefix     = 0xfb
	lastPrefix      = 0xfe
	memArgHasMemory = 0x40
)

// byEncoding finds an opcode by its prefix (row 0 for none) and number.
var byEncoding = func() (t [2 + lastPrefix - firstPrefix][0x120]ir.Opcode) {
	for op := ir.OpInvalid + 1; op < ir.NumOpcodes; op++ {
		row := 0
		if p := op.Info().Prefix; p != 0 {
			row = int(p-firstPrefix) + 1
		}
		t[row][op.Info().Code] = op
	}
	return t
}()

func (r *Reader) prefixedOpcode(prefix byte) ir.Opcode {
	start := r.pos - 1
	if prefix < firstPrefix || prefix > lastPrefix {
		r.refuse(start, proposal.OfOpcode(0, uint32(prefix)), "illegal", "opcode %#02x", prefix)
		return ir.OpInvalid
	}
	row, code := &byEncoding[prefix-firstPrefix+1], r.U32()
	if code >= uint32(len(row)) || row[code] == ir.OpInvalid {
		r.refuse(start, proposal.OfOpcode(prefix, code), "illegal", "opcode %#02x %#02x", prefix, code)
		return ir.OpInvalid
	}
	return row[code]
}

// code appends instructions to c, up to the end that closes the expression.
func (r *Reader) code(c *ir.Code) {
	open := make([]ir.Opcode, 0, 64) // the latest opening or dividing opcode of each construct
	for r.err == nil {
		c.Instrs = r.shortInstrs(c.Instrs)
		in := ir.Instr{Pos: uint32(r.pos)}
		first := r.Byte()
		in.Op = byEncoding[0][first]
		if in.Op == ir.OpInvalid {
			in.Op = r.prefixedOpcode(first)
		}
		info := in.Op.Info()
		switch kind := info.Imm; {
		case kind == ir.ImmNone:
		case ir.ImmLabel <= kind && kind <= ir.ImmElem:
			in.Imm = uint64(r.U32())
		case kind == ir.ImmI32:
			in.Imm = uint64(uint32(r.leb(32, true)))
		default:
			rest := r.immediates(c, in.Op)
			in.Aux, in.Imm = rest.Aux, rest.Imm
		}
		c.Instrs = append(c.Instrs, in)

		switch top := len(open) - 1; {
		case info.Effects&ir.EffectStructure == 0:
		case info.Effects&ir.EffectOpens != 0:
			open = append(open, in.Op)
		case top < 0 && in.Op == ir.OpEnd:
			return
		case top < 0 || !in.Op.MayFollow(open[top]):
			r.Fail(int(in.Pos), "%s is out of place", in.Op)
		case info.Effects&ir.EffectDivides != 0:
			open[top] = in.Op
		default:
			open = open[:top]
		}
	}
}

func (r *Reader) immediates(c *ir.Code, op ir.Opcode) ir.Instr {
	switch kind := op.Info().Imm; kind {
	case ir.ImmZero: // of atomic.fence
		if r.peek() == proposal.AcquireRelease {
			r.Fail(r.pos, "%s", proposal.SharedEverything.Refusal("a memory order"))
		}
		r.zero()
	case ir.ImmBlock:
		return ir.New(op, uint32(r.blockType()))
	case ir.ImmI64:
		return ir.Instr{Imm: r.leb(64, true)}
	case ir.ImmF32:
		return ir.Instr{Imm: binary.LittleEndian.Uint64(r.fixed(4))}
	case ir.ImmF64:
		return ir.Instr{Imm: binary.LittleEndian.Uint64(r.fixed(8))}
	case ir.ImmV128, ir.ImmShuffle:
		return c.NewV128(op, [16]byte(r.fixed(16)))
	case ir.ImmHeapType:
		return ir.New(op, uint32(r.heapType()))
	case ir.ImmMem, ir.ImmMemLane:
		return ir.NewMem(op, r.memArg(op.Info()))
	case ir.ImmLane:
		return ir.New(op, uint32(r.Byte()))
	case ir.ImmLabels:
		start := len(c.Words)
		for n := r.Count("labels", ir.MaxEntries); n >= 0 && r.err == nil; n-- {
			c.Words = append(c.Words, r.U32())
		}
		return ir.New2(op, uint32(start), uint32(len(c.Words)-start))
	case ir.ImmValTypes:
		return c.NewWide(op, vector(r, nil, "types", ir.MaxParams, func() uint32 { return uint32(r.valType()) })...)
	case ir.ImmCast:
		bits := r.Byte()
		if bits > 3 {
			r.Fail(r.pos-1, "malformed cast flags")
		}
		label, from, to := r.U32(), r.heapType(), r.heapType()
		return c.NewCast(op, ir.Cast{Label: label, From: ir.Ref(from, bits&1 != 0), To: ir.Ref(to, bits&2 != 0)})
	case ir.ImmTryTable:
		return c.NewTryTable(r.blockType(), vector(r, nil, "catch clauses", ir.MaxEntries, r.catch))
	default:
		return ir.New2(op, r.U32(), r.U32())
	}
	return ir.Instr{}
}

// fixed reads n bytes and pads them with zeros to 16.
func (r *Reader) fixed(n uint32) []byte {
	var b [16]byte
	copy(b[:], r.Bytes(n))
	return b[:]
}

func (r *Reader) memArg(info *ir.OpInfo) (a ir.MemArg) {
	start := r.pos
	a.Align = r.U32()
	switch {
	case a.Align >= 2*memArgHasMemory:
		r.Fail(start, "malformed memop flags")
	case a.Align&proposal.HasMemoryOrder != 0 && info.Features&ir.FeatureThreads != 0:
		r.Fail(start, "%s", proposal.SharedEverything.Refusal("a memory order"))
	case a.Align >= memArgHasMemory:
		a.Align -= memArgHasMemory
		a.Memory = r.U32()
	}
	a.Offset = r.U64()
	if info.Imm == ir.ImmMemLane {
		a.Lane = uint32(r.Byte())
	}
	return a
}

func (r *Reader) catch() ir.Catch {
	kind := r.Byte()
	if kind > 3 {
		r.Fail(r.pos-1, "malformed catch clause")
	}
	k := ir.Catch{Ref: kind&1 != 0, All: kind&2 != 0}
	if !k.All {
		k.Tag = r.U32()
	}
	k.Label = r.U32()
	return k
}

func appendCatch(b []byte, k ir.Catch) []byte {
	b = append(b, k.Kind())
	if !k.All {
		b = AppendUint(b, k.Tag)
	}
	return AppendUint(b, k.Label)
}

// AppendInstr appends the encoding of in, an instruction of c.
func AppendInstr(b []byte, c *ir.Code, in ir.Instr) []byte {
	info := in.Op.Info()
	if info.Prefix == 0 {
		b = append(b, byte(info.Code))
	} else {
		b = AppendUint(append(b, info.Prefix), uint32(info.Code))
	}
	switch kind := info.Imm; kind {
	case ir.ImmNone:
		return b
	case ir.ImmZero, ir.ImmLane:
		return append(b, byte(in.Imm))
	case ir.ImmBlock:
		return appendBlockType(b, ir.BlockType(in.Imm))
	case ir.ImmI32:
		return AppendInt(b, int64(int32(in.Imm)))
	case ir.ImmI64:
		return AppendInt(b, int64(in.Imm))
	case ir.ImmF32:
		return binary.LittleEndian.AppendUint32(b, in.Index())
	case ir.ImmF64:
		return binary.LittleEndian.AppendUint64(b, in.Imm)
	case ir.ImmHeapType:
		return appendHeapType(b, ir.HeapType(in.Imm))
	case ir.ImmMem, ir.ImmMemLane:
		a := in.MemArg()
		if a.Memory == 0 {
			b = append(b, byte(a.Align))
		} else {
			b = AppendUint(append(b, byte(a.Align)|memArgHasMemory), a.Memory)
		}
		b = AppendUint(b, a.Offset)
		if kind == ir.ImmMemLane {
			b = append(b, byte(a.Lane))
		}
		return b
	default:
		if kind.IsWide() {
			return appendWide(b, c, in)
		}
		b = AppendUint(b, in.Index())
		if kind >= ir.ImmTypeTable {
			b = AppendUint(b, in.Index2())
		}
		return b
	}
}

func appendWide(b []byte, c *ir.Code, in ir.Instr) []byte {
	words := c.Wide(in)
	switch in.Op.Info().Imm {
	case ir.ImmLabels:
		b = AppendUint(b, len(words)-1)
		for _, label := range words {
			b = AppendUint(b, label)
		}
	case ir.ImmValTypes:
		b = AppendUint(b, len(words))
		for _, t := range words {
			b = appendValType(b, ir.ValType(t))
		}
	case ir.ImmCast:
		cast := c.Cast(in)
		b = AppendUint(append(b, flags(cast.From.Nullable(), cast.To.Nullable())), cast.Label)
		b = appendHeapType(appendHeapType(b, cast.From.Heap()), cast.To.Heap())
	case ir.ImmTryTable:
		catches := slices.Collect(c.Catches(in))
		b = AppendUint(appendBlockType(b, c.BlockType(in)), len(catches))
		for _, k := range catches {
			b = appendCatch(b, k)
		}
	default:
		v := c.V128(in)
		b = append(b, v[:]...)
	}
	return b
}

// InstrSize returns the number of bytes in the encoding of in, an instruction of c.
func InstrSize(c *ir.Code, in ir.Instr) int {
	var buf [32]byte
	return len(AppendInstr(buf[:0], c, in))
}
