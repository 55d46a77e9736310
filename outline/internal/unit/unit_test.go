package unit_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/debuginfo"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/text"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/input"
	"wasm-outline/outline/internal/unit"
)

func newUnit(t *testing.T, source string) *unit.Unit {
	m, err := text.Parse([]byte(source))
	require.NoError(t, err)
	in, err := input.Open(t.Context(), binary.Encode(m), debuginfo.Options{}, nil)
	require.NoError(t, err)
	u, err := unit.New(t.Context(), in, in.Model(cost.Goal{}), cost.NoLimits())
	require.NoError(t, err)
	return u
}

func TestANewInstructionTakesOverWhatIsKnownOfItsOrigin(t *testing.T) {
	u := newUnit(t, `(func (param $a i32) (param $b i32) local.get $a drop loop local.get $b br_if 0 end)`)
	u.RenameLocals(0, nil, func(access int) uint32 { return uint32(1 - access) })
	old, prices := slices.Clone(u.Module.Funcs[0].Instrs), slices.Clone(u.Funcs[0].Prices)
	require.Greater(t, prices[3], prices[0])

	u.NewEditor().Replace(0, []ir.Instr{{Op: ir.OpLocalGet}, {Op: ir.OpDrop}, {Op: ir.OpEnd}}, []int32{3, 3, 6})
	assert.Equal(t, old[3].Pos, u.Module.Funcs[0].Instrs[1].Pos)
	assert.Equal(t, []cost.Price{prices[3], prices[3], prices[6]}, u.Funcs[0].Prices)
	assert.Equal(t, [][]uint32{{1}}, u.Accesses())
}

func TestAHelperRunsAsOftenAsItsSitesAndKeepsItsPins(t *testing.T) {
	u := newUnit(t, `(func (export "f") nop nop)`)
	site := u.Funcs[0].Prices[0]
	index := u.AddFunc(nil, nil, new(unit.Helper))
	u.Module.Funcs[index].Instrs = []ir.Instr{{Op: ir.OpNop}, {Op: ir.OpNop}, {Op: ir.OpEnd}}
	u.DescribeHelper(index, []unit.Stretch{{At: 0}, {At: 1}}, 1, 1, []int{0})
	assert.Equal(t, []cost.Price{2 * site, 2 * site, 2 * site}, u.Funcs[index].Prices)
	assert.True(t, u.Pinned(index, 0, ir.Instr{Op: ir.OpNop}))
	assert.False(t, u.Pinned(index, 1, ir.Instr{Op: ir.OpNop}))
}

func TestReorderMovesEveryMention(t *testing.T) {
	u := newUnit(t, `(table funcref (elem 1)) (start 2) (func (export "f") call 1) (func call 2) (func)`)
	u.Witness.Wrapped = []uint32{2}
	u.Reorder([]uint32{2, 0, 1})
	m := u.Module
	assert.Equal(t, []uint32{1, 2, 0}, u.Witness.Funcs)
	assert.Equal(t, []uint32{0}, u.Witness.Wrapped)
	assert.Equal(t, []uint32{1, 2, 0, 2},
		[]uint32{m.Exports[0].Index, m.Elems[0].Funcs[0], *m.Start, m.Funcs[1].Instrs[0].Index()})
}
