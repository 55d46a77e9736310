package outline_test

// What an engine or its host sees of an output, beyond its results: constants that it
// specialises on, return addresses, and the depth of its stack.

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir"
	"wasm-outline/outline"
)

func fault(t *testing.T, name string) []byte {
	data, err := os.ReadFile(filepath.Join("testdata", "faults", name))
	require.NoError(t, err)
	if filepath.Ext(name) == ".wat" {
		return assemble(t, string(data))
	}
	return data
}

// askV8 puts a question of engine.js about a module to V8's baseline compiler.
func askV8(t *testing.T, question string, module []byte) int {
	path := filepath.Join(t.TempDir(), "module.wasm")
	require.NoError(t, os.WriteFile(path, module, 0o644))
	out, err := exec.Command(testenv.Node(t), "--liftoff-only", "testdata/faults/engine.js", question,
		path).CombinedOutput()
	require.NoError(t, err, "%s", out)
	answer, err := strconv.Atoi(strings.TrimSpace(string(out)))
	require.NoError(t, err)
	return answer
}

// inHelpers counts the instructions in a result's helpers of which something is true.
func inHelpers(t *testing.T, r *outline.Result, match func(ir.Instr) bool) (n int) {
	m := decode(t, r.Module)
	for _, h := range r.Helpers {
		for _, in := range m.Funcs[h.Index].Instrs {
			if match(in) {
				n++
			}
		}
	}
	return n
}

// seesConstants reports whether the last operand of each op is a constant, directly or
// in a local that is written once.
func seesConstants(m *ir.Module, op ir.Opcode) bool {
	for _, f := range m.Funcs {
		for i, in := range f.Instrs {
			if in.Op != op {
				continue
			}
			operand := f.Instrs[i-1]
			if operand.Op == ir.OpLocalGet {
				write := slices.IndexFunc(f.Instrs[1:],
					func(w ir.Instr) bool { return w.Op == ir.OpLocalSet && w.Imm == operand.Imm })
				operand = f.Instrs[max(write, 0)]
			}
			if !operand.Op.IsNumberConst() {
				return false
			}
		}
	}
	return true
}

var filler = strings.Repeat("i32.const 70001 i32.xor i32.const 3 i32.rotl i32.const 90001 i32.add ", 8)

func TestALoopKeepsTheConstantsThatAnEngineSpecialisesOn(t *testing.T) {
	for name, c := range map[string]struct {
		op           ir.Opcode
		before, body string // N stands for a number that differs between the copies, and P for a power of two
	}{
		"division": {op: ir.OpI32DivU, body: "local.get 0 i32.const N i32.div_u local.set 0"},
		"remainder": {op: ir.OpI64RemS,
			body: "local.get 0 i64.extend_i32_u i64.const N i64.rem_s i32.wrap_i64 local.set 0"},
		"multiplication": {op: ir.OpI32Mul, body: "local.get 0 i32.const P i32.mul local.set 0"},
		"float division": {op: ir.OpF64Div,
			body: "local.get 0 f64.convert_i32_u f64.const P f64.div i32.trunc_f64_u local.set 0"},
		"copy": {op: ir.OpMemoryCopy, body: "local.get 0 local.get 1 i32.const N memory.copy"},
		"fill": {op: ir.OpMemoryFill, body: "local.get 0 local.get 1 i32.const N memory.fill"},
		"through a local": {op: ir.OpI32DivS, before: "i32.const N local.set 2",
			body: "local.get 0 local.get 2 i32.div_s local.set 0"},
		"a shared divisor": {op: ir.OpI32RemU,
			body: "local.get 0 i32.const 1000000007 i32.rem_u i32.load offset=N local.set 0"},
	} {
		t.Run(name, func(t *testing.T) {
			source := "(memory 1)"
			for i := range 20 {
				f := fmt.Sprintf(`(func (export "f%d") (param i32 i32) (result i32) (local i32)
					%s local.get 0 %s local.set 0
					loop %s local.get 1 i32.const 1 i32.sub local.tee 1 br_if 0 end local.get 0)`, i, c.before, filler,
					c.body)
				source += strings.NewReplacer("N", fmt.Sprint(3+i), "P", fmt.Sprint(2<<i)).Replace(f)
			}
			module := assemble(t, source)
			r := run(t, module, outline.Options{Uncompressed: true})
			assert.NotEmpty(t, r.Helpers)
			assert.True(t, seesConstants(decode(t, r.Module), c.op))
			assert.Less(t, run(t, module, outline.Options{Level: outline.Smallest}).After.File, r.After.File,
				"they have their price")
		})
	}
	assert.True(t, seesConstants(decode(t, run(t, fault(t, "hot-divisor.wat"), outline.Options{}).Module),
		ir.OpI32DivU))
}

func TestALongRepeatIsFoundAfterConstantsThatDiffer(t *testing.T) {
	source := ""
	for i := range 20 {
		source += fmt.Sprintf(`(func (export "f%d") (param i32) (result i32) (local i32)
			i32.const %d local.set 1 local.get 0 %s local.get 1 i32.mul local.get 1 i32.sub)`, i, 3+i, filler)
	}
	module := assemble(t, source)
	after := decode(t, run(t, module, outline.Options{Level: outline.Smallest}).Module)
	for _, f := range after.Funcs[:20] {
		assert.LessOrEqual(t, len(f.Instrs), 4, "two operands and a call")
	}
}

func TestAnInterpreterGetsNoNewElse(t *testing.T) {
	module := assemble(t, `(import "env" "f" (func))
		(func (export "g") (param i32) block local.get 0 if call 0 br 1 end call 0 call 0 end call 0)`)
	hasElse := func(opts outline.Options) bool {
		code := decode(t, run(t, module, opts).Module).Funcs[1].Instrs
		return slices.ContainsFunc(code, func(in ir.Instr) bool { return in.Op == ir.OpElse })
	}
	assert.True(t, hasElse(outline.Options{Level: outline.Smallest}))
	assert.False(t, hasElse(outline.Options{Level: outline.Smallest, Target: outline.Embedded}))
}

func TestDigitSumsKeepTheirDivisors(t *testing.T) {
	path := filepath.Join(t.TempDir(), "sums.wasm")
	out, err := exec.Command(testenv.Tool(t, "clang"), "--target=wasm32", "-O2", "-nostdlib", "-Wl,--no-entry",
		"testdata/faults/digit-sums.c", "-o", path).CombinedOutput()
	require.NoError(t, err, "%s", out)
	module, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.True(t, seesConstants(decode(t, run(t, module, outline.Options{}).Module), ir.OpI32DivU))
}

func TestCallsWhoseAddressIsAskedForStay(t *testing.T) {
	for name, c := range map[string]struct {
		imported, level, call string
		stays                 bool
	}{
		"by name":             {`"env" "emscripten_return_address"`, "i32.const 0", "call $asks", true},
		"minified":            {`"a" "zb"`, "i32.const 0", "call $asks", true},
		"two frames up":       {`"a" "b"`, "i32.const 1", "call $between", true},
		"any frame":           {`"env" "emscripten_return_address"`, "i32.const 0 i32.load", "call $between", true},
		"through a table":     {`"a" "b"`, "i32.const 0", "i32.const 0 call_indirect", true},
		"above what is asked": {`"a" "b"`, "i32.const 0", "call $between", false},
		"another import":      {`"env" "getenv"`, "i32.const 0", "call $asks", false},
		"another use":         {`"a" "b"`, "i32.const 1024", "call $asks", false},
	} {
		t.Run(name, func(t *testing.T) {
			source := fmt.Sprintf(`(import %s (func $address (param i32) (result i32)))
				(memory 1) (table funcref (elem $asks))
				(func $asks i32.const 0 %s call $address i32.store) (func $between call $asks)`, c.imported, c.level)
			source += strings.Repeat(fmt.Sprintf("(func (param i32) (result i32) local.get 0 %s %s %s)", filler, c.call,
				filler), 6)
			r := run(t, assemble(t, source), outline.Options{Level: outline.Smallest})
			require.NotEmpty(t, r.Helpers)
			moved := inHelpers(t, r, func(in ir.Instr) bool {
				return in.Op == ir.OpCallIndirect || in.Op == ir.OpCall &&
					in.Index() <= 2
			})
			assert.Equal(t, c.stays, moved == 0)
		})
	}
}

func TestV8SeesEveryReturnAddress(t *testing.T) {
	for _, level := range []outline.Level{outline.Small, outline.Smallest} {
		r := run(t, fault(t, "return-address.wat"), outline.Options{Level: level})
		require.NotEmpty(t, r.Helpers)
		assert.Equal(t, 12, askV8(t, "callers", r.Module))
	}
}

// recursion returns a module in which each of some functions with so many locals recurs
// through a table, by way of a direct call if that is asked for.
func recursion(t *testing.T, locals int, direct bool) []byte {
	const funcs = 60
	step := "local.get 0 i32.const 60 i32.rem_u call_indirect (type $t)"
	source := `(type $t (func (param i32) (result i32))) (memory 1) (export "run" (func 1))
		(func $dispatch (type $t) local.get 0 ` + step + ")"
	if direct {
		step = "call $dispatch"
	}
	keep, use := numbered(locals, "local.get 0 i32.load8_u local.set %d "), numbered(locals, "local.get %d i32.add ")
	for i := range funcs {
		source += fmt.Sprintf(`(func (type $t) (local %s) local.get 0 i32.eqz if i32.const 0 return end
			%s i32.const %d i32.load offset=%[3]d drop local.get 0 %s drop
			local.get 0 i32.const 1 i32.sub %s %[4]s i32.load8_u offset=%[3]d %[6]s)`,
			strings.Repeat("i32 ", locals), keep, i, filler+"i32.const 255 i32.and", step, use)
	}
	return assemble(t, source+"(table funcref (elem "+numbered(funcs, "%d ")+"))")
}

func TestOnlyALargeFrameLetsARecursiveCallMove(t *testing.T) {
	for _, direct := range []bool{false, true} {
		for locals, moves := range map[int]bool{0: false, 4: false, 60: true} {
			r := run(t, recursion(t, locals, direct), outline.Options{Uncompressed: true})
			require.NotEmpty(t, r.Helpers)
			moved := inHelpers(t, r, func(in ir.Instr) bool {
				return in.Op == ir.OpCallIndirect || in.Op == ir.OpCall &&
					in.Index() == 0
			})
			assert.Equal(t, moves, moved > 0, "%d locals, direct: %v", locals, direct)
		}
	}
}

func TestARecursionKeepsMostOfItsDepthInV8(t *testing.T) {
	for i, module := range [][]byte{fault(t, "indirect-recursion.wasm"), recursion(t, 2, true),
		recursion(t, 60, false)} {
		before := askV8(t, "depth", module)
		require.Greater(t, before, 1000)
		for _, opts := range []outline.Options{{}, {Uncompressed: true}} {
			assert.GreaterOrEqual(t, askV8(t, "depth", run(t, module, opts).Module), before*70/100, "module %d", i)
		}
	}
}
