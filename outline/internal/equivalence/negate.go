package equivalence

// Negated conditions. "A br_if" does what "A eqz br_unless" would, if there were such an
// instruction. The check rewrites the old code to that form, which then matches an if.

import (
	"fmt"
	"sync"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
)

// unless, as the Aux of a br_if, says that it branches on zero. No decoded instruction has it.
const unless = 1

// integerPairs turns a table of operators' names into one of opcodes, for i32 and for i64.
func integerPairs(pairs map[string]string) func() map[ir.Opcode]ir.Opcode {
	return sync.OnceValue(func() map[ir.Opcode]ir.Opcode {
		byName, table := map[string]ir.Opcode{}, map[ir.Opcode]ir.Opcode{}
		for op := range ir.NumOpcodes {
			byName[op.String()] = op
		}
		for from, to := range pairs {
			table[byName["i32."+from]] = byName["i32."+to]
			table[byName["i64."+from]] = byName["i64."+to]
		}
		return table
	})
}

// complements gives, for each comparison of integers, the one that holds where it does not.
// Floats have none: with a NaN, both of two orders fail.
var complements = integerPairs(map[string]string{
	"eq": "ne", "lt_s": "ge_s", "lt_u": "ge_u", "gt_s": "le_s", "gt_u": "le_u",
	"ne": "eq", "ge_s": "lt_s", "ge_u": "lt_u", "le_s": "gt_s", "le_u": "gt_u",
})

// negate turns round the br_ifs at some offsets of the old body, and their conditions.
func (p *prover) negate(offsets []uint32) *Error {
	if len(offsets) == 0 {
		return nil
	}
	out := p.negated[:0]
	for _, in := range p.oldBody.Instrs {
		if len(offsets) == 0 || offsets[0] != in.Pos {
			out = append(out, in)
			continue
		}
		if in.Op != ir.OpBrIf { // so there is an instruction before it
			return &Error{OldOffset: in.Pos, Cause: fmt.Sprintf("%s has no condition to negate", in.Op)}
		}
		last := slice.Last(out)
		if complement, ok := complements()[last.Op]; ok {
			last.Op = complement
		} else if last.Op == ir.OpI32Eqz {
			slice.Pop(&out)
		} else {
			out = append(out, ir.Instr{Op: ir.OpI32Eqz, Pos: in.Pos})
		}
		in.Aux = unless
		out, offsets = append(out, in), offsets[1:]
	}
	p.oldBody.Instrs, p.negated = out, p.oldBody.Instrs
	return nil
}
