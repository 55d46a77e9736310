package interp

// The inner loop: jumps, moves, globals, plain loads and stores, and common
// arithmetic. It calls nothing, so that its state stays in registers. Each
// float operation stands alone, so that no compiler can fuse two.

import (
	"encoding/binary"
	"math/bits"

	"wasm-outline/ir"
)

// An instr is one step of a translated function. Most compute slot d from two
// operands: slot a, and slot b plus imm. Every frame has a slot that holds zero,
// so the second operand is a constant or a variable at the same cost.
//
// A jump has its target in d, and a store its offset. An instruction outside
// the loop with other operands finds them from slot d on, leaves its results
// there, and keeps its immediates in imm.
type instr struct {
	op      ir.Opcode
	memory  uint8
	lane    uint8
	a, b, d uint32
	imm     uint64
}

func (in *instr) indices() (uint32, uint32) { return uint32(in.imm), uint32(in.imm >> 32) }

// Steps that borrow the opcodes they stand for. That keeps the cases of the
// loop's switch dense, which makes it a jump table.
const (
	opMove     = ir.OpLocalGet // d = a, a vector's high half too
	opSet      = ir.OpI64Const // d = the second operand
	opBrUnless = ir.OpIf       // jump if a is zero
)

// Steps outside the loop that are no instruction of WebAssembly.
const (
	opMoveMany = ir.NumOpcodes + iota // opMove for imm slots
	opTrap                            // an access whose offset is beyond any memory
	opSee                             // see coverage.go
	opWatch                           // likewise
	opTrace                           // see trace.go

	// The checks of the constant runner.
	opRefuse
	opRefuseNaN
)

// loop runs code from pc in the frame r. It returns the index after the first
// instruction that it cannot finish, and the fuel that is left. Fuel is settled
// only at jumps: end is the index at which straight-line code would run out.
func loop(code []instr, pc int, r []slot, inst *Instance, fuel int) (next, left int) {
	le, end := binary.LittleEndian, pc+fuel
	for {
		in := &code[pc]
		pc++
		x, y := r[in.a].lo, r[in.b].lo+in.imm
		var z uint64
		switch in.op {
		case ir.OpBr:
			goto jump
		case ir.OpBrIf:
			if x != 0 {
				goto jump
			}
			continue
		case opBrUnless:
			if x == 0 {
				goto jump
			}
			continue
		case ir.OpBrTable: // y+1 jumps follow
			skip := int(min(x, y))
			pc += skip
			end += skip
			continue
		case ir.OpNop:
			continue
		case opSet:
			z = y
		case opMove:
			r[in.d] = slot{x, r[in.a].hi}
			continue
		case ir.OpSelect: // the condition is in slot imm
			from := in.a
			if r[in.imm].lo == 0 {
				from = in.b
			}
			r[in.d] = slot{r[from].lo, r[from].hi}
			continue
		case ir.OpGlobalGet:
			g := inst.Globals[y]
			r[in.d] = slot{g.slot.lo, g.slot.hi}
			continue
		case ir.OpGlobalSet:
			g := inst.Globals[y]
			if g.unsaved {
				goto leave
			}
			g.slot = slot{x, r[in.a].hi}
			continue

		// Signed loads are these, followed by an extension.
		case ir.OpI64Load8U:
			data, at := inst.Memories[in.memory].data, effective(x, y)
			if at >= uint64(len(data)) {
				goto leave
			}
			z = uint64(data[at])
		case ir.OpI64Load16U:
			data, at := inst.Memories[in.memory].data, effective(x, y)
			if at+2 > uint64(len(data)) {
				goto leave
			}
			z = uint64(le.Uint16(data[at : at+2]))
		case ir.OpI64Load32U:
			data, at := inst.Memories[in.memory].data, effective(x, y)
			if at+4 > uint64(len(data)) {
				goto leave
			}
			z = uint64(le.Uint32(data[at : at+4]))
		case ir.OpI64Load:
			data, at := inst.Memories[in.memory].data, effective(x, y)
			if at+8 > uint64(len(data)) {
				goto leave
			}
			z = le.Uint64(data[at : at+8])
		case ir.OpI64Store8:
			mem, at := inst.Memories[in.memory], effective(x, uint64(in.d))
			if !mem.ready(at, 1) {
				goto leave
			}
			mem.data[at] = byte(y)
			mem.writes++
			continue
		case ir.OpI64Store16:
			mem, at := inst.Memories[in.memory], effective(x, uint64(in.d))
			if !mem.ready(at, 2) {
				goto leave
			}
			le.PutUint16(mem.data[at:at+2], uint16(y))
			mem.writes++
			continue
		case ir.OpI64Store32:
			mem, at := inst.Memories[in.memory], effective(x, uint64(in.d))
			if !mem.ready(at, 4) {
				goto leave
			}
			le.PutUint32(mem.data[at:at+4], uint32(y))
			mem.writes++
			continue
		case ir.OpI64Store:
			mem, at := inst.Memories[in.memory], effective(x, uint64(in.d))
			if !mem.ready(at, 8) {
				goto leave
			}
			le.PutUint64(mem.data[at:at+8], y)
			mem.writes++
			continue

		// An i32 is zero-extended, so many instructions serve both widths.
		case ir.OpI32Eqz, ir.OpI64Eqz, ir.OpRefIsNull:
			z = bit(x == 0)
		case ir.OpI32Eq, ir.OpI64Eq, ir.OpRefEq:
			z = bit(x == y)
		case ir.OpI32Ne, ir.OpI64Ne:
			z = bit(x != y)
		case ir.OpI32LtU, ir.OpI64LtU:
			z = bit(x < y)
		case ir.OpI32GtU, ir.OpI64GtU:
			z = bit(x > y)
		case ir.OpI32LeU, ir.OpI64LeU:
			z = bit(x <= y)
		case ir.OpI32GeU, ir.OpI64GeU:
			z = bit(x >= y)
		case ir.OpI32And, ir.OpI64And:
			z = x & y
		case ir.OpI32Or, ir.OpI64Or:
			z = x | y
		case ir.OpI32Xor, ir.OpI64Xor:
			z = x ^ y
		case ir.OpI64ExtendI32U,
			ir.OpI32ReinterpretF32, ir.OpI64ReinterpretF64, ir.OpF32ReinterpretI32, ir.OpF64ReinterpretI64:
			z = x

		case ir.OpI32LtS:
			z = bit(int32(x) < int32(y))
		case ir.OpI32GtS:
			z = bit(int32(x) > int32(y))
		case ir.OpI32LeS:
			z = bit(int32(x) <= int32(y))
		case ir.OpI32GeS:
			z = bit(int32(x) >= int32(y))
		case ir.OpI32Clz:
			z = uint64(bits.LeadingZeros32(uint32(x)))
		case ir.OpI32Ctz:
			z = uint64(bits.TrailingZeros32(uint32(x)))
		case ir.OpI32Add:
			z = uint64(uint32(x + y))
		case ir.OpI32Sub:
			z = uint64(uint32(x - y))
		case ir.OpI32Mul:
			z = uint64(uint32(x * y))
		case ir.OpI32Shl:
			z = uint64(uint32(x) << (y & 31))
		case ir.OpI32ShrS:
			z = uint64(uint32(int32(x) >> (y & 31)))
		case ir.OpI32ShrU:
			z = x >> (y & 31)
		case ir.OpI32Rotl:
			z = uint64(bits.RotateLeft32(uint32(x), int(y&31)))
		case ir.OpI32Rotr:
			z = uint64(bits.RotateLeft32(uint32(x), -int(y&31)))
		case ir.OpI32WrapI64:
			z = uint64(uint32(x))
		case ir.OpI32Extend8S:
			z = uint64(uint32(int8(x)))
		case ir.OpI32Extend16S:
			z = uint64(uint32(int16(x)))

		case ir.OpI64LtS:
			z = bit(int64(x) < int64(y))
		case ir.OpI64GtS:
			z = bit(int64(x) > int64(y))
		case ir.OpI64LeS:
			z = bit(int64(x) <= int64(y))
		case ir.OpI64GeS:
			z = bit(int64(x) >= int64(y))
		case ir.OpI64Clz:
			z = uint64(bits.LeadingZeros64(x))
		case ir.OpI64Ctz:
			z = uint64(bits.TrailingZeros64(x))
		case ir.OpI64Add:
			z = x + y
		case ir.OpI64Sub:
			z = x - y
		case ir.OpI64Mul:
			z = x * y
		case ir.OpI64Shl:
			z = x << (y & 63)
		case ir.OpI64ShrS:
			z = uint64(int64(x) >> (y & 63))
		case ir.OpI64ShrU:
			z = x >> (y & 63)
		case ir.OpI64Rotl:
			z = bits.RotateLeft64(x, int(y&63))
		case ir.OpI64Rotr:
			z = bits.RotateLeft64(x, -int(y&63))
		case ir.OpI64Extend8S:
			z = uint64(int8(x))
		case ir.OpI64Extend16S:
			z = uint64(int16(x))
		case ir.OpI64Extend32S, ir.OpI64ExtendI32S:
			z = uint64(int32(x))

		case ir.OpF32Eq:
			z = bit(f32(x) == f32(y))
		case ir.OpF32Ne:
			z = bit(f32(x) != f32(y))
		case ir.OpF32Lt:
			z = bit(f32(x) < f32(y))
		case ir.OpF32Gt:
			z = bit(f32(x) > f32(y))
		case ir.OpF32Le:
			z = bit(f32(x) <= f32(y))
		case ir.OpF32Ge:
			z = bit(f32(x) >= f32(y))
		case ir.OpF32Add:
			z = of32(f32(x) + f32(y))
		case ir.OpF32Sub:
			z = of32(f32(x) - f32(y))
		case ir.OpF32Mul:
			z = of32(f32(x) * f32(y))
		case ir.OpF32Div:
			z = of32(f32(x) / f32(y))

		case ir.OpF64Eq:
			z = bit(f64(x) == f64(y))
		case ir.OpF64Ne:
			z = bit(f64(x) != f64(y))
		case ir.OpF64Lt:
			z = bit(f64(x) < f64(y))
		case ir.OpF64Gt:
			z = bit(f64(x) > f64(y))
		case ir.OpF64Le:
			z = bit(f64(x) <= f64(y))
		case ir.OpF64Ge:
			z = bit(f64(x) >= f64(y))
		case ir.OpF64Add:
			z = of64(f64(x) + f64(y))
		case ir.OpF64Sub:
			z = of64(f64(x) - f64(y))
		case ir.OpF64Mul:
			z = of64(f64(x) * f64(y))
		case ir.OpF64Div:
			z = of64(f64(x) / f64(y))

		default:
			goto leave
		}
		r[in.d].lo = z
		continue
	jump:
		if pc > end {
			break
		}
		end += int(in.d) - pc
		pc = int(in.d)
	}
leave:
	return pc, end - pc
}

// ready reports whether n bytes can be written without a trap or the journal.
func (mem *Memory) ready(at, n uint64) bool {
	return at+n <= uint64(len(mem.data)) && mem.saved[at/ChunkSize] && mem.saved[(at+n-1)/ChunkSize]
}
