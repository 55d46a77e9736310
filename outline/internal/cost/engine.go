package cost

// What an optimising compiler loses, beside the call itself. The figures are V8's
// TurboFan's, from timing a tiny loop with each operand as a constant and as a parameter.
// Its baseline compiler, wazero and interpreters specialise on no constant.

import (
	"math/bits"
	"slices"

	"wasm-outline/internal/scratch"
	"wasm-outline/ir"
)

// A call costs one instruction more for so many bytes of code, since a large program misses the caches.
const codePerMiss, mostMisses = 1_000_000, 6

// LengthCost returns what a call costs more for the bytes of its helper. An engine inlines a
// short helper again, whereas a long one stays a real call.
func (m *Model) LengthCost(bytes int) int {
	const bytesPerInstruction, most = 6, 40
	if !targets[m.Goal.Target].inlines {
		return 0
	}
	return min(bytes/bytesPerInstruction, most)
}

// What an instruction takes more, in plain instructions, where its last operand is
// no longer a constant. A call of 4 cycles counts as 6.
const (
	divisionLoss = 15 // it was a multiplication or a shift
	bulkLoss     = 16 // it was a few loads and stores
	arrayLoss    = 5
	multiplyLoss = 3 // it was a shift or a lea
	shiftLoss    = 2 // of a vector

	// longestInline is the most bytes or elements that are copied or filled in line.
	longestInline = 255
)

func lossOf(op ir.Opcode) int {
	switch op {
	case ir.OpI32DivS, ir.OpI32DivU, ir.OpI32RemS, ir.OpI32RemU,
		ir.OpI64DivS, ir.OpI64DivU, ir.OpI64RemS, ir.OpI64RemU, ir.OpF32Div, ir.OpF64Div:
		return divisionLoss
	case ir.OpMemoryCopy, ir.OpMemoryFill:
		return bulkLoss
	case ir.OpArrayCopy, ir.OpArrayFill:
		return arrayLoss
	case ir.OpI32Mul, ir.OpI64Mul:
		return multiplyLoss
	case ir.OpI8x16Shl, ir.OpI8x16ShrS, ir.OpI8x16ShrU, ir.OpSelect:
		return shiftLoss
	}
	return 0
}

// Specialises reports whether op can be quicker on a constant.
func Specialises(op ir.Opcode) bool { return lossOf(op) > 0 }

// gainsBy reports whether op is quicker on this very constant.
func gainsBy(op ir.Opcode, value uint64) bool {
	const f32Fraction, f64Fraction = 1<<23 - 1, 1<<52 - 1
	switch op {
	case ir.OpF32Div:
		return value&f32Fraction == 0
	case ir.OpF64Div:
		return value&f64Fraction == 0
	case ir.OpI32Mul, ir.OpI64Mul:
		return bits.OnesCount64(value&^1) <= 1 || bits.OnesCount64(value+1) == 1
	case ir.OpMemoryCopy, ir.OpMemoryFill, ir.OpArrayCopy, ir.OpArrayFill:
		return value <= longestInline
	}
	return true
}

// A ConstantUse is an instruction that an engine specialises on a constant.
type ConstantUse struct {
	// At is its index. The instructions in [From, To) compute the constant, which may
	// come to it through a local.
	At, From, To int32
	// Loss is the price of its no longer being one.
	Loss Score
}

// estimatedTurns is how much more often a loop is taken to turn than the static
// estimate says. That is an average over loops of which most never run, and the
// loss here can be most of the time of one that does.
const estimatedTurns = 32

// A ConstantFinder finds the uses in one function after another. Its zero value is ready.
type ConstantFinder struct {
	stack  []constantCode // the top of it, in straight-line code
	writes []uint8        // by local, up to 2
	locals []constantCode
	open   []bool // by construct: whether it is in a loop
	uses   []ConstantUse
}

// constantCode is the instructions that compute a value, or empty if that is no constant.
type constantCode struct{ from, to int32 }

// longestConstant bounds those instructions.
const longestConstant = 16

// Find returns the uses in a function, in order, in a slice that it will use again.
// There are none where prices is nil.
func (c *ConstantFinder) Find(model *Model, m *ir.Module, f *ir.Func, prices []Price) []ConstantUse {
	c.uses = c.uses[:0]
	specialises := func(in ir.Instr) bool { return Specialises(in.Op) }
	if prices == nil || !targets[model.Goal.Target].optimises || !slices.ContainsFunc(f.Instrs, specialises) {
		return nil
	}
	c.countWrites(m, f)
	c.stack, c.open = c.stack[:0], append(c.open[:0], false)
	for i, in := range f.Instrs {
		if loss := lossOf(in.Op); loss > 0 {
			if c.open[len(c.open)-1] && !model.Goal.Profiled {
				loss *= estimatedTurns
			}
			c.use(f.Instrs, int32(i), prices[i].Times(loss))
		}
		c.step(in, int32(i))
	}
	return c.uses
}

func (c *ConstantFinder) countWrites(m *ir.Module, f *ir.Func) {
	n := m.NumLocals(f)
	c.writes, c.locals = scratch.Zeroed(c.writes, n), scratch.Zeroed(c.locals, n)
	for param := range m.Types[f.Type].Params {
		c.writes[param] = 1
	}
	for _, in := range f.Instrs {
		if in.Op.WritesLocal() {
			c.writes[in.Imm] = min(c.writes[in.Imm]+1, 2)
		}
	}
}

func (c *ConstantFinder) peek(depth int) constantCode {
	if depth >= len(c.stack) {
		return constantCode{}
	}
	return c.stack[len(c.stack)-1-depth]
}

func (c *ConstantFinder) pop(n int) { c.stack = c.stack[:max(len(c.stack)-n, 0)] }

func (c *ConstantFinder) use(instrs []ir.Instr, at int32, loss Score) {
	op, operand := instrs[at].Op, c.peek(0)
	if operand == (constantCode{}) && (op == ir.OpI32Mul || op == ir.OpI64Mul) {
		operand = c.peek(1)
	}
	if length := operand.to - operand.from; length > 1 || length == 1 && gainsBy(op, instrs[operand.from].Imm) {
		c.uses = append(c.uses, ConstantUse{At: at, From: operand.from, To: operand.to, Loss: loss})
	}
}

func (c *ConstantFinder) step(in ir.Instr, at int32) {
	switch info := in.Op.Info(); {
	case in.Op.IsNumberConst():
		c.stack = append(c.stack, constantCode{at, at + 1})
	case in.Op == ir.OpLocalGet:
		c.stack = append(c.stack, c.locals[in.Imm])
	case in.Op.IsLocal():
		if c.writes[in.Imm] == 1 {
			c.locals[in.Imm] = c.peek(0)
		}
		if in.Op == ir.OpLocalSet {
			c.pop(1)
		}
	case info.Fixed && len(info.Out) == 1:
		result := c.combine(info, at)
		c.pop(len(info.In))
		c.stack = append(c.stack, result)
	case info.Effects&ir.EffectOpens != 0:
		c.stack, c.open = c.stack[:0], append(c.open, c.open[len(c.open)-1] || in.Op == ir.OpLoop)
	case info.Effects&ir.EffectCloses != 0:
		c.stack, c.open = c.stack[:0], c.open[:len(c.open)-1]
	default:
		c.stack = c.stack[:0]
	}
}

// combine returns the result of an operator, which is a constant if its operands are.
func (c *ConstantFinder) combine(info *ir.OpInfo, at int32) constantCode {
	if len(info.In) == 0 || info.Effects&(ir.EffectRead|ir.EffectWrite) != 0 {
		return constantCode{}
	}
	from := at
	for depth := range info.In {
		operand := c.peek(depth)
		if operand == (constantCode{}) {
			return operand
		}
		from = min(from, operand.from)
	}
	if at-from >= longestConstant {
		return c.peek(0)
	}
	return constantCode{from, at + 1}
}

// floatCallPercent is what a call costs where floats or vectors are live across it,
// against a plain one. No register keeps those, so they go to memory and back.
const floatCallPercent = 250

// priceLiveFloats raises the prices in each loop that keeps floats or vectors in locals.
func priceLiveFloats(f *ir.Func, signature *ir.Type, prices []Price) {
	isFloat := func(t ir.ValType) bool { return t == ir.F32 || t == ir.F64 || t == ir.V128 }
	hasFloats := slices.ContainsFunc(signature.Params, isFloat) ||
		slices.ContainsFunc(f.Locals, func(l ir.Locals) bool { return isFloat(l.Type) })
	if !hasFloats {
		return
	}
	start, depth, computes := 0, 0, false // of the current outermost loop
	for i, in := range f.Instrs {
		switch info := in.Op.Info(); {
		case depth == 0 && in.Op == ir.OpLoop:
			start, depth, computes = i, 1, false
		case depth == 0:
		case info.Effects&ir.EffectOpens != 0:
			depth++
		case info.Effects&ir.EffectCloses != 0:
			depth--
			for j := start + 1; j < i && depth == 0 && computes; j++ {
				prices[j] = Price(min(int(prices[j])*floatCallPercent/100, int(maxPrice)))
			}
		case len(info.In) == 2 && len(info.Out) == 1 && isFloat(info.Out[0]):
			computes = true
		}
	}
}
