package fingerprint

// The fingerprint that outlining does not change.

import (
	"wasm-outline/internal/fold"
	"wasm-outline/internal/pairing"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// A Skeleton sums up what a function computes, apart from its direct calls. The order of the code is left
// out. So where code moves into a helper, the function's and the helper's add up to what the function had.
type Skeleton struct {
	// Hash is the sum of a hash of each of its Operations.
	Hash       uint32 `json:"hash"`
	Operations int    `json:"operations"`
	// Folded counts the operations on constants that were folded away first, and so are in no other member.
	Folded int `json:"folded,omitempty"`
	// Exits says that it has the frame of a helper whose sites branch on its result.
	Exits bool `json:"exits,omitempty"`

	// Bytes is the size of its instructions, but for those on Locals and drops. Each index counts as one
	// byte, each number that may be an address as three, and a constant in a global as if it stood in the code.
	Bytes  int `json:"bytes"`
	Locals int `json:"locals,omitempty"`
}

// Inlined returns what a helper adds to a function at each site.
func (s Skeleton) Inlined() (hash uint32, operations int) {
	if s.Exits {
		return s.Hash - operationHashes[ir.OpBrIf], s.Operations - 1 // The site's br_if is not the input's.
	}
	return s.Hash, s.Operations
}

// SkeletonOf returns that of some code of m, with its constants folded as outlining would fold them.
func SkeletonOf(m *ir.Module, code ir.Code, folder *fold.Folder) Skeleton {
	folded := code
	if folder.Code(&folded) == nil {
		return sumUp(m, &code)
	}
	s := sumUp(m, &folded)
	s.Folded = sumUp(m, &code).Operations - s.Operations
	return s
}

func sumUp(m *ir.Module, code *ir.Code) Skeleton {
	s, isAdder := Skeleton{Exits: returnsFlag(code.Instrs)}, pairing.IsAdder(code.Instrs)
	for _, in := range code.Instrs {
		switch {
		case in.Op.IsLocal():
			s.Locals += 2
		case in.Op == ir.OpDrop:
			s.Locals++
		default:
			s.Bytes += plainSize(m, code, in)
		}
		if hash := operationHashes[in.Op]; hash != 0 && !isAdder {
			s.Hash, s.Operations = s.Hash+hash, s.Operations+1
		}
	}
	return s
}

// returnsFlag looks for the frame of such a helper: a first block that ends with a return, and then a 1.
func returnsFlag(code []ir.Instr) bool {
	depth := 0
	for i, in := range code {
		if in.Op.Opens() {
			depth++
		} else if in.Op.Closes() {
			depth--
		}
		if depth <= 0 {
			endsInReturn := code[0].Op == ir.OpBlock && code[i-1].Op == ir.OpReturn
			return endsInReturn && code[i+1].Op == ir.OpI32Const && code[i+1].Imm == 1
		}
	}
	return false
}

var operationHashes = func() (hashes [ir.NumOpcodes]uint32) {
	for op := range ir.NumOpcodes {
		hashes[op] = operationHash(op)
	}
	return hashes
}()

// operationHash takes all tests for one operation, since a br_if may become an if. It is 0 for what is none.
func operationHash(op ir.Opcode) uint32 {
	if op.IsConditional() {
		op = ir.OpIf
	} else if op = pairing.Operation(op); op == ir.OpNop || op.IsDirectCall() {
		return 0
	}
	info := op.Info()
	return uint32(Mix(Mix(1, uint64(info.Prefix)<<16|uint64(info.Code)), 0) >> 32)
}

func plainSize(m *ir.Module, code *ir.Code, in ir.Instr) int {
	if in.Op == ir.OpGlobalGet {
		if value, ok := ConstantIn(&m.Globals[in.Index()]); ok {
			in = value
		}
	}
	switch in.Op.Info().Imm {
	case ir.ImmGlobal, ir.ImmFunc, ir.ImmType, ir.ImmTypeTable, ir.ImmTypeField, ir.ImmHeapType:
		in.Imm = 0
	case ir.ImmI32, ir.ImmI64, ir.ImmMem, ir.ImmMemLane:
		const threeBytes, fiveBytes = 1 << 14, 1 << 27
		if LowestAddress <= in.Imm && in.Imm < fiveBytes {
			in.Imm = threeBytes
		}
	}
	return binary.InstrSize(code, in)
}

// ConstantIn returns the instruction that gives a global's value, if that is a number and never changes.
func ConstantIn(g *ir.Global) (_ ir.Instr, ok bool) {
	if g.Mutable || len(g.Init.Instrs) != 2 {
		return ir.Instr{}, false
	}
	return g.Init.Instrs[0], g.Init.Instrs[0].Op.IsNumberConst()
}
