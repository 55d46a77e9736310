package cost_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/text"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/heat"
	"wasm-outline/outline/internal/host"
)

func model(goal cost.Goal) *cost.Model { return cost.New(goal, new(ir.Module), nil) }

func parse(t *testing.T, source string) *ir.Module {
	m, err := text.Parse([]byte(source))
	require.NoError(t, err)
	return m
}

func TestByteCostsAreThoseOfTheEncoder(t *testing.T) {
	grown := func(before, after string) int {
		return len(binary.Encode(parse(t, after))) - len(binary.Encode(parse(t, before)))
	}
	assert.Equal(t, cost.EmptyFuncBytes, grown("(func)", "(func) (func)"))
	assert.Equal(t, cost.BlockBytes, grown("(func)", "(func block end)"))
	assert.Equal(t, cost.AccessBytes+cost.BareBytes, grown("(func (param i32))", "(func (param i32) local.get 0 drop)"))
	assert.Equal(t, cost.FlagBytes+cost.BranchBytes, grown("(func)", "(func i32.const 1 br_if 0)"))
	assert.Equal(t, cost.TypeBytes([]ir.ValType{ir.I32, ir.F64}, []ir.ValType{ir.I64}),
		grown("(func)", "(type (func)) (type (func (param i32 f64) (result i64))) (func)"))
	const global = "(global f64 (f64.const 0))"
	assert.Equal(t, cost.Zero(ir.F64).GlobalBytes(), grown(global, global+global))
}

func TestAHelperTakesAShortIndexOnlyFromOneWithFewerUses(t *testing.T) {
	indices := cost.NewIndices(slices.Repeat([]int{10}, 127), 0)
	call := func(sites int) [2]int {
		size, displaced := indices.Call(sites)
		return [2]int{size, displaced}
	}
	assert.Equal(t, [2]int{2, 0}, call(2))
	indices.Add(5)
	assert.Equal(t, [2]int{3, 0}, call(5))
	assert.Equal(t, [2]int{2, 5}, call(6))
}

func TestRankMovesOnlyWhatMayMove(t *testing.T) {
	uses := make([]int, 200)
	uses[150], uses[199] = 9, 5
	order, classes := cost.Rank(uses, 126)
	assert.Equal(t, []uint32{125, 150, 199, 126}, order[125:129])
	assert.Equal(t, []uint32{150, 199}, classes[0])
}

func TestRoomIsWithinEachLimitThatTheInputKeeps(t *testing.T) {
	room := cost.Room(host.Limits{Funcs: 90, DefinedFuncs: 80, TotalParams: 300, Globals: 990},
		host.Limits{Funcs: 100, DefinedFuncs: 85, TotalParams: 400})
	assert.Equal(t, []int{5, 100, 10}, []int{room.Funcs, room.Params, room.Globals})
	assert.Equal(t, ir.MaxGlobals-1001, cost.Room(host.Limits{Globals: 1001}, host.Limits{}).Globals)
	assert.False(t, room.Covers(cost.Helper(101)))
}

func TestGoalsSetTheModel(t *testing.T) {
	assert.Zero(t, model(cost.Goal{Smallest: true}).Weight)
	assert.Zero(t, model(cost.Goal{Uncompressed: true}).Charges)
	ram := cost.Charges{PerHelper: cost.HelperRAM, Global: cost.GlobalRAM}
	assert.Equal(t, ram, model(cost.Goal{Target: cost.Embedded, RAMPercent: 100}).Charges)
	assert.Greater(t, model(cost.Goal{Target: cost.Contract}).CallCost, 4*model(cost.Goal{}).CallCost)
	assert.Zero(t, model(cost.Goal{Target: cost.Embedded, Objective: cost.Gzip}).Naming.Spare)
	assert.Greater(t, model(cost.Goal{Target: cost.Embedded, Profiled: true}).Weight,
		model(cost.Goal{Target: cost.Embedded}).Weight)
}

func TestConstantUses(t *testing.T) {
	for code, want := range map[string][][3]int32{
		"local.get 0 i32.const 10 i32.div_u":                                         {{2, 1, 2}},
		"i32.const 10 local.get 0 i32.div_u":                                         nil,
		"i32.const 8 local.get 0 i32.mul":                                            {{2, 0, 1}},
		"local.get 0 i32.const 1234567 i32.mul":                                      nil,
		"local.get 0 i32.const 2 i32.const 3 i32.add i32.rem_s":                      {{4, 1, 4}},
		"i32.const 7 local.set 1 local.get 0 local.get 1 i32.div_u":                  {{4, 0, 1}},
		"i32.const 7 local.tee 1 local.set 1 local.get 0 local.get 1 i32.div_u":      nil,
		"local.get 0 local.get 0 i32.const 16 memory.copy local.get 0":               {{3, 2, 3}},
		"local.get 0 local.get 0 i32.const 4096 memory.copy local.get 0":             nil,
		"local.get 0 i32.const 8 i32.load i32.div_u":                                 nil,
		"f32.const 1 f32.const 3 f32.div f32.const 0.25 f32.div i32.reinterpret_f32": {{4, 3, 4}},
	} {
		m := parse(t, "(memory 1) (func (param i32) (result i32) (local i32) "+code+")")
		prices := slices.Repeat([]cost.Price{1}, len(m.Funcs[0].Instrs))
		var got [][3]int32
		for _, use := range new(cost.ConstantFinder).Find(model(cost.Goal{}), m, &m.Funcs[0], prices) {
			got = append(got, [3]int32{use.At, use.From, use.To})
		}
		assert.Equal(t, want, got, code)
		assert.Empty(t, new(cost.ConstantFinder).Find(model(cost.Goal{Target: cost.Embedded}), m, &m.Funcs[0], prices))
	}
}

func TestACallCostsMoreInALoopOnFloats(t *testing.T) {
	m := parse(t, "(func (param f32) nop loop local.get 0 local.get 0 f32.add local.set 0 end loop nop end)")
	runs := slices.Repeat([]heat.Heat{heat.Mean}, len(m.Funcs[0].Instrs))
	prices := model(cost.Goal{Weight: new(int64(10))}).Prices(&m.Funcs[0], m.FuncType(0), runs)
	assert.Equal(t, []cost.Price{10, 10, 25, 25, 25, 25, 10, 10, 10, 10, 10}, prices)
}

func TestOnlyAnEngineThatInlinesPricesACallByItsHelpersLength(t *testing.T) {
	browser, standalone := model(cost.Goal{}), model(cost.Goal{Target: cost.Standalone})
	assert.Zero(t, browser.LengthCost(5))
	assert.Greater(t, browser.CallCost+browser.LengthCost(200), standalone.CallCost)
	assert.Less(t, browser.CallCost+browser.LengthCost(20), standalone.CallCost/4)
	assert.Zero(t, standalone.LengthCost(200))
}

func TestAnObjectiveWeighsSpeedAsTheDefaultDoes(t *testing.T) {
	for _, target := range []cost.Target{cost.Compiler, cost.Web, cost.Standalone} {
		objective := model(cost.Goal{Target: target, Objective: cost.Brotli})
		assert.Equal(t, model(cost.Goal{Target: target}).Weight, objective.Weight)
	}
}
