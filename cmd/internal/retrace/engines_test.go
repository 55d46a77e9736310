package retrace_test

// Real engines run both modules. The output's traces, retraced, must be the input's.

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"

	"wasm-outline/cmd/internal/retrace"
	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/debuginfo/debugtest"
	"wasm-outline/internal/testing/gen"
	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir/binary"
	"wasm-outline/outline"
)

var (
	seeds   = flag.Uint64("seeds", 4, "how many generated programs run in V8")
	modules = flag.String("modules", "yoga,sh-syntax", "the corpus modules that run in V8")
)

var smallest = outline.Options{Level: outline.Smallest, Renumber: true}

func outlined(t *testing.T, module []byte, opts outline.Options) []byte {
	t.Helper()
	r, err := outline.Run(t.Context(), module, opts)
	require.NoError(t, err)
	return r.Module
}

func newRetracer(t testing.TB, in, out []byte) *retrace.Retracer {
	t.Helper()
	r, err := retrace.New(t.Context(), retrace.File{Name: "in", Bytes: in}, retrace.File{Name: "out", Bytes: out},
		retrace.File{}, debuginfo.Options{})
	require.NoError(t, err)
	return r
}

func retraced(t testing.TB, r *retrace.Retracer, trace string) string {
	t.Helper()
	var b strings.Builder
	_, err := r.Copy(&b, strings.NewReader(trace))
	require.NoError(t, err)
	return b.String()
}

// v8Traces returns the traces of each function that it called, without the hash in the module's URL.
func v8Traces(t *testing.T, module []byte) (traces []*string) {
	t.Helper()
	b, memory := debugtest.Decode(t, module), "{}"
	if len(b.Memories) > 0 {
		memory = fmt.Sprintf(`{"initial":%d,"maximum":%[1]d}`, b.Memories[0].Min)
	}
	out := debugtest.Run(t, "", testenv.Node(t), "--disable-wasm-trap-handler", "testdata/traces.cjs", b.File(t),
		memory)
	out = regexp.MustCompile(`[0-9a-f]{8}:wasm-function`).ReplaceAllString(out, ":wasm-function")
	require.NoError(t, json.Unmarshal([]byte(out), &traces))
	return traces
}

// sameInV8 returns how many frames were compared, and how many of helpers were folded away.
func sameInV8(t *testing.T, in, out []byte) (frames, folded int) {
	t.Helper()
	r, places := newRetracer(t, in, out), regexp.MustCompile(`(?m) \[.*\]$`)
	before, after := v8Traces(t, in), v8Traces(t, out)
	require.Len(t, after, len(before))
	for i, want := range before {
		if want == nil || after[i] == nil {
			continue
		}
		require.Equal(t, *want, places.ReplaceAllString(retraced(t, r, *after[i]), ""))
		frames += strings.Count(*want, "wasm-function")
		folded += strings.Count(*after[i], "\n") - strings.Count(*want, "\n")
	}
	t.Logf("%d frames, and %d of helpers", frames, folded)
	return frames, folded
}

func TestRealModulesInV8(t *testing.T) {
	for name := range strings.SplitSeq(*modules, ",") {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			module, stripped := testenv.Corpus(t, name), smallest
			stripped.Debug.StripDebug = true
			frames, folded := sameInV8(t, module, outlined(t, module, stripped))
			assert.Positive(t, folded, "of %d", frames)
		})
	}
}

func TestGeneratedProgramsInV8(t *testing.T) {
	testenv.Node(t)
	t.Parallel()
	allFolded := 0
	for seed := range *seeds {
		module := binary.Encode(gen.Module(seed, gen.V8))
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			opts := []outline.Options{{Exhaustive: true}, smallest}[seed%2]
			_, folded := sameInV8(t, module, outlined(t, module, opts))
			allFolded += folded
		})
	}
	assert.Positive(t, allFolded)
}

func TestADivisionGetsItsOwnLine(t *testing.T) {
	module := debugtest.CompileC(t, "testdata/trap.c", "-Os", "-g", "-nostdlib", "-Wl,--no-entry")
	out := outlined(t, module, smallest)
	sameInV8(t, module, out)
	trace := *v8Traces(t, out)[2]
	require.Contains(t, trace, "at ol$")
	assert.Regexp(t, `^RuntimeError: divide by zero\n    at f2 \(wasm:\S+\) \[\S*trap\.c:23:16\]\n    at call`,
		retraced(t, newRetracer(t, module, out), trace))
}

// wazeroTraces calls each export with zeros. The import env.fail panics.
func wazeroTraces(t *testing.T, config wazero.RuntimeConfig, module []byte) string {
	t.Helper()
	ctx := t.Context()
	runtime := wazero.NewRuntimeWithConfig(ctx, config)
	defer runtime.Close(ctx)
	fail := func(context.Context) { panic("failed") }
	_, err := runtime.NewHostModuleBuilder("env").NewFunctionBuilder().WithFunc(fail).Export("fail").Instantiate(ctx)
	require.NoError(t, err)
	instance, err := runtime.Instantiate(ctx, module)
	require.NoError(t, err)
	var traces strings.Builder
	for _, e := range debugtest.Decode(t, module).Exports {
		if f := instance.ExportedFunctionDefinitions()[e.Name]; f != nil {
			_, err := instance.ExportedFunction(e.Name).Call(ctx, make([]uint64, len(f.ParamTypes()))...)
			fmt.Fprintln(&traces, err)
		}
	}
	return traces.String()
}

func TestWazero(t *testing.T) {
	stripped := smallest
	stripped.Debug.StripDebug = true
	unnamed := func(t *testing.T) []byte {
		m := debugtest.Decode(t, assemble(t, callers())).Module
		m.Customs = nil
		return binary.Encode(m)
	}
	named := func(t *testing.T) []byte { return assemble(t, callers()) }
	compiled := func(t *testing.T) []byte {
		return debugtest.CompileC(t, "testdata/trap.c", "-Os", "-g", "-nostdlib", "-Wl,--no-entry")
	}
	for name, module := range map[string]func(*testing.T) []byte{
		"unnamed": unnamed, "named": named, "with DWARF": compiled,
	} {
		t.Run(name, func(t *testing.T) {
			in := module(t)
			for _, config := range []wazero.RuntimeConfig{
				wazero.NewRuntimeConfig(), wazero.NewRuntimeConfigInterpreter(),
			} {
				for _, opts := range []outline.Options{{Exhaustive: true}, stripped} {
					out := outlined(t, in, opts)
					want, trace := wazeroTraces(t, config, in), wazeroTraces(t, config, out)
					require.NotEqual(t, want, trace)
					assert.Equal(t, want, retraced(t, newRetracer(t, in, out), trace), "%s", trace)
				}
			}
		})
	}
}

// otherEngines has, for each, the commands that print a module's traces.
var otherEngines = map[string]func(file string) [][]string{
	"deno": func(file string) [][]string { return [][]string{{"run", "--allow-read", "testdata/exports.js", file}} },
	"jsc":  func(file string) [][]string { return [][]string{{"testdata/exports.js", "--", file}} },
	"wasmer": func(file string) [][]string {
		return [][]string{{"run", file, "--invoke", "f01", "0"}, {"run", file, "--invoke", "f12", "0"}}
	},
}

func TestOtherEngines(t *testing.T) {
	stripped := smallest
	stripped.Debug.StripDebug = true
	const imported = `(import "env" "fail" (func $fail))`
	named := assemble(t, strings.Replace(callers(), imported, "(func $fail unreachable)", 1))
	unnamed := debugtest.Decode(t, named).Module
	unnamed.Customs = nil
	// Deno gives no function's index, and retracing gives each.
	varying := map[string]*regexp.Regexp{"deno": regexp.MustCompile(`wasm://.*\]`)}
	for engine, commands := range otherEngines {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			tool, home := testenv.Tool(t, engine), t.TempDir()
			traces := func(module []byte) (text string) {
				for _, args := range commands(debugtest.Decode(t, module).File(t)) {
					cmd := exec.Command(tool, args...)
					cmd.Env = append(os.Environ(), "DENO_NO_UPDATE_CHECK=1", "DENO_DIR="+home, "WASMER_DIR="+home)
					output, _ := cmd.CombinedOutput() // A trap is an error.
					text += string(output)
				}
				return text
			}
			steady := func(text string) string {
				if varying[engine] == nil {
					return text
				}
				return varying[engine].ReplaceAllString(text, "")
			}
			for _, in := range [][]byte{named, binary.Encode(unnamed)} {
				want := steady(traces(in))
				for _, opts := range []outline.Options{{Exhaustive: true}, stripped} {
					out := outlined(t, in, opts)
					trace := traces(out)
					require.Greater(t, strings.Count(trace, "\n"), strings.Count(want, "\n"), trace)
					assert.Equal(t, want, steady(retraced(t, newRetracer(t, in, out), trace)), trace)
				}
			}
		})
	}
}

// callers returns a module whose exports reach a trap or an import through code that repeats.
func callers() string {
	const repeat = `(i32.store (i32.const 800) (i32.mul (i32.load (i32.const 900)) (i32.load (i32.const 1000))))`
	source := `(module $app (import "env" "fail" (func $fail)) (memory 1)`
	for i, last := range []string{"(call $fail)", "(drop (i32.div_u (local.get 0) (local.get 0)))", "(unreachable)"} {
		shared := strings.ReplaceAll(repeat, "00)", fmt.Sprint(i, "0)"))
		for n := range 4 {
			source += fmt.Sprintf(`(func $inner%d%d (param i32) (drop (i32.load offset=%[2]d (local.get 0))) %s %s)`, i,
				n, shared+shared, last)
			source += fmt.Sprintf(`(func $outer%d%d (export "f%[1]d%[2]d") (param i32)
				(drop (i32.load8_u offset=%[2]d (local.get 0))) %s (call $inner%[1]d0 (local.get 0)))`,
				i, n, strings.ReplaceAll(shared, "mul", "xor"))
		}
	}
	return source + ")"
}

func TestATrapInTheStartFunctionOfPackedData(t *testing.T) {
	source := `(memory 1) (data (i32.const 1024) "` + strings.Repeat("a few words ", 1000) + `")
		(func $load (result i32) (i32.load (i32.const -1))) (func $start (drop (call $load))) (start $start)`
	in, opts := assemble(t, source), smallest
	opts.PackData, opts.Debug.StripDebug = true, true
	out := outlined(t, in, opts)
	trace := func(module []byte) string {
		runtime := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
		defer runtime.Close(t.Context())
		_, err := runtime.Instantiate(t.Context(), module)
		require.Error(t, err)
		_, frames, _ := strings.Cut(err.Error(), "\n")
		return frames + "\n"
	}
	require.Greater(t, strings.Count(trace(out), "\n"), strings.Count(trace(in), "\n"), "the unpacker's frame")
	assert.Equal(t, trace(in), retraced(t, newRetracer(t, in, out), trace(out)))
}
