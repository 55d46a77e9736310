package main

// What the tests that start processes share.

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/testenv"
)

func samplePath(t testing.TB) string {
	return filepath.Join(testenv.Root(t), "docs", "sample", "sample.wasm")
}

func mustRead(t testing.TB, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return data
}

// folderWith returns a new folder that holds a module as app.wasm.
func folderWith(t testing.TB, module []byte) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "app.wasm"), module, 0o644))
	return dir
}

// commandIn returns a command that runs in dir. TestMain has put wasm-outline on PATH.
func commandIn(t testing.TB, dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	return cmd
}

// goIn returns a run of the Go tool.
func goIn(t testing.TB, dir string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := commandIn(t, dir, testenv.Tool(t, "go"), args...)
	cmd.Env = buildEnv(t)
	return cmd
}

// buildEnv lets builds in different folders share the build cache, and spares
// the linker the debug information. Building is slow, so it skips the test under -short.
func buildEnv(t testing.TB) []string {
	t.Helper()
	if testing.Short() {
		t.Skip("builds a program")
	}
	return append(os.Environ(), "GOFLAGS=-trimpath -ldflags=-w", "CGO_ENABLED=0", "GOWORK=off")
}

// mustRun returns the standard output of a command that has to succeed.
func mustRun(t testing.TB, cmd *exec.Cmd) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%s\n%s%s", cmd, out, &stderr)
	return out
}

// exitCodeOf turns the error of a command that ran into its exit code.
func exitCodeOf(err error) (int, error) {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode(), nil
	}
	return 0, err
}
