package interp

// The scalar instructions that are too rare or too long for the loop.
// https://webassembly.github.io/spec/core/exec/numerics.html

import (
	"math"
	"math/bits"
	"strings"

	"wasm-outline/ir"
)

const (
	nan32  = 0x7fc00000
	nan64  = 0x7ff8 << 48
	sign32 = 1 << 31
	sign64 = 1 << 63
)

func f32(x uint64) float32 { return math.Float32frombits(uint32(x)) }
func f64(x uint64) float64 { return math.Float64frombits(x) }

// of32 returns the bits of an arithmetic result. Processors differ in the NaNs that they make.
func of32(f float32) uint64 {
	if f != f {
		return nan32
	}
	return uint64(math.Float32bits(f))
}

func of64(f float64) uint64 {
	if f != f {
		return nan64
	}
	return math.Float64bits(f)
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

func mask(width uint) uint64 { return math.MaxUint64 >> (64 - width) }

func signExtend(x uint64, width uint) int64 { return int64(x<<(64-width)) >> (64 - width) }

// apply runs any scalar instruction of one or two operands and one result.
func apply(op ir.Opcode, x, y uint64) uint64 {
	code := [2]instr{{op: op, b: 1, imm: y}}
	slots := [2]slot{{lo: x}}
	if next, _ := loop(code[:], 0, slots[:], nil, 1); next == 1 {
		return number(op, x, y)
	}
	return slots[0].lo
}

func number(op ir.Opcode, x, y uint64) uint64 {
	switch op {
	case ir.OpI32Popcnt, ir.OpI64Popcnt:
		return uint64(bits.OnesCount64(x))
	case ir.OpI32DivU, ir.OpI64DivU:
		return x / divisor(y)
	case ir.OpI32RemU, ir.OpI64RemU:
		return x % divisor(y)
	case ir.OpI32DivS:
		return divide(x, y, 32)
	case ir.OpI64DivS:
		return divide(x, y, 64)
	case ir.OpI32RemS:
		return uint64(uint32(int32(x) % int32(divisor(y))))
	case ir.OpI64RemS:
		return uint64(int64(x) % int64(divisor(y)))

	case ir.OpF32Abs:
		return x &^ sign32
	case ir.OpF64Abs:
		return x &^ sign64
	case ir.OpF32Neg:
		return x ^ sign32
	case ir.OpF64Neg:
		return x ^ sign64
	case ir.OpF32Copysign:
		return x&^sign32 | y&sign32
	case ir.OpF64Copysign:
		return x&^sign64 | y&sign64
	case ir.OpF32Min:
		return of32(min(f32(x), f32(y)))
	case ir.OpF64Min:
		return of64(min(f64(x), f64(y)))
	case ir.OpF32Max:
		return of32(max(f32(x), f32(y)))
	case ir.OpF64Max:
		return of64(max(f64(x), f64(y)))
	case ir.OpF32Ceil, ir.OpF32Floor, ir.OpF32Trunc, ir.OpF32Nearest, ir.OpF32Sqrt:
		// An f64 has bits enough that rounding twice does no harm.
		wide := number(op-ir.OpF32Ceil+ir.OpF64Ceil, conversion(ir.OpF64PromoteF32, x), 0)
		return conversion(ir.OpF32DemoteF64, wide)
	case ir.OpF64Ceil:
		return of64(math.Ceil(f64(x)))
	case ir.OpF64Floor:
		return of64(math.Floor(f64(x)))
	case ir.OpF64Trunc:
		return of64(math.Trunc(f64(x)))
	case ir.OpF64Nearest:
		return of64(math.RoundToEven(f64(x)))
	case ir.OpF64Sqrt:
		return of64(math.Sqrt(f64(x)))
	}
	return conversion(op, x)
}

func divisor(y uint64) uint64 {
	if y == 0 {
		fail(TrapDivideByZero)
	}
	return y
}

func divide(x, y uint64, width uint) uint64 {
	if x == 1<<(width-1) && y == mask(width) {
		fail(TrapOverflow)
	}
	return uint64(signExtend(x, width)/signExtend(divisor(y), width)) & mask(width)
}

func conversion(op ir.Opcode, x uint64) uint64 {
	switch op {
	case ir.OpF32ConvertI32S:
		return of32(float32(int32(x)))
	case ir.OpF32ConvertI64S:
		return of32(float32(int64(x)))
	case ir.OpF32ConvertI32U, ir.OpF32ConvertI64U:
		return of32(float32(x))
	case ir.OpF64ConvertI32S:
		return of64(float64(int32(x)))
	case ir.OpF64ConvertI64S:
		return of64(float64(int64(x)))
	case ir.OpF64ConvertI32U, ir.OpF64ConvertI64U:
		return of64(float64(x))
	case ir.OpF32DemoteF64:
		return of32(float32(f64(x)))
	case ir.OpF64PromoteF32:
		return of64(float64(f32(x)))
	}
	if !strings.Contains(op.String(), ".trunc_") {
		undefined(op)
	}
	return truncate(op.Info(), x)
}

// truncate turns a float into an integer. Those that the table says cannot trap saturate.
func truncate(info *ir.OpInfo, x uint64) uint64 {
	signed := strings.HasSuffix(info.Name, "_s")
	f, width := f64(x), uint(8*widthOf(info.Out[0]))
	if info.In[0] == ir.F32 {
		f = float64(f32(x))
	}
	least, most, low, high := uint64(0), mask(width), 0.0, 2*float64(uint64(1)<<(width-1))
	if signed {
		least = most/2 + 1
		most /= 2
		low = -high / 2
		high /= 2
	}
	var saturated uint64
	trap := TrapOverflow
	f = math.Trunc(f)
	switch {
	case math.IsNaN(f):
		trap = TrapConversion
	case f < low:
		saturated = least
	case f >= high:
		saturated = most
	case signed:
		return uint64(int64(f)) & mask(width)
	default:
		return uint64(f)
	}
	if info.Effects&ir.EffectTrap != 0 {
		fail(trap)
	}
	return saturated
}

// wideArithmetic runs an instruction with a 128-bit result, low half first.
func wideArithmetic(op ir.Opcode, v []slot) {
	x, y := v[0].lo, v[1].lo
	var carry uint64
	switch op {
	case ir.OpI64Add128:
		v[0].lo, carry = bits.Add64(x, v[2].lo, 0)
		v[1].lo = y + v[3].lo + carry
	case ir.OpI64Sub128:
		v[0].lo, carry = bits.Sub64(x, v[2].lo, 0)
		v[1].lo = y - v[3].lo - carry
	case ir.OpI64MulWideU:
		v[1].lo, v[0].lo = bits.Mul64(x, y)
	case ir.OpI64MulWideS:
		v[1].lo, v[0].lo = bits.Mul64(x, y)
		// Read as unsigned, a negative factor is 2^64 too large, which adds the other to the high half.
		v[1].lo -= (x>>63)*y + (y>>63)*x
	default:
		undefined(op)
	}
}

// undefined marks an instruction that was added to the table but not here.
func undefined(op ir.Opcode) { panic("interp: no definition of " + op.String()) }
