package equivalence_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/ir"
	"wasm-outline/outline/internal/equivalence"
)

// wideModule has one function of its own, whose code may use a type with the most parameters and results.
func wideModule(body string) []byte {
	values := strings.Repeat(" i32", ir.MaxParams)
	return assemble(`(type $pass (func (param` + values + `) (result` + values + `)))
		(type $make (func (result` + values + `))) (type $take (func (param` + values + `)))
		(import "env" "pass" (func $pass (type $pass))) (import "env" "make" (func $make (type $make)))
		(import "env" "take" (func $take (type $take))) (tag $e (type $take))
		(func (type $pass) ` + body + `)`)
}

var wideClaim = equivalence.Witness{Funcs: []uint32{0, 1, 2, 3}}

func TestMemoryGrowsWithCodeAndNotWithArity(t *testing.T) {
	const times = 1000
	reads := strings.Repeat("local.get 0 local.get 1 ", ir.MaxParams/2)
	for name, piece := range map[string]string{
		"call":                "call $pass ",
		"results, then calls": "call $make call $pass call $take ",
		"block":               "block (type $pass) end ",
		"loop":                "loop (type $pass) end ",
		"if":                  "local.get 0 if (type $pass) unreachable end ",
		"br_if":               "local.get 0 br_if 0 ",
		"br_if to a block":    "local.get 0 br_if 0 drop local.get 2 ",
		"br_table":            "block (type $pass) local.get 0 br_table 0 1 end ",
		"catch":               "try (type $pass) call $pass catch $e end ",
		"try_table":           "try_table (type $pass) (catch $e 0) call $pass end ",
		"a new value on top":  "drop i32.const 1 call $pass ",
	} {
		t.Run(name, func(t *testing.T) {
			// The constant below the values makes each branch unwind the stack.
			body := "block (type $make) i32.const 0 " + reads + strings.Repeat(piece, times) + "br 0 end"
			before, after := wideModule(body), wideModule("nop "+body)
			var start, end runtime.MemStats
			runtime.ReadMemStats(&start)
			require.NoError(t, equivalence.Check(t.Context(), before, after, wideClaim))
			runtime.ReadMemStats(&end)
			allocated := end.TotalAlloc - start.TotalAlloc
			assert.Less(t, allocated, uint64(8*times*ir.MaxParams), "less than one word for each value")
		})
	}
}

func TestEachOfManyValuesIsCompared(t *testing.T) {
	reads := strings.Repeat("local.get 0 ", ir.MaxParams-1)
	for _, c := range []struct {
		old, new string
		equal    bool
	}{
		{"call $make", "call $make local.set 0 local.set 1 local.get 1 local.get 0", true},
		{"call $make", "call $make local.set 0 local.set 1 local.get 0 local.get 1", false},
		{"call $make call $make return", "call $make call $make drop return", false},
		{"call $make call $make drop return", "call $make local.tee 0 call $make drop return", true},
		{"call $make call $make drop return", "call $make drop local.get 0 call $make drop return", false},
		{"local.get 0 " + reads, "local.get 1 " + reads, false},
		{
			"block (type $make) local.get 0 " + reads + "end",
			"block (type $make) local.get 1 local.get 0 " + reads + "br 0 end", true,
		},
		{
			"block (type $make) local.get 0 " + reads + "end",
			"block (type $make) local.get 0 local.get 1 " + reads + "br 0 end", false,
		},
	} {
		err := equivalence.Check(t.Context(), wideModule(c.old), wideModule(c.new), wideClaim)
		if c.equal {
			assert.NoError(t, err, "%.80s", c.new)
		} else {
			assert.ErrorContains(t, err, "an operand may differ", "%.80s", c.new)
		}
	}
}
