package stringify

// Single instructions, sorted into kinds.

import (
	"encoding/binary"
	"slices"
	"sync"

	"wasm-outline/ir"
	wasm "wasm-outline/ir/binary"
	"wasm-outline/ir/validate"
)

// A Kind is a class of instructions that differ only in what a user of the
// string compares for itself: which local, the label of a br or br_if, and
// whether a number comes from a local or is this or that constant.
type Kind struct {
	// Op is local.get for a number constant.
	Op ir.Opcode
	// Size is the encoded size, with a local or a label as one byte.
	Size int32
	// Index is the instruction's first immediate, where that is part of the kind.
	Index uint32
	// In and Out are what it takes from the stack and leaves there. For a
	// construct that is what the whole construct does.
	In, Out []ir.ValType
	// AnyOffset says that it is an access whose offset and alignment are no part of the kind.
	// The offset counts as one byte.
	AnyOffset bool
}

// Fixed is the kind, and the symbol, of code that must stay where it is.
const Fixed = 0

type kindKey struct {
	op      ir.Opcode
	aux     uint16
	operand ir.ValType // the type that the bytes leave open
	imm     uint64
}

// A kindTable is shared by the goroutines that classify functions. The numbers
// that it gives depend on their timing, so only equality may be used.
type kindTable struct {
	env *validate.Env
	Options

	mu    sync.Mutex
	ids   map[kindKey]uint32
	words map[string]uint64
	kinds []Kind
}

// A classifier types the instructions of one function at a time.
type classifier struct {
	module  *ir.Module
	table   *kindTable
	checker *validate.Checker
	cache   [1 << 12]struct {
		key kindKey
		id  uint32
	}
	buf           []byte
	locals, stack []ir.ValType
}

// classify validates a function, and stores the kind of each instruction.
func (c *classifier) classify(index uint32, kinds []uint32) error {
	f := &c.module.Funcs[index]
	c.checker.BeginFunc(f)
	c.locals = append(c.locals[:0], c.checker.Locals()...)
	deadFrom := 0 // the depth of the block whose rest is dead
	for i, in := range f.Instrs {
		depth := c.checker.Depth()
		if err := c.checker.Step(&f.Code, in); err != nil {
			return c.checker.Func(index, f) // for the full message
		}
		effects := in.Op.Info().Effects
		if deadFrom == depth && effects&ir.EffectEndsArm != 0 {
			deadFrom = 0
		}
		if deadFrom != 0 || c.fixed(index, i, in) {
			kinds[i] = Fixed
		} else {
			kinds[i] = c.kind(&f.Code, in, c.checker.Operands(), c.checker.Stack()[c.checker.Low():])
		}
		if deadFrom == 0 && effects&ir.EffectEnds != 0 {
			deadFrom = depth
		}
	}
	return nil
}

func (c *classifier) fixed(index uint32, at int, in ir.Instr) bool {
	switch in.Op {
	case ir.OpLocalSet, ir.OpLocalTee:
		// Later reads of a local without a default validate only after this very write.
		return !c.locals[in.Imm].Defaultable() && !c.table.AnyWrites
	case ir.OpLocalGet:
		return false
	}
	return c.table.Pinned != nil && c.table.Pinned(index, at, in)
}

// kind takes the types of an instruction's operands, the topmost first, and of its results.
func (c *classifier) kind(code *ir.Code, in ir.Instr, operands, results []ir.ValType) uint32 {
	key := kindKey{op: in.Op, aux: in.Aux, imm: in.Imm}
	switch info := in.Op.Info(); {
	case in.Op.IsLocal():
		key.operand, key.imm = c.locals[in.Imm], 0
	case in.Op.IsNumberConst():
		key = kindKey{op: ir.OpLocalGet, operand: info.Out[0]}
	case c.hasAnyOffset(in.Op, operands):
		key.imm = 0
		key.aux = ir.NewMem(in.Op, ir.MemArg{Memory: in.MemArg().Memory}).Aux
	case info.Imm.IsWide():
		key.imm = c.intern(code.Wide(in), operands)
	case info.Fixed || info.Effects&(ir.EffectStructure|ir.EffectCall) != 0:
	default:
		if in.Op == ir.OpBr || in.Op == ir.OpBrIf {
			key.imm = 0
		}
		// The deepest operand gives the type of drop, select, ref.is_null and the
		// like. A branch may carry more, which takes the slow way.
		key.aux = uint16(len(operands))
		if len(operands) > 0 {
			key.operand = operands[len(operands)-1]
		}
		if len(operands) > 1 && info.Effects&(ir.EffectBranch|ir.EffectReturn) != 0 {
			key.imm = c.intern([]uint32{uint32(key.imm)}, operands)
		}
	}
	hash := (key.imm + uint64(key.op)<<40 + uint64(key.aux)<<24 + uint64(key.operand)<<12) * 0x9e3779b97f4a7c15
	entry := &c.cache[hash>>52]
	if entry.key != key {
		entry.key, entry.id = key, c.lookup(key, code, in, operands, results)
	}
	return entry.id
}

func (c *classifier) hasAnyOffset(op ir.Opcode, operands []ir.ValType) bool {
	info := op.Info()
	plainAccess := info.Imm == ir.ImmMem && info.Features&ir.FeatureThreads == 0
	return c.table.AnyOffsets && plainAccess && operands[len(operands)-1] == ir.I32
}

func (c *classifier) intern(words []uint32, types []ir.ValType) uint64 {
	c.buf = binary.LittleEndian.AppendUint32(c.buf[:0], uint32(len(words)))
	for _, w := range words {
		c.buf = binary.LittleEndian.AppendUint32(c.buf, w)
	}
	for _, t := range types {
		c.buf = binary.LittleEndian.AppendUint32(c.buf, uint32(t))
	}
	t := c.table
	t.mu.Lock()
	defer t.mu.Unlock()
	id, ok := t.words[string(c.buf)]
	if !ok {
		id = uint64(len(t.words)) + 1<<32 // above any immediate that is kept as it is
		t.words[string(c.buf)] = id
	}
	return id
}

func (c *classifier) lookup(key kindKey, code *ir.Code, in ir.Instr, operands, results []ir.ValType) uint32 {
	t := c.table
	t.mu.Lock()
	defer t.mu.Unlock()
	if id, ok := t.ids[key]; ok {
		return id
	}
	k := Kind{Op: key.op, Size: 2, AnyOffset: c.hasAnyOffset(in.Op, operands)}
	if k.AnyOffset {
		in.Imm = 0
	}
	if !key.op.IsLocal() && key.op != ir.OpBr && key.op != ir.OpBrIf {
		k.Size = int32(wasm.InstrSize(code, in))
		if !in.Op.Info().Imm.IsWide() {
			k.Index = in.Index()
		}
	}
	if !in.Op.Has(ir.EffectEndsArm) {
		k.In = slices.Clone(operands)
		slices.Reverse(k.In)
		k.Out = slices.Clone(results)
		if in.Op.Opens() {
			_, k.Out = c.module.BlockSignature(code.BlockType(in))
		}
	}
	t.ids[key] = uint32(len(t.kinds))
	t.kinds = append(t.kinds, k)
	return uint32(len(t.kinds) - 1)
}
