package instrument_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/instrument"
	"wasm-outline/outline/profile"
)

const exitImport = `(import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))`

func TestRunGivesTheFileThatTheExportWould(t *testing.T) {
	module := assemble(t, `(module (table 1 funcref) (elem (i32.const 0) $turn) (global $n (mut i32) (i32.const 0))
		(func $begin (global.set $n (i32.const 1000))) (start $begin)
		(func $turn (global.set $n (i32.sub (global.get $n) (i32.const 1))))
		(func (export "_start") (loop (call_indirect (i32.const 0)) (br_if 0 (global.get $n)))))`)
	outcome, err := instrument.Run(t.Context(), module, instrument.System{})
	require.NoError(t, err)
	result, _ := instrumented(t, module)
	assert.Equal(t, &instrument.Outcome{Profile: readOut(t, result.Module, "_start")}, outcome)
}

func TestTheProfileOutlivesTheProgram(t *testing.T) {
	for fields, want := range map[string]string{
		`(func (export "_start") (call $exit (i32.const 0)))`:             "0 <nil>",
		`(func (export "_start") (call $exit (i32.const 7)) unreachable)`: "7 <nil>",
		`(func (export "_start") unreachable)`:                            "0 wasm error: unreachable",
		`(func (export "_start")) (func $s unreachable) (start $s)`:       "0 wasm error: unreachable",
		`(func $f (export "_start") (call $f))`:                           "stack overflow",
	} {
		outcome, err := instrument.Run(t.Context(), assemble(t, `(module `+exitImport+fields+`)`), instrument.System{})
		require.NoError(t, err)
		assert.Contains(t, fmt.Sprint(outcome.ExitCode, " ", outcome.Trap), want, fields)
		_, err = profile.Read(outcome.Profile)
		assert.NoError(t, err, fields)
	}
}

func TestCompactImportsRun(t *testing.T) {
	module := assemble(t, `(import "wasi_snapshot_preview1" (item "proc_exit") (func (param i32))) `+
		`(func (export "_start") (call 0 (i32.const 7)))`)
	outcome, err := instrument.Run(t.Context(), module, instrument.System{})
	require.NoError(t, err)
	assert.EqualValues(t, 7, outcome.ExitCode)
}

// The program exits with the number of the first check that fails.
func TestWASIUnstable(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "input"), []byte("0123456789"), 0o644))
	wat, err := os.ReadFile("testdata/unstable.wat")
	require.NoError(t, err)
	system := instrument.System{Folders: []instrument.Folder{{Host: dir, Guest: "/"}}}
	outcome, err := instrument.Run(t.Context(), assemble(t, string(wat)), system)
	require.NoError(t, err)
	assert.NoError(t, outcome.Trap)
	assert.Zero(t, outcome.ExitCode)
}

func TestRunEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := instrument.Run(ctx, assemble(t, `(module (func (export "_start") (loop (br 0))))`), instrument.System{})
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestOnlyCommandsRun(t *testing.T) {
	for wat, want := range map[string]string{
		`(module (import "env" "f" (func)) (func (export "_start")))`: `imports "f" from "env"`,
		`(module (func (export "_initialize")))`:                      "no _start",
		`(module (type (struct)) (func (export "_start")))`:           "wazero cannot run it",
	} {
		_, err := instrument.Run(t.Context(), assemble(t, wat), instrument.System{})
		assert.ErrorContains(t, err, want)
	}
}

// onPath returns a program that exits with the error number of one call on a
// path in its first folder.
func onPath(t *testing.T, call, path string) []byte {
	name := fmt.Sprintf(`(i32.const 8) (i32.const %d)`, len(path))
	open := func(flags, rights int) string {
		return fmt.Sprintf(`(call $open (i32.const 3) (i32.const 1) %s (i32.const %d) (i64.const %d) (i64.const 0) `+
			`(i32.const 0) (i32.const 0))`, name, flags, rights)
	}
	return assemble(t, fmt.Sprintf(`(module %s
		(import "wasi_snapshot_preview1" "path_open"
			(func $open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
		(import "wasi_snapshot_preview1" "path_unlink_file" (func $unlink (param i32 i32 i32) (result i32)))
		(import "wasi_snapshot_preview1" "path_create_directory" (func $mkdir (param i32 i32 i32) (result i32)))
		(memory (export "memory") 1) (data (i32.const 8) %q)
		(func (export "_start") (call $exit %s)))`, exitImport, path, map[string]string{
		"read": open(0, 2), "create": open(1, 64),
		"unlink": `(call $unlink (i32.const 3) ` + name + `)`, "mkdir": `(call $mkdir (i32.const 3) ` + name + `)`,
	}[call]))
}

func TestOnlyGrantedFoldersAreReached(t *testing.T) {
	outside := t.TempDir()
	granted := filepath.Join(outside, "granted")
	require.NoError(t, os.Mkdir(granted, 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(granted, "input"), nil, 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(outside, "private"), nil, 0o644))
	links := map[string]string{
		"in": "input", "up": "..", "out": filepath.Join(outside, "private"), "dangling": "../new",
	}
	for link, target := range links {
		if err := os.Symlink(target, filepath.Join(granted, link)); err != nil {
			t.Skip("no symbolic links here:", err)
		}
	}
	allowed := func(call, path string, folders ...instrument.Folder) bool {
		outcome, err := instrument.Run(t.Context(), onPath(t, call, path), instrument.System{Folders: folders})
		require.NoError(t, err)
		require.NoError(t, outcome.Trap)
		return outcome.ExitCode == 0
	}
	writable := instrument.Folder{Host: granted, Guest: "/"}
	readOnly := instrument.Folder{Host: granted, Guest: "/", ReadOnly: true}

	assert.False(t, allowed("read", "input"))
	assert.True(t, allowed("read", "input", readOnly))
	for _, call := range [][2]string{{"create", "output"}, {"mkdir", "folder"}, {"unlink", "input"}} {
		assert.False(t, allowed(call[0], call[1], readOnly), call)
	}
	for _, call := range [][2]string{
		{"read", "../private"}, {"read", "up/private"}, {"read", "out"},
		{"create", "dangling"}, {"create", "up/new"}, {"mkdir", "up/new"}, {"unlink", "up/private"},
	} {
		assert.False(t, allowed(call[0], call[1], writable), call)
	}
	inside := [][2]string{{"read", "."}, {"read", "in"}, {"create", "output"}, {"mkdir", "folder"}, {"unlink", "out"}}
	for _, call := range inside {
		assert.True(t, allowed(call[0], call[1], writable), call)
	}
	assert.NoFileExists(t, filepath.Join(outside, "new"))
	assert.FileExists(t, filepath.Join(outside, "private"))
}
