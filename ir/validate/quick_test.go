package validate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"wasm-outline/ir"
)

func TestTheQuickWayAgreesWithTheGeneral(t *testing.T) {
	nonNull := ir.Ref(ir.HeapFunc, false)
	types := []ir.ValType{ir.I32, ir.I32, ir.I64, ir.F32, ir.F64, ir.V128, nonNull}
	locals := []ir.Locals{{Count: 1, Type: ir.I64}, {Count: 1, Type: nonNull}, {Count: 1, Type: ir.I32}}
	immediates := []uint64{0, 1, 2, 3, 4, math.MaxUint32, math.MaxUint32 + 1}
	random, valid := rand.New(rand.NewPCG(1, 1)), 0
	var narrow, wide ir.Memory
	wide.Is64 = true
	for _, memories := range [][]ir.Memory{nil, {narrow, wide}, {wide, narrow}} {
		env := &Env{Module: &ir.Module{Memories: memories}}
		for op := ir.OpInvalid + 1; op < ir.NumOpcodes; op++ {
			if rulesForMemory32()[op] == (rule{}) {
				continue
			}
			for range 40 {
				in := ir.Instr{Op: op, Imm: immediates[random.IntN(len(immediates))]}
				if op.Info().Imm == ir.ImmMem {
					in = ir.NewMem(op,
						ir.MemArg{Offset: in.Imm, Align: random.Uint32N(5), Memory: random.Uint32N(5) / 2})
				}
				stack := []ir.ValType{types[random.IntN(len(types))], types[random.IntN(len(types))]}[random.IntN(3):]
				for _, t := range op.Info().In {
					if t != ir.Addr && random.IntN(4) > 0 {
						stack = append(stack, t)
					}
				}
				floor := random.IntN(len(stack)+1) * random.IntN(2)
				after := func(step func(*Checker, *ir.Code, ir.Instr) error) string {
					c := env.NewChecker()
					c.Begin([]ir.ValType{nonNull}, locals, nil)
					c.pushAll(stack[:floor])
					c.open(ir.OpBlock, nil, nil, stack[floor:])
					if err := step(c, nil, in); err != nil {
						return err.Error()
					}
					valid++
					return fmt.Sprint(c.Stack(), c.Low(), c.Operands(), c.writes)
				}
				require.Equal(t, after((*Checker).general), after((*Checker).Step), "%v on %v", in, stack)
			}
		}
	}
	require.Greater(t, valid, 10_000)
}
