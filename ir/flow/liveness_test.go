package flow_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/ir"
	"wasm-outline/ir/flow"
	"wasm-outline/ir/text"
)

func analyze(source string) (code *ir.Code, reach []flow.Reach, ok bool, err error) {
	m, err := text.Parse([]byte(source))
	if err != nil {
		return nil, nil, false, err
	}
	f := &m.Funcs[0]
	reach = make([]flow.Reach, len(f.Instrs))
	ok = new(flow.Liveness).Analyze(&f.Code, m.NumLocals(f), make([]uint32, len(f.Instrs)), reach)
	return &f.Code, reach, ok, nil
}

func Example() {
	_, reach, _, err := analyze(`(func (result i32) (local i32)
		i32.const 1 local.set 0
		i32.const 2 local.set 0
		nop local.get 0)`)
	if err != nil {
		panic(err)
	}
	fmt.Println(reach[1].Dead(), reach[3].Distance())
	// Output: true 2
}

// W writes the local and R reads it. For each W, the result names the last
// instruction for which the value matters, by index, with ! if a handler may read it.
func TestReach(t *testing.T) {
	for code, want := range map[string]string{
		"W R R W":                                                     "4 dead",
		"W C if W end R":                                              "7 7",
		"W C if W else W end R":                                       "dead 10 10",
		"block W C br_if 0 W end R":                                   "8 8",
		"W return R":                                                  "dead",
		"loop R W C br_if 0 end nop":                                  "7",
		"loop W R C br_if 0 end":                                      "3",
		"loop R loop W C br_if 0 end C br_if 0 end":                   "11",
		"try W call 0 W catch_all R end":                              "7! dead",
		"try W nop catch_all R end":                                   "dead",
		"try W call 0 catch_all end R":                                "6!",
		"try try W call 0 catch 0 end catch 0 R end":                  "8!",
		"try try W call 0 catch_all end catch 0 R end":                "dead",
		"try try try W call 0 delegate 1 catch_all end catch 0 R end": "10!",
		"try nop catch_all W call 0 end W R":                          "dead 9",
		"block try_table (catch_all 0) W call 0 W end return end R":   "10! dead",
		"loop R try_table (catch_all 0) W throw 0 end end":            "8!",
		"try W return_call 0 catch_all R end":                         "dead",
	} {
		t.Run(code, func(t *testing.T) {
			body := strings.NewReplacer("W", "i32.const 0 local.set 0", "R", "local.get 0 drop", "C",
				"i32.const 0").Replace(code)
			instrs, reach, ok, err := analyze("(tag) (func (local i32) " + body + ")")
			require.NoError(t, err)
			require.True(t, ok)
			var got []string
			for i, in := range instrs.Instrs {
				switch r := reach[i]; {
				case in.Op != ir.OpLocalSet:
				case r.Dead():
					got = append(got, "dead")
				case r.Caught():
					got = append(got, fmt.Sprint(i+r.Distance(), "!"))
				default:
					got = append(got, fmt.Sprint(i+r.Distance()))
				}
			}
			assert.Equal(t, want, strings.Join(got, " "))
		})
	}
}

func TestItGivesUpRatherThanTakeQuadraticTime(t *testing.T) {
	const n = 3000
	var writes, reads strings.Builder
	for i := range n {
		fmt.Fprintf(&writes, "i32.const 0 local.set %d ", i)
		fmt.Fprintf(&reads, "local.get %d drop ", i)
	}
	head := "(func (local" + strings.Repeat(" i32", n) + ") " + writes.String()
	_, _, ok, err := analyze(head + reads.String() + ")")
	require.NoError(t, err)
	assert.True(t, ok)
	_, _, ok, err = analyze(head + strings.Repeat("block end ", n) + reads.String() + ")")
	require.NoError(t, err)
	assert.False(t, ok)
}
