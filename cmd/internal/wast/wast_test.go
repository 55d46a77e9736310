package wast_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/cmd/internal/wast"
)

func Example() {
	script, err := wast.Parse([]byte(`
(module (func (export "half") (param i32) (result i32) (i32.div_s (local.get 0) (i32.const 2))))
(assert_return (invoke "half" (i32.const 8)) (i32.const 4))
(assert_return (invoke "half" (i32.const -1)) (i32.const -1))`))
	if err != nil {
		panic(err)
	}
	report, err := script.Run(context.Background(), nil)
	if err != nil {
		panic(err)
	}
	fmt.Println(report.Assertions, "assertions")
	fmt.Printf("%d: %v\n", report.Failures[0].Line, report.Failures[0].Err)
	// Output:
	// 2 assertions
	// 4: expected (i32.const -1), got (i32.const 0)
}

const subject = `(module
  (tag $e) (global (export "g") i32 (i32.const 7))
  (func (export "one") (result i32) i32.const 1)
  (func (export "f32") (param f32) (result f32) local.get 0)
  (func (export "f64") (param f64) (result f64) local.get 0)
  (func (export "v128") (param v128) (result v128) local.get 0)
  (func (export "ref") (param externref) (result externref) local.get 0)
  (func (export "trap") unreachable)
  (func (export "throw") throw $e)
  (func $deep (export "deep") call $deep))
`

// A runner that passed everything would pass the specification's scripts too.
func TestWrongAssertionsFail(t *testing.T) {
	for _, c := range []struct{ command, want string }{
		{`(assert_return (invoke "one") (i32.const 2))`, "expected (i32.const 2), got"},
		{`(assert_return (invoke "one") (i64.const 1))`, "expected (i64.const 1), got"},
		{`(assert_return (invoke "one"))`, "expected no result, got"},
		{`(assert_return (invoke "one") (i32.const 1) (i32.const 1))`, "expected (i32.const 1) (i32.const 1)"},
		{`(assert_return (invoke "one") (either (i32.const 2) (either (i32.const 3))))`, "expected (either"},
		{`(assert_return (invoke "one") (ref.null))`, "expected (ref.null)"},
		{`(assert_return (get "g") (i32.const 8))`, "expected (i32.const 8)"},
		{`(assert_return (get "one") (i32.const 1))`, "no global is exported"},
		{`(assert_return (invoke "trap"))`, "got: unreachable"},

		{`(assert_return (invoke "f32" (f32.const -0)) (f32.const 0))`, "expected (f32.const 0)"},
		{
			`(assert_return (invoke "f32" (f32.const nan:0x400001)) (f32.const nan:canonical))`,
			"expected (f32.const nan:canonical)",
		},
		{
			`(assert_return (invoke "f64" (f64.const nan:0x1)) (f64.const nan:arithmetic))`,
			"expected (f64.const nan:arithmetic)",
		},
		{`(assert_return (invoke "v128" (v128.const i64x2 1 2)) (v128.const i32x4 1 0 2 1))`, "expected (v128.const"},
		{
			`(assert_return (invoke "v128" (v128.const f64x2 1 inf)) (v128.const f64x2 1 nan:canonical))`,
			"expected (v128.const",
		},
		{`(assert_return (invoke "ref" (ref.extern 1)) (ref.extern 2))`, "expected (ref.extern 2)"},
		{`(assert_return (invoke "ref" (ref.null extern)) (ref.extern))`, "expected (ref.extern)"},

		{`(assert_trap (invoke "one") "unreachable")`, "expected the trap"},
		{`(assert_trap (invoke "trap") "integer overflow")`, "got: unreachable"},
		{`(assert_trap (invoke "deep") "call stack exhausted")`, "expected the trap"},
		{`(assert_trap (module) "unreachable")`, "got an instance"},
		{`(assert_exhaustion (invoke "trap") "call stack exhausted")`, "expected the exhaustion"},
		{`(assert_exception (invoke "trap"))`, "expected an exception"},
		{`(assert_unlinkable (module (import "a" "b" (func))) "incompat")`, "unknown import"},

		{`(assert_invalid (module) "x")`, "got a valid one"},
		{`(assert_invalid (module quote "(func br $x)") "x")`, "got a malformed one"},
		{`(assert_invalid (module binary "\00asm") "x")`, "got a malformed one"},
		{`(assert_malformed (module quote "(func drop)") "x")`, "got an invalid one"},
		{`(assert_malformed (module binary "\00asm\01\00\00\00\08\01\00") "x")`, "got an invalid one"},
		{`(invoke "throw")`, "exception"},
		{`(invoke "one" (i32.const 1))`, "argument"},
		{`(invoke $nobody "one")`, "unknown instance $nobody"},
		{`(register "m" $nobody)`, "unknown instance $nobody"},
		{`(module instance $i $nothing)`, "unknown module $nothing"},
		{`(module (func $f unreachable) (start $f))`, "unreachable"},
	} {
		script, err := wast.Parse([]byte(subject + c.command))
		require.NoError(t, err, c.command)
		report, err := script.Run(t.Context(), nil)
		require.NoError(t, err)
		if assert.Len(t, report.Failures, 1, c.command) {
			assert.Equal(t, 1+strings.Count(subject, "\n"), report.Failures[0].Line)
			assert.ErrorContains(t, report.Failures[0].Err, c.want, c.command)
		}
	}
}

func TestBrokenModuleFailsAtItsFault(t *testing.T) {
	const faults = "(module definition\r\n(func\r\n i32.eqz))\r\n(module (fun))\r\n(invoke \"one\")"
	script, err := wast.Parse([]byte("\ufeff" + subject + faults))
	require.NoError(t, err)
	report, err := script.Run(t.Context(), nil)
	require.NoError(t, err)
	assert.Equal(t, `[{13 i32.eqz: type mismatch: an operand is missing} {14 expected a module field, found "(fun"} `+
		`{15 the instance is missing after an earlier failure}]`, fmt.Sprint(report.Failures))
}

func TestBadScripts(t *testing.T) {
	for src, want := range map[string]string{
		"(module)\n(assert_nothing)":                    `2:1: expected a command, found "(assert_nothing"`,
		"(module (func)":                                "1:1: unclosed parenthesis",
		`(invoke "f" (f32.const nan:canonical))`:        "1:13: an argument must be one value, not a pattern",
		`(invoke "f" (ref.func 1))`:                     `1:23: expected ")", found "1"`,
		`(assert_trap (invoke "f"))`:                    `1:26: expected a string, found ")"`,
		`(assert_invalid (module instance $m) "x")`:     "1:17: expected a module, found an instance",
		`(assert_return (invoke "f") (either (either (`: `1:45: expected a constant, found "("`,
	} {
		_, err := wast.Parse([]byte(src))
		assert.EqualError(t, err, want)
	}
}

func TestCancelStopsAnEndlessLoop(t *testing.T) {
	script, err := wast.Parse([]byte(`(module (func (export "f") (loop br 0))) (invoke "f")`))
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err = script.Run(ctx, nil)
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

func FuzzScript(f *testing.F) {
	f.Add(subject + `(assert_return (invoke "ref" (ref.extern 1)) (either (ref.null) (ref.extern 1)))`)
	f.Add(`(module definition $m binary "\00asm\01\00\00\00") (module instance $i $m) (register "m" $i)`)
	f.Add(`(assert_malformed (module quote "(func") "x") (assert_trap (module (func)) "x") (get "g")`)
	f.Fuzz(func(t *testing.T, src string) {
		script, err := wast.Parse([]byte(src))
		if err != nil {
			return
		}
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		if _, err := script.Run(ctx, nil); err != nil {
			require.ErrorIs(t, err, context.DeadlineExceeded)
		}
	})
}
