package retrace_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/cmd/internal/retrace"
	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/debuginfo/debugtest"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

var assemble = debugtest.Assemble

// In the output, the functions have changed places, and both divisions are in a helper.
const (
	before = `(module
		(func $main (export "main") (param i32) (result i32) (call $"div\"ide" (i32.eqz (local.get 0))))
		(func $"div\"ide" (param i32) (result i32) (i32.div_u (i32.div_u (local.get 0) (local.get 0)) (i32.const 7))))`
	after = `(module
		(func (param i32) (result i32) (i32.div_u (i32.div_u (local.get 0) (local.get 0)) (i32.const 7)))
		(func (param i32) (result i32) (call 0 (local.get 0)))
		(func (export "main") (param i32) (result i32) (i32.add (call 1 (i32.eqz (local.get 0))) (i32.const 0)))
		(func (param i32) (result i32) (call 0 (local.get 0))))`
)

// offsets returns a replacer for {F.N}, the offset of the N-th instruction of function F.
func offsets(t testing.TB, module []byte, start uint32) *strings.Replacer {
	var pairs []string
	for index, f := range debugtest.Decode(t, module).Funcs {
		pairs = append(pairs, fmt.Sprintf("{%d.entry}", index), fmt.Sprintf("%#x", start+f.Body))
		for n, in := range f.Instrs {
			pairs = append(pairs, fmt.Sprintf("{%d.%d}", index, n), fmt.Sprintf("%#x", start+in.Pos),
				fmt.Sprintf("{%d.%d padded}", index, n), fmt.Sprintf("0x%04x", start+in.Pos))
		}
	}
	return strings.NewReplacer(pairs...)
}

var traces = map[string][2]string{
	"V8": {`RuntimeError: divide by zero
    at wasm://wasm/535a774e:wasm-function[0]:{0.2}
    at wasm://wasm/535a774e:wasm-function[1]:{1.1}
    at wasm://wasm/535a774e:wasm-function[2]:{2.2} {
  code: 1
}`, `RuntimeError: divide by zero
    at div"ide (wasm://wasm/535a774e:wasm-function[1]:{1.2})
    at main (wasm://wasm/535a774e:wasm-function[0]:{0.2}) {
  code: 1
}`},
	"a log with CRLF": {
		"12:00:01 E     at https://a.example/a.wasm:wasm-function[0]:{0.4}\r\n" +
			"12:00:02 E     at https://a.example/a.wasm:wasm-function[1]:{1.1}\r\n\xff\r\n",
		"12:00:01 E     at div\"ide (https://a.example/a.wasm:wasm-function[1]:{1.4})\r\n\xff\r\n",
	},
	"CR alone": {
		"at w:wasm-function[0]:{0.2}\rat w:wasm-function[1]:{1.1}\r", "at div\"ide (w:wasm-function[1]:{1.2})\r",
	},
	"JSON": {
		`{"stack":"Error\n    at w:wasm-function[0]:{0.2}\n    at w:wasm-function[1]:{1.1}","path":"C:\\new"}` + "\n",
		`{"stack":"Error\n    at div\"ide (w:wasm-function[1]:{1.2})","path":"C:\\new"}` + "\n",
	},
	"Chrome's console": {
		"    at $func0 (a.wasm:{0.2})\n    at $func1 (a.wasm:{1.1})\n$func2 @ a.wasm:{2.2}\n",
		"    at $div\"ide (a.wasm:{1.2})\n$main @ a.wasm:{0.2}\n",
	},
	"Firefox": {`@a.js line 1 > WebAssembly.Module:wasm-function[0]:{0.2}
@a.js line 1 > WebAssembly.Module:wasm-function[1]:{1.1}
@https://a.example/@scope/a.wasm:wasm-function[2]:{2.2}
run@a.js:1:114
`, `div"ide@a.js line 1 > WebAssembly.Module:wasm-function[1]:{1.2}
main@https://a.example/@scope/a.wasm:wasm-function[0]:{0.2}
run@a.js:1:114
`},
	"Wasmtime": {`Caused by:
    0: failed to invoke command default
    1: error while executing at wasm backtrace:
           0:   {0.2} - <unknown>!<wasm function 0>
           1:   {1.1} - <unknown>!<wasm function 1>
           2: 0x9999 - other
                           at /src/other.c:1:2
           3:   {2.2} - <unknown>!<wasm function 2>
    2: wasm trap: integer divide by zero
`, `Caused by:
    0: failed to invoke command default
    1: error while executing at wasm backtrace:
           0:   {1.2} - <unknown>!div"ide
           1: 0x9999 - other
                           at /src/other.c:1:2
           2:   {0.2} - <unknown>!main
    2: wasm trap: integer divide by zero
`},
	"Wasmtime in a log": {
		"[a]     0:   {0.2} - <unknown>!<wasm function 0>\n[a]     1:   {1.1} - b\n" +
			"[a]                     at b.c:1\n[a]     2:   {2.2} - <unknown>!<wasm function 2>\n",
		"[a]     0:   {1.2} - <unknown>!div\"ide\n[a]     1:   {0.2} - <unknown>!main\n",
	},
	"Deno, in colour": {
		"at \x1b[1m<anonymous>\x1b[0m (\x1b[36mw\x1b[0m:\x1b[33mwasm-function[0]\x1b[0m:\x1b[33m{0.2}\x1b[0m)\n" +
			"at <anonymous> (w:wasm-function[0]:{1.1})\nat \x1b[1mrun\x1b[0m (a.js:1:1)\n",
		"at div\"ide (w:wasm-function[1]:{1.2})\nat \x1b[1mrun\x1b[0m (a.js:1:1)\n",
	},
	"copied from a web page": {
		"at\u00a0w:wasm-function[0]:{0.2}\nat\u00a0w:wasm-function[1]:{1.1}", "at div\"ide (w:wasm-function[1]:{1.2})",
	},
	"Wasmer": {
		"    at <unnamed> (<module>[0]:{0.4})\n    at <unnamed> (<module>[1]:{1.1})\n",
		"    at div\"ide (<module>[1]:{1.4})\n",
	},
	"Safari": {
		"0@<?>:wasm-function[0]\n1@<?>:wasm-function[1]\n  2@https://a.example/2@a.wasm:wasm-function[2]\n" +
			"other@<?>:wasm-function[1]\n",
		"div\"ide@<?>:wasm-function[1]\n  main@https://a.example/2@a.wasm:wasm-function[0]\n" +
			"other@<?>:wasm-function[1]\n",
	},
	"older Safari, in JSON": {
		`{"stack":"<?>.wasm-function[0]@[wasm code]\n<?>.wasm-function[1]@[wasm code]\nwasm-stub@[wasm code]"}`,
		`{"stack":"<?>.wasm-function[div\"ide]@[wasm code]\nwasm-stub@[wasm code]"}`,
	},
	"WAMR's classic interpreter": {
		"#09: {0.3 padded} - $f0\n#10: {1.2 padded} - $f1\n#11: 0x0000 - host\n#12: {2.3 padded} - main\n",
		"#09: {1.3 padded} - div\"ide\n#10: 0x0000 - host\n#11: {0.3 padded} - main\n",
	},
	"WAMR's compiled code": {
		"#00: {0.4 padded} - $f0\n#01: {1.1 padded} - $f1\n", "#00: {1.4 padded} - div\"ide\n",
	},
	"WAMR's fast interpreter": {
		"#00: 0x000e - $f0\n#01: 0x0010 - $f1\n#02: 0x0016 - main\n",
		"#00: 0x0000 - div\"ide\n#01: {0.3 padded} - main\n",
	},
	"WAMR's fast compiler": {"#00 $f0\n#01 $f1\n#02 main\n", "#00 div\"ide\n#01 main\n"},
	"wazero, pasted without tabs": {
		".$0(i32) i32\n.$1(i32) i32\n.$2(i32) i32\n", ".div\"ide(i32) i32\n.main(i32) i32\n",
	},
	"an exhausted stack": {
		"at w:wasm-function[1]:{1.entry}\nat w:wasm-function[2]:{2.2}",
		"at div\"ide (w:wasm-function[1]:{1.entry})\nat main (w:wasm-function[0]:{0.2})",
	},
}

func TestEachForm(t *testing.T) {
	in, out := assemble(t, before), assemble(t, after)
	r := newRetracer(t, in, out)
	for name, c := range traces {
		assert.Equal(t, offsets(t, in, 0).Replace(c[1]), retraced(t, r, offsets(t, out, 0).Replace(c[0])), name)
	}
}

func TestWhatCannotBeRetracedStays(t *testing.T) {
	out := assemble(t, after)
	r := newRetracer(t, assemble(t, before), out)
	for trace, want := range map[string]retrace.Counts{
		"at w:wasm-function[7]:{1.1}\nat w:wasm-function[1]:0xffffffffffffffffff\n": {},
		"\tat java.util.List.get(int)\n\t.$9(i32) i32\n  3: 0x1 - x\n":              {},
		"#12 main.c\n#13: 0x0001 - $f9\n9@<?>:wasm-function[9]\nx[1]:{1.1}\n":       {},
		"at w:wasm-function[0]:{0.2}\n":                                             {Orphaned: 1},
	} {
		trace = offsets(t, out, 0).Replace(trace)
		var got strings.Builder
		counts, err := r.Copy(&got, strings.NewReader(trace))
		require.NoError(t, err)
		assert.Equal(t, want, counts)
		assert.Equal(t, trace, got.String())
	}
}

func TestLinesComeFromASourceMap(t *testing.T) {
	in, out := assemble(t, before), assemble(t, after)
	const sourceMap = `{"version":3,"sourceRoot":"src","sources":["a\u001b.ts"],"mappings":"AAEI"}`
	side := debuginfo.Options{SourceMap: []byte(sourceMap)}
	r, err := retrace.New(t.Context(), retrace.File{Bytes: in}, retrace.File{Bytes: out}, retrace.File{}, side)
	require.NoError(t, err)
	assert.Contains(t, retraced(t, r, offsets(t, out, 0).Replace("at w:wasm-function[2]:{2.2}")),
		`) [src/a\x1b.ts:3:5]`)

	assert.Equal(t, `div"ide@<?>:wasm-function[1] [src/a\x1b.ts:3:5]`,
		retraced(t, r, "0@<?>:wasm-function[0]\n1@<?>:wasm-function[1]"))

	// wazero gives no offsets, and either division may be the one.
	want := offsets(t, in, -debuginfo.CodeStart(debugtest.Decode(t, in).Module)).Replace(
		"wasm error: integer divide by zero\n\t.div\"ide(i32) i32\n\t\t{1.2}: src/a\\x1b.ts:3:5\n" +
			"\t\tor {1.4}: src/a\\x1b.ts:3:5\n")
	assert.Equal(t, want, retraced(t, r, "wasm error: integer divide by zero\n\t.$0(i32) i32\n\t.$1(i32) i32\n"))
}

func TestInlinedCallsInWasmtime(t *testing.T) {
	b := debugtest.Decode(t, debugtest.CompileC(t, "testdata/inlined.c", "-Os", "-g", "-nostdlib", "-Wl,--no-entry"))
	for _, in := range b.Funcs[len(b.Funcs)-1].Instrs {
		if in.Op == ir.OpI32DivS {
			trace := retraced(t, newRetracer(t, b.Bytes, b.Bytes),
				fmt.Sprintf("    0:   %#x - <unknown>!half\n", in.Pos))
			assert.Regexp(t,
				`^    0:   0x\w+ - quotient\n {20}at \S+inlined.c:1:46\n {14}- half\n`+
					` {20}at \S+inlined.c:3:63\n$`, trace)
			return
		}
	}
	assert.Fail(t, "no division")
}

func TestWAMRGivesTheCauseAfterTheFrames(t *testing.T) {
	module := assemble(t, `(memory 1) (func (drop (i32.div_u (i32.const 1) (i32.load (i32.const 0)))))`)
	const trace = "#00: %s - $f0\n\nException: integer divide by zero\n"
	assert.Equal(t, offsets(t, module, 0).Replace(fmt.Sprintf(trace, "{0.4 padded}")),
		retraced(t, newRetracer(t, module, module), fmt.Sprintf(trace, "0x000e")))
}

func TestAnUnpackerFoldsAway(t *testing.T) {
	in := assemble(t, `(memory 1) (func (drop (i32.load (i32.const -1)))) (start 0)`)
	out := assemble(t, `(memory 1) (func (i32.store (i32.const 0) (i32.const 1)) (call 1))
		(func (drop (i32.load (i32.const -1)))) (start 0)`)
	trace := offsets(t, out, 0).Replace("at w:wasm-function[1]:{1.1}\nat w:wasm-function[0]:{0.3}\nat a.js:1:1\n")
	assert.Equal(t, offsets(t, in, 0).Replace("at w:wasm-function[0]:{0.1}\nat a.js:1:1\n"),
		retraced(t, newRetracer(t, in, out), trace))
}

func TestAnUnreachableAfterOneThatFollowsAHelpersLoop(t *testing.T) {
	const function = `(func (export "f") (param i32) (if (local.get 0) (then %s unreachable)) unreachable)`
	in := assemble(t, fmt.Sprintf(function, "(loop (br 0))"))
	out := assemble(t, fmt.Sprintf(function, "(call 1)")+"(func (loop (br 0)))")
	trace := retraced(t, newRetracer(t, in, out), offsets(t, out, 0).Replace("at w:wasm-function[0]:{0.5}"))
	assert.Equal(t, offsets(t, in, 0).Replace("at w:wasm-function[0]:{0.7}"), trace)
}

func TestAComponentInWasmtime(t *testing.T) {
	wrap := func(module []byte) ([]byte, uint32) {
		file := binary.AppendBytes([]byte("\x00asm\x0d\x00\x01\x00\x01"), module)
		return file, uint32(len(file) - len(module))
	}
	in, out := assemble(t, before), assemble(t, after)
	wrappedIn, inStart := wrap(in)
	wrappedOut, outStart := wrap(out)
	c := traces["Wasmtime"]
	assert.Equal(t, offsets(t, in, inStart).Replace(c[1]),
		retraced(t, newRetracer(t, wrappedIn, wrappedOut), offsets(t, out, outStart).Replace(c[0])))
}

func TestUnrelatedModulesAreRefused(t *testing.T) {
	for cause, sources := range map[string][2]string{
		"the wrong way round":    {after, before},
		"other imports, exports": {before, after[:len(after)-1] + `(export "more" (func 0)))`},
		"other code for function 0": {
			strings.Replace(before, "(i32.eqz (local.get 0))", "(i32.rem_u (local.get 0) (local.get 0))", 1), after,
		},
	} {
		in := retrace.File{Name: "a", Bytes: assemble(t, sources[0])}
		out := retrace.File{Name: "b", Bytes: assemble(t, sources[1])}
		_, err := retrace.New(t.Context(), in, out, retrace.File{}, debuginfo.Options{})
		assert.ErrorContains(t, err, "b was not made from a")
		assert.ErrorContains(t, err, cause)
	}
}

// Text without a frame of the output comes through to the byte.
func FuzzCopy(f *testing.F) {
	out := assemble(f, after)
	for _, c := range traces {
		f.Add(offsets(f, out, 0).Replace(c[0]))
	}
	f.Add("wasm error: unreachable\n\t.$0(i32) i32\n\t.$1(i32) i32\n\t\t0x14: a.c:1 (inlined)\n")
	r := newRetracer(f, assemble(f, before), out)
	f.Fuzz(func(t *testing.T, trace string) {
		var got strings.Builder
		counts, err := r.Copy(&got, strings.NewReader("\n"+trace))
		require.NoError(t, err)
		if counts.Retraced == 0 {
			require.Equal(t, "\n"+trace, got.String())
		}
	})
}
