package main

// Real programs, outlined by the command and run under wazero.

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"wasm-outline/internal/infile"
	"wasm-outline/internal/testing/testenv"
)

// buildForWASI returns a Go package's program.
func buildForWASI(t *testing.T, pkg string) []byte {
	t.Helper()
	out := filepath.Join(t.TempDir(), "program.wasm")
	build := goIn(t, ".", "build", "-buildvcs=false", "-o", out, pkg)
	build.Env = append(build.Env, "GOOS=wasip1", "GOARCH=wasm")
	mustRun(t, build)
	return mustRead(t, out)
}

// shrunk returns a module after the main job, which has to make it smaller.
func shrunk(t *testing.T, module []byte, flags ...string) []byte {
	t.Helper()
	out := mustRun(t, commandIn(t, folderWith(t, module), "wasm-outline", append(flags, "app.wasm", "-o", "-")...))
	require.Less(t, len(out), len(module))
	return out
}

// loadWASI returns a function that runs a program to a successful end and gives
// its output. The interpreter loads a large module far sooner than the compiler.
func loadWASI(t *testing.T, module []byte) func(t *testing.T, config wazero.ModuleConfig) string {
	t.Helper()
	runtime := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	wasi_snapshot_preview1.MustInstantiate(t.Context(), runtime)
	compiled, err := runtime.CompileModule(t.Context(), module)
	require.NoError(t, err)
	return func(t *testing.T, config wazero.ModuleConfig) string {
		t.Helper()
		var stdout, stderr strings.Builder
		config = config.WithName("").WithStdout(&stdout).WithStderr(&stderr)
		_, err := runtime.InstantiateModule(t.Context(), compiled, config)
		require.NoError(t, err, stderr.String())
		return stdout.String()
	}
}

func TestSampleRunsAsBefore(t *testing.T) {
	t.Parallel()
	sample, config := mustRead(t, samplePath(t)), wazero.NewModuleConfig().WithArgs("sample")
	want := loadWASI(t, sample)(t, config)
	require.Contains(t, want, "area=19.635 phi=1.61803")
	for _, flags := range []string{
		"-Os", "-Oz", "-Oz --renumber --enable-multivalue", "--target embedded", "--objective gzip",
	} {
		assert.Equal(t, want, loadWASI(t, shrunk(t, sample, strings.Fields(flags)...))(t, config), flags)
	}
}

func TestGoProgramRunsAsBefore(t *testing.T) {
	t.Parallel()
	program := buildForWASI(t, "./testdata/wordcount")
	source := mustRead(t, "testdata", "wordcount", "main.go")
	run := func(t *testing.T, module []byte) string {
		return loadWASI(t, module)(t, wazero.NewModuleConfig().WithArgs("wordcount").WithStdin(bytes.NewReader(source)))
	}
	want := run(t, program)
	require.Contains(t, want, `"wordcount":1`)
	require.Contains(t, want, "recovered: runtime error: index out of range")
	for _, flags := range []string{"-Os", "-Oz --renumber"} {
		t.Run(flags, func(t *testing.T) { assert.Equal(t, want, run(t, shrunk(t, program, strings.Fields(flags)...))) })
	}
}

// The tool is a module of 20 MB, which takes longer than all the other tests here.
func TestToolOutlinedByItself(t *testing.T) {
	if os.Getenv("WASM_OUTLINE_LARGE") == "" && os.Getenv("WASM_OUTLINE_NO_SKIP") != "1" {
		t.Skip("outlines a large module: set WASM_OUTLINE_LARGE=1; CI always runs it")
	}
	t.Parallel()
	tool := loadWASI(t, shrunk(t, buildForWASI(t, "."), "-Oz", "--renumber"))
	same := func(t *testing.T, module []byte) {
		dir := t.TempDir()
		input := filepath.Join(folderWith(t, module), "app.wasm")
		mustRun(t, commandIn(t, dir, "wasm-outline", "-Oz", input, "-o", "native.wasm"))
		tool(t, wazero.NewModuleConfig().WithArgs("wasm-outline", "-Oz", "-", "-o", "/wasi.wasm").
			WithStdin(bytes.NewReader(module)).WithFSConfig(wazero.NewFSConfig().WithDirMount(dir, "/")))
		native := mustRead(t, dir, "native.wasm")
		assert.Less(t, len(native), len(module))
		assert.Equal(t, native, mustRead(t, dir, "wasi.wasm"))
	}
	t.Run("text", func(t *testing.T) {
		const body = `(func (param i32)
			(i32.store (local.get 0) (i32.mul (i32.load offset=400 (local.get 0)) (i32.const 1234567))))`
		module, err := infile.AsBinary("a.wat", []byte("(memory 1)"+strings.Repeat(body, 8)))
		require.NoError(t, err)
		same(t, module)
	})
	t.Run("corpus", func(t *testing.T) { same(t, testenv.Corpus(t, "rabin.oz")) })
}
