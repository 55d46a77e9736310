package ir

import (
	"encoding/binary"
	"iter"
	"slices"
)

// An Instr is one instruction. Its opcode's ImmKind says how to read Imm and Aux.
type Instr struct {
	Op  Opcode
	Aux uint16 // a memory access's alignment, lane and memory; else 0
	Pos uint32 // offset in the file that it was read from; 0 for new code
	Imm uint64
}

// New returns an instruction with at most one index, or a BlockType or HeapType.
func New(op Opcode, index uint32) Instr { return Instr{Op: op, Imm: uint64(index)} }

// New2 returns an instruction with two indices.
func New2(op Opcode, index, index2 uint32) Instr {
	return Instr{Op: op, Imm: uint64(index) | uint64(index2)<<32}
}

// Index returns the first immediate.
func (in Instr) Index() uint32 { return uint32(in.Imm) }

// Index2 returns the second immediate.
func (in Instr) Index2() uint32 { return uint32(in.Imm >> 32) }

// A MemArg holds the immediates of a load or a store.
type MemArg struct {
	Offset uint64
	Memory uint32
	Align  uint32 // log2
	Lane   uint32
}

// NewMem returns a load or a store. An alignment, lane or memory that is too
// large to keep is clamped to a value that is just as invalid.
func NewMem(op Opcode, a MemArg) Instr {
	return Instr{Op: op, Aux: uint16(min(a.Align, 7) | min(a.Lane, 31)<<3 | min(a.Memory, 255)<<8), Imm: a.Offset}
}

// MemArg returns the immediates of a load or a store.
func (in Instr) MemArg() MemArg {
	aux := uint32(in.Aux)
	return MemArg{Offset: in.Imm, Memory: aux >> 8, Align: aux & 7, Lane: aux >> 3 & 31}
}

// Code is a function body or a constant expression, with its final end.
type Code struct {
	Instrs []Instr
	// Words holds the immediates that do not fit an Instr, whose Index and
	// Index2 are then a start and a length here. Move such an instruction to
	// other code with Adopt.
	Words []uint32
}

// Constant returns the constant expression that has one instruction.
func Constant(in Instr) Code { return Code{Instrs: []Instr{in, {Op: OpEnd}}} }

// Wide returns the words of an instruction with wide immediates.
func (c *Code) Wide(in Instr) []uint32 { return c.Words[in.Index():][:in.Index2()] }

// NewWide stores words in c and returns an instruction that refers to them.
func (c *Code) NewWide(op Opcode, words ...uint32) Instr {
	c.Words = append(c.Words, words...)
	return New2(op, uint32(len(c.Words)-len(words)), uint32(len(words)))
}

// Adopt returns in, an instruction of from, as one that can stand in c.
func (c *Code) Adopt(from *Code, in Instr) Instr {
	if in.Op.Info().Imm.IsWide() {
		in.Imm = c.NewWide(in.Op, from.Wide(in)...).Imm
	}
	return in
}

// Clone returns a copy that shares nothing with c.
func (c *Code) Clone() Code { return Code{slices.Clone(c.Instrs), slices.Clone(c.Words)} }

// Same reports whether a in c and b in other are equal but for their positions.
func (c *Code) Same(a Instr, other *Code, b Instr) bool {
	if a.Op != b.Op || a.Aux != b.Aux {
		return false
	}
	if a.Op.Info().Imm.IsWide() {
		return slices.Equal(c.Wide(a), other.Wide(b))
	}
	return a.Imm == b.Imm
}

// Equal reports whether c and other hold the same instructions.
func (c *Code) Equal(other *Code) bool {
	return slices.EqualFunc(c.Instrs, other.Instrs, func(a, b Instr) bool { return c.Same(a, other, b) })
}

// NewV128 returns a v128.const or an i8x16.shuffle.
func (c *Code) NewV128(op Opcode, b [16]byte) Instr {
	le := binary.LittleEndian
	return c.NewWide(op, le.Uint32(b[0:]), le.Uint32(b[4:]), le.Uint32(b[8:]), le.Uint32(b[12:]))
}

// V128 returns the bytes of a v128.const or the lanes of an i8x16.shuffle.
func (c *Code) V128(in Instr) (b [16]byte) {
	for i, w := range c.Wide(in) {
		binary.LittleEndian.PutUint32(b[4*i:], w)
	}
	return b
}

// A Cast holds the immediates of br_on_cast and br_on_cast_fail.
type Cast struct {
	Label    uint32
	From, To ValType
}

// NewCast returns a br_on_cast or a br_on_cast_fail.
func (c *Code) NewCast(op Opcode, cast Cast) Instr {
	return c.NewWide(op, cast.Label, uint32(cast.From), uint32(cast.To))
}

// Cast returns the immediates of a br_on_cast or a br_on_cast_fail.
func (c *Code) Cast(in Instr) Cast {
	w := c.Wide(in)
	return Cast{w[0], ValType(w[1]), ValType(w[2])}
}

// A Catch is one clause of a try_table. Its label counts from outside the try_table.
type Catch struct {
	All   bool // catches every tag
	Ref   bool // also passes the exception
	Tag   uint32
	Label uint32
}

// Kind returns the clause's encoding.
func (k Catch) Kind() (kind byte) {
	if k.Ref {
		kind |= 1
	}
	if k.All {
		kind |= 2
	}
	return kind
}

// NewTryTable returns a try_table.
func (c *Code) NewTryTable(t BlockType, catches []Catch) Instr {
	words := []uint32{uint32(t)}
	for _, k := range catches {
		words = append(words, uint32(k.Kind()), k.Tag, k.Label)
	}
	return c.NewWide(OpTryTable, words...)
}

// Catches yields the clauses of a try_table.
func (c *Code) Catches(in Instr) iter.Seq[Catch] {
	return func(yield func(Catch) bool) {
		for w := c.Wide(in)[1:]; len(w) > 0; w = w[3:] {
			if !yield(Catch{All: w[0]&2 != 0, Ref: w[0]&1 != 0, Tag: w[1], Label: w[2]}) {
				return
			}
		}
	}
}

// BlockType returns the type of an instruction that opens a block.
func (c *Code) BlockType(in Instr) BlockType {
	if in.Op == OpTryTable {
		return BlockType(c.Wide(in)[0])
	}
	return BlockType(in.Imm)
}

// Blocks yields each instruction that opens a block, with the number that the name
// section gives its label.
func (c *Code) Blocks() iter.Seq2[uint32, Instr] {
	return func(yield func(uint32, Instr) bool) {
		label := uint32(0)
		for _, in := range c.Instrs {
			if in.Op.Opens() {
				if !yield(label, in) {
					return
				}
				label++
			}
		}
	}
}

// Labels yields each label that in names. Those of try_table and delegate count
// from outside the block that the instruction opens or closes.
func (c *Code) Labels(in Instr) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		if in.Op.Info().Imm == ImmLabel {
			yield(in.Index())
		}
		words, step := c.wideLabels(in)
		for i := 0; i < len(words) && yield(words[i]); i += step {
		}
	}
}

// Relabel returns in with another label for each that it names. It changes in's words in c.
func (c *Code) Relabel(in Instr, to func(label uint32) uint32) Instr {
	if in.Op.Info().Imm == ImmLabel {
		in.Imm = uint64(to(in.Index()))
	}
	words, step := c.wideLabels(in)
	for i := 0; i < len(words); i += step {
		words[i] = to(words[i])
	}
	return in
}

// wideLabels returns the words of in from its first label on, and the distance from one label to the next.
func (c *Code) wideLabels(in Instr) (words []uint32, step int) {
	switch in.Op.Info().Imm {
	case ImmLabels:
		return c.Wide(in), 1
	case ImmCast:
		return c.Wide(in)[:1], 1
	case ImmTryTable: // After the block type, each clause is a kind, a tag and a label.
		return c.Wide(in)[min(3, in.Index2()):], 3
	}
	return nil, 1
}

// Links fills the side table of well-nested code, reusing buf. For a block,
// loop, if, try, else or catch, the entry is the index of the next else, catch,
// end or delegate of the same construct. For an end or a delegate it is the
// index of the opening instruction, and -1 for the final end. Other entries are
// unspecified.
func (c *Code) Links(buf []int32) []int32 {
	links := slices.Grow(buf[:0], len(c.Instrs))[:len(c.Instrs)]
	type construct struct{ first, last int32 }
	open := make([]construct, 0, 32)
	for i := range c.Instrs {
		op, at := c.Instrs[i].Op, int32(i)
		switch {
		case !op.Has(EffectStructure):
		case op.Opens():
			open = append(open, construct{at, at})
		case len(open) == 0:
			links[i] = -1
		default:
			top := &open[len(open)-1]
			links[top.last], top.last = at, at
			if op.Closes() {
				links[i] = top.first
				open = open[:len(open)-1]
			}
		}
	}
	return links
}

// End returns the index of the end or delegate of the construct that the
// instruction at i opens or divides.
func End(links []int32, i int32) int32 {
	for links[i] > i {
		i = links[i]
	}
	return i
}
