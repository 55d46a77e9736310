package heat

// What single instructions say about the code around them.

import (
	"strings"

	"wasm-outline/internal/fingerprint"
	"wasm-outline/ir"
)

type class uint8

const (
	plain class = iota
	structure
	// Code that multiplies, shifts, reads bytes or uses floats or vectors is
	// working through data. Code that only moves whole words is keeping books.
	arithmetic
	constant
	directCall
	indirectCall
)

type classes [ir.NumOpcodes]class

func classify() *classes {
	c := new(classes)
	for op := ir.OpInvalid + 1; op < ir.NumOpcodes; op++ {
		info := op.Info()
		_, name, _ := strings.Cut(info.Name, ".")
		switch {
		case op.Has(ir.EffectStructure):
			c[op] = structure
		case op.IsDirectCall():
			c[op] = directCall
		case op.Has(ir.EffectCall):
			c[op] = indirectCall
		case op == ir.OpI32Const, op == ir.OpI64Const:
			c[op] = constant
		case op.Has(ir.EffectWrite), info.Imm == ir.ImmMem && info.Width > 2, name == "const":
		case info.Imm == ir.ImmMem, info.Features&(ir.FeatureSIMD|ir.FeatureRelaxedSIMD) != 0, info.Name[0] == 'f':
			c[op] = arithmetic
		default:
			switch name {
			case "mul", "xor", "shl", "shr_s", "shr_u", "rotl", "rotr", "clz", "ctz", "popcnt":
				c[op] = arithmetic
			}
		}
	}
	return c
}

// highestAddress is beyond the static data of nearly every program.
const highestAddress = 1 << 24

// looksLikeAddress leaves out small numbers, large ones, single bits and masks.
func looksLikeAddress(x uint64) bool {
	isBit, isMask := x&(x-1) == 0, x&(x+1) == 0
	return fingerprint.LowestAddress <= x && x < highestAddress && !isBit && !isMask
}
