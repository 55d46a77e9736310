package binary

import (
	"testing"

	"github.com/stretchr/testify/require"

	"wasm-outline/ir"
)

func TestShortFormsAgreeWithTheGeneralWay(t *testing.T) {
	padding := []ir.Instr{{Op: ir.OpNop}, {Op: ir.OpNop}, {Op: ir.OpNop}, {Op: ir.OpEnd}}
	for _, form := range shortByOpcode {
		if form.length == 0 {
			continue
		}
		cases := []ir.Instr{{Op: form.op}}
		for _, imm := range []uint64{1, 63, 64, 127, 128, 256, 1<<32 - 1} {
			switch form.length {
			case 2:
				cases = append(cases, ir.Instr{Op: form.op, Imm: imm})
			case 3:
				cases = append(cases, ir.NewMem(form.op, ir.MemArg{Offset: imm, Align: 7}),
					ir.NewMem(form.op, ir.MemArg{Offset: imm, Memory: 1}))
			}
		}
		code, want := ir.Code{Instrs: append(cases, padding...)}, []byte(nil)
		for i := range code.Instrs {
			code.Instrs[i].Pos = uint32(len(want))
			want = AppendInstr(want, &code, code.Instrs[i])
		}
		require.Equal(t, want, appendCode(nil, code), form.op)

		var read ir.Code
		r := NewReader(want, 0)
		r.code(&read)
		require.NoError(t, r.Err())
		require.Equal(t, code, read, form.op)
	}
}
