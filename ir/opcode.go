package ir

// An Opcode names an instruction. It is an index into the table that
// opcodes.txt lists, not the instruction's encoding.
type Opcode uint16

// OpInfo is one row of the opcode table.
type OpInfo struct {
	Effects  Effect
	Imm      ImmKind
	Width    uint8  // bytes of the memory access or of the lane
	Prefix   byte   // the encoding's first byte, or 0 where Code is all of it
	Fixed    bool   // In and Out give the type; else the validator works it out
	Code     uint16 // the opcode byte, or the number after Prefix
	Features Features
	Name     string
	In, Out  []ValType // Addr stands for the memory's address type

	pops, pushes uint8 // where the type is not fixed
}

// Info returns op's row, which must not be changed.
func (op Opcode) Info() *OpInfo { return &opcodes[op] }

// String returns op's name in the text format.
func (op Opcode) String() string { return opcodes[op].Name }

// Has reports whether op has any of the effects.
func (op Opcode) Has(e Effect) bool { return opcodes[op].Effects&e != 0 }

// IsLocal reports whether op is local.get, local.set or local.tee.
func (op Opcode) IsLocal() bool { return op-OpLocalGet <= OpLocalTee-OpLocalGet }

// Opens reports whether op begins a construct.
func (op Opcode) Opens() bool { return op.Has(EffectOpens) }

// Closes reports whether op ends one.
func (op Opcode) Closes() bool { return op.Has(EffectCloses) }

// NamesFunc reports whether op's immediate is the index of a function.
func (op Opcode) NamesFunc() bool { return op.Info().Imm == ImmFunc }

// WritesLocal reports whether op is local.set or local.tee.
func (op Opcode) WritesLocal() bool { return op == OpLocalSet || op == OpLocalTee }

// IsDirectCall reports whether op is call or return_call.
func (op Opcode) IsDirectCall() bool { return op == OpCall || op == OpReturnCall }

// IsConditional reports whether op is if or br_if.
func (op Opcode) IsConditional() bool { return op == OpIf || op == OpBrIf }

// IsNumberConst reports whether op is an i32, i64, f32 or f64 constant.
func (op Opcode) IsNumberConst() bool { return op-OpI32Const <= OpF64Const-OpI32Const }

// IsConst reports whether op is a constant of a number or of a vector.
func (op Opcode) IsConst() bool { return op.IsNumberConst() || op == OpV128Const }

// Effect is a set of things that an instruction does beside computing values.
type Effect uint16

// The effects. A call may also do anything that its callee does.
const (
	EffectRead    Effect = 1 << iota // reads a memory, table, global, segment or object
	EffectWrite                      // changes or allocates one
	EffectTrap                       // may trap
	EffectThrow                      // throws
	EffectCall                       // calls a function
	EffectBranch                     // may go to a label
	EffectReturn                     // leaves the function, even from inside a try
	EffectEnds                       // never reaches the next instruction
	EffectOpens                      // begins a block, loop, if, try or try_table
	EffectDivides                    // else, catch, catch_all
	EffectCloses                     // end, delegate
	EffectConst                      // may stand in a constant expression

	// EffectEndsArm covers the instructions at which an arm of a construct ends.
	EffectEndsArm = EffectDivides | EffectCloses
	// EffectStructure covers the instructions that only give code its shape.
	EffectStructure = EffectOpens | EffectEndsArm
)

// ImmKind says which immediates an instruction has, and where Instr keeps them.
// Where a name has two parts, they are Index and Index2, in the order of the
// binary format.
type ImmKind uint8

// The kinds of immediates.
const (
	ImmNone  ImmKind = iota
	ImmZero          // a reserved zero byte
	ImmBlock         // BlockType
	ImmLabel         // Index, as for the eight that follow
	ImmFunc
	ImmLocal
	ImmGlobal
	ImmTable
	ImmMemory
	ImmTag
	ImmType
	ImmData
	ImmElem
	ImmTypeTable
	ImmTypeField
	ImmTypeCount
	ImmTypeData
	ImmTypeElem
	ImmTypeType
	ImmDataMemory
	ImmMemoryMemory
	ImmElemTable
	ImmTableTable
	ImmI32      // Imm is the 32 bits, zero-extended
	ImmI64      // Imm
	ImmF32      // Imm is the 32 bits, zero-extended
	ImmF64      // Imm is the bits
	ImmHeapType // Index is a HeapType
	ImmMem      // MemArg
	ImmMemLane  // MemArg, with its Lane
	ImmLane     // Index

	// The rest are wide: Code.Words holds them.

	ImmLabels   // Code.Wide: the labels, the default last
	ImmValTypes // Code.Wide: each a ValType
	ImmV128     // Code.V128
	ImmShuffle  // Code.V128
	ImmCast     // Code.Cast
	ImmTryTable // Code.BlockType and Code.Catches
)

// IsWide reports whether the immediates are kept outside the instruction.
func (k ImmKind) IsWide() bool { return k >= ImmLabels }

// NamesData reports whether the immediates hold a data segment's index, which
// takes a data count section.
func (k ImmKind) NamesData() bool { return k == ImmData || k == ImmDataMemory || k == ImmTypeData }

// Features is a set of extensions to WebAssembly 1.0.
type Features uint32

// The features.
const (
	FeatureMultiValue Features = 1 << iota
	FeatureSignExtension
	FeatureSaturatingConversions
	FeatureBulkMemory
	FeatureReferenceTypes
	FeatureSIMD
	FeatureRelaxedSIMD
	FeatureTailCalls
	FeatureTypedReferences
	FeatureGC
	FeatureTags
	FeatureLegacyExceptions
	FeatureExnRef
	FeatureThreads
	FeatureWideArithmetic
)

// MayFollow reports whether op, which divides or closes a construct, may come
// next in one that was opened or last divided by previous.
func (op Opcode) MayFollow(previous Opcode) bool {
	switch op {
	case OpElse:
		return previous == OpIf
	case OpCatch, OpCatchAll:
		return previous == OpTry || previous == OpCatch
	case OpDelegate:
		return previous == OpTry
	}
	return true
}

// MayThrow reports whether an enclosing try could see an exception from op.
func (op Opcode) MayThrow() bool { return op.Has(EffectThrow|EffectCall) && !op.Has(EffectReturn) }
