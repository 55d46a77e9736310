package interp

// The vector instructions. Their names are regular, as in
// i16x8.extmul_low_i8x16_s: a shape, an operation, a half, the operands' shape,
// a sign. So each operation is defined once for all shapes, and most by the
// scalar instruction of the same name.

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"wasm-outline/ir"
)

// A vectorFunc computes a result from the operands v and a lane index.
type vectorFunc func(v []slot, lane uint) slot

// A laneFunc computes lane i of a result.
type laneFunc func(v []slot, i uint) int64

func (m *machine) vector(in *instr, v []slot) {
	const fuel = 4 // a vector takes longer than a number
	m.store.fuel -= fuel
	switch info := in.op.Info(); {
	case in.op == ir.OpV128Const: // the low half is in place
		v[0].hi = in.imm
	case info.Effects&ir.EffectWrite != 0:
		to := m.fn.inst.Memories[in.memory].writable(effective(v[0].lo, in.imm), uint64(info.Width))
		if info.Imm == ir.ImmMemLane {
			v[1].lo = v[1].lane(8*uint(info.Width), uint(in.lane))
		}
		v[1].write(to)
	case info.Effects&ir.EffectRead != 0: // what was read takes the place of the address
		v[0] = readSlot(m.fn.inst.Memories[in.memory].readable(effective(v[0].lo, in.imm), uint64(info.Width)))
		fallthrough
	default:
		v[0] = vectorFuncs()[in.op](v, uint(in.lane))
	}
}

var vectorFuncs = sync.OnceValue(func() *[ir.NumOpcodes]vectorFunc {
	grammar := regexp.MustCompile(`^(?:v128|([if])(\d+)x\d+)\.` + // the result's shape
		`(?:relaxed_)?(.+?)(?:_(low|high))?` + // the operation, and the half that it reads
		`(?:_([if])(\d+)x\d+)?(?:_i7x16)?` + // the operands' shape
		`(_add)?(_s|_u)?(?:_zero)?$`)
	scalars, funcs := map[string]ir.Opcode{}, new([ir.NumOpcodes]vectorFunc)
	for op := range ir.NumOpcodes {
		if isScalar(op.Info()) {
			scalars[op.String()] = op
		}
	}
	for op := range ir.NumOpcodes {
		parts := grammar.FindStringSubmatch(op.String())
		if parts == nil || op == ir.OpV128Const || op.Has(ir.EffectWrite) {
			continue
		}
		n := vectorName{
			op: op, scalars: scalars, to: newShape(parts[1], parts[2]), verb: parts[3], half: parts[4],
			from: newShape(parts[5], parts[6]), accumulates: parts[7] != "", sign: parts[8],
		}
		funcs[op] = n.define()
	}
	return funcs
})

// A shape is a kind of lane, "i" or "f", and its width in bits.
type shape struct {
	kind  string
	width uint
}

func newShape(kind, width string) shape {
	n, _ := strconv.Atoi(width) // 0 where the name has no shape
	return shape{kind, uint(n)}
}

func (s shape) String() string { return s.kind + strconv.Itoa(int(s.width)) }

// A vectorName is an instruction's name taken apart.
type vectorName struct {
	op               ir.Opcode
	scalars          map[string]ir.Opcode
	to, from         shape
	verb, half, sign string
	accumulates      bool
}

func (s slot) lane(width, i uint) uint64 {
	if width*i >= 64 {
		return s.hi >> (width*i - 64) & mask(width)
	}
	return s.lo >> (width * i) & mask(width)
}

// read returns a lane, extended as the instruction's sign says.
func (n vectorName) read(s slot, width, i uint) int64 {
	if n.sign == "_s" {
		return signExtend(s.lane(width, i), width)
	}
	return int64(s.lane(width, i))
}

// eachLane defines an instruction by what it puts in lane i.
func eachLane(width uint, f laneFunc) vectorFunc {
	return func(v []slot, _ uint) (out slot) {
		for i := range 64 / width {
			out.lo |= uint64(f(v, i)) & mask(width) << (width * i)
			out.hi |= uint64(f(v, i+64/width)) & mask(width) << (width * i)
		}
		return out
	}
}

func (s slot) withLane(width, i uint, x uint64) slot {
	var b [16]byte
	s.write(b[:])
	slot{lo: x}.write(b[i*width/8:][:width/8])
	return readSlot(b[:])
}

func (n vectorName) saturate(x int64) int64 {
	most := int64(mask(n.to.width))
	if n.sign == "_s" {
		return max(-most/2-1, min(x, most/2))
	}
	return max(0, min(x, most))
}

func (n vectorName) scalar(name string) ir.Opcode {
	op, ok := n.scalars[name]
	if !ok {
		undefined(n.op)
	}
	return op
}

func (n vectorName) define() vectorFunc {
	if n.op.Has(ir.EffectRead) {
		return n.load()
	}
	if f := n.whole(); f != nil {
		return f
	}
	switch {
	case n.from.kind == "f" || n.from.kind == "i" && n.to.kind == "f":
		return n.conversion()
	case n.from.kind == "i":
		return eachLane(n.to.width, n.resize())
	case n.to.kind == "f":
		return eachLane(n.to.width, n.float())
	}
	return eachLane(n.to.width, n.integer())
}

func (n vectorName) load() vectorFunc {
	width := 8 * uint(n.op.Info().Width)
	switch {
	case strings.HasSuffix(n.verb, "_lane"):
		return func(v []slot, lane uint) slot { return v[1].withLane(width, lane, v[0].lo) }
	case strings.HasSuffix(n.verb, "_splat"):
		return splat(width)
	case n.sign != "": // such as load16x4_s
		width /= uint(n.verb[len(n.verb)-1] - '0')
		return eachLane(2*width, func(v []slot, i uint) int64 { return n.read(v[0], width, i) })
	}
	return func(v []slot, _ uint) slot { return v[0] }
}

func splat(width uint) vectorFunc {
	return eachLane(width, func(v []slot, _ uint) int64 { return int64(v[0].lo) })
}

func bitwise(f func(x, y uint64) uint64) vectorFunc {
	return func(v []slot, _ uint) slot { return slot{f(v[0].lo, v[1].lo), f(v[0].hi, v[1].hi)} }
}

// whole defines the instructions that do not go lane by lane, and is nil for others.
func (n vectorName) whole() vectorFunc {
	width := n.to.width
	switch n.verb {
	case "not":
		return func(v []slot, _ uint) slot { return slot{^v[0].lo, ^v[0].hi} }
	case "and":
		return bitwise(func(x, y uint64) uint64 { return x & y })
	case "andnot":
		return bitwise(func(x, y uint64) uint64 { return x &^ y })
	case "or":
		return bitwise(func(x, y uint64) uint64 { return x | y })
	case "xor":
		return bitwise(func(x, y uint64) uint64 { return x ^ y })
	case "bitselect", "laneselect":
		return func(v []slot, _ uint) slot {
			return slot{v[0].lo&v[2].lo | v[1].lo&^v[2].lo, v[0].hi&v[2].hi | v[1].hi&^v[2].hi}
		}
	case "any_true":
		return func(v []slot, _ uint) slot { return slot{lo: bit(v[0].lo|v[0].hi != 0)} }
	case "all_true":
		return func(v []slot, _ uint) slot {
			all := true
			for i := range 128 / width {
				all = all && v[0].lane(width, i) != 0
			}
			return slot{lo: bit(all)}
		}
	case "bitmask":
		return func(v []slot, _ uint) (out slot) {
			for i := range 128 / width {
				out.lo |= v[0].lane(width, i) >> (width - 1) << i
			}
			return out
		}
	case "splat":
		return splat(width)
	case "extract_lane":
		return func(v []slot, lane uint) slot {
			return slot{lo: uint64(n.read(v[0], width, lane)) & mask(max(width, 32))}
		}
	case "replace_lane":
		return func(v []slot, lane uint) slot { return v[0].withLane(width, lane, v[1].lo) }
	case "shuffle":
		return func(v []slot, _ uint) slot { return pick(v[2], v[0], v[1]) }
	case "swizzle":
		return func(v []slot, _ uint) slot { return pick(v[1], v[0], slot{}) }
	}
	return nil
}

// pick takes each byte from the 32 of x and y, or zero for an index beyond them.
func pick(indices, x, y slot) slot {
	var from [256]byte
	var to [16]byte
	x.write(from[:])
	y.write(from[16:])
	for i := range uint(16) {
		to[i] = from[indices.lane(8, i)]
	}
	return readSlot(to[:])
}

func (n vectorName) integer() laneFunc {
	width := n.to.width
	binary := func(f func(x, y int64) int64) laneFunc {
		return func(v []slot, i uint) int64 { return f(n.read(v[0], width, i), n.read(v[1], width, i)) }
	}
	switch n.verb {
	case "neg":
		return func(v []slot, i uint) int64 { return -n.read(v[0], width, i) }
	case "abs":
		return func(v []slot, i uint) int64 {
			x := signExtend(v[0].lane(width, i), width)
			return max(x, -x)
		}
	case "min":
		return binary(func(x, y int64) int64 { return min(x, y) })
	case "max":
		return binary(func(x, y int64) int64 { return max(x, y) })
	case "avgr":
		return binary(func(x, y int64) int64 { return (x + y + 1) / 2 })
	case "add_sat":
		return binary(func(x, y int64) int64 { return n.saturate(x + y) })
	case "sub_sat":
		return binary(func(x, y int64) int64 { return n.saturate(x - y) })
	case "q15mulr_sat", "q15mulr":
		return binary(func(x, y int64) int64 { return n.saturate((x*y + 1<<14) >> 15) })
	}
	op := n.scalar("i64." + n.verb + n.sign)
	switch info := op.Info(); {
	case len(info.In) == 1:
		return func(v []slot, i uint) int64 { return int64(apply(op, v[0].lane(width, i), 0)) }
	case n.op.Info().In[1] == ir.I32: // a shift
		return func(v []slot, i uint) int64 {
			return int64(apply(op, uint64(n.read(v[0], width, i)), v[1].lo%uint64(width)))
		}
	case info.Out[0] == ir.I32: // a comparison
		return binary(func(x, y int64) int64 { return -int64(apply(op, uint64(x), uint64(y))) })
	}
	return binary(func(x, y int64) int64 { return int64(apply(op, uint64(x), uint64(y))) })
}

// resize defines the instructions between integer lanes of different widths.
func (n vectorName) resize() laneFunc {
	width, lanes := n.from.width, 128/n.to.width
	var first uint
	if n.half == "high" {
		first = lanes
	}
	product := func(v []slot, i uint) int64 { return n.read(v[0], width, i) * n.read(v[1], width, i) }
	switch n.verb {
	case "narrow":
		return func(v []slot, i uint) int64 {
			return n.saturate(signExtend(v[i/(lanes/2)].lane(width, i%(lanes/2)), width))
		}
	case "extend":
		return func(v []slot, i uint) int64 { return n.read(v[0], width, first+i) }
	case "extmul":
		return func(v []slot, i uint) int64 { return product(v, first+i) }
	case "extadd_pairwise":
		return func(v []slot, i uint) int64 { return n.read(v[0], width, 2*i) + n.read(v[0], width, 2*i+1) }
	case "dot":
		pair := func(v []slot, i uint) int64 { return product(v, 2*i) + product(v, 2*i+1) }
		if width == 16 {
			return pair
		}
		half := vectorName{to: shape{width: 16}, sign: "_s"} // the relaxed ones saturate each pair
		if !n.accumulates {
			return func(v []slot, i uint) int64 { return half.saturate(pair(v, i)) }
		}
		return func(v []slot, i uint) int64 {
			return half.saturate(pair(v, 2*i)) + half.saturate(pair(v, 2*i+1)) + n.read(v[2], 32, i)
		}
	}
	undefined(n.op)
	return nil
}

func (n vectorName) float() laneFunc {
	width, prefix := n.to.width, n.to.String()+"."
	switch n.verb {
	case "pmin", "pmax":
		better := n.scalar(prefix + map[string]string{"pmin": "lt", "pmax": "gt"}[n.verb])
		return func(v []slot, i uint) int64 {
			return int64(v[apply(better, v[1].lane(width, i), v[0].lane(width, i))].lane(width, i))
		}
	case "madd", "nmadd": // not fused
		mul, add, negate := n.scalar(prefix+"mul"), n.scalar(prefix+"add"), bit(n.verb == "nmadd")<<(width-1)
		return func(v []slot, i uint) int64 {
			return int64(apply(add, apply(mul, v[0].lane(width, i)^negate, v[1].lane(width, i)), v[2].lane(width, i)))
		}
	}
	op := n.scalar(prefix + n.verb)
	last, compares := len(op.Info().In)-1, op.Info().Out[0] == ir.I32
	return func(v []slot, i uint) int64 {
		z := int64(apply(op, v[0].lane(width, i), v[last].lane(width, i)))
		if compares {
			return -z
		}
		return z
	}
}

// conversion converts the low lanes, as many as both shapes have, and zeroes the rest.
func (n vectorName) conversion() vectorFunc {
	if n.verb == "trunc" {
		n.verb = "trunc_sat"
	}
	op := n.scalar(n.to.String() + "." + n.verb + "_" + n.from.String() + n.sign)
	return eachLane(n.to.width, func(v []slot, i uint) int64 {
		if i >= 128/n.from.width {
			return 0
		}
		return int64(apply(op, v[0].lane(n.from.width, i), 0))
	})
}
