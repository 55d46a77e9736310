package main

// Whatever goes wrong during a run in place, the input stays whole and nothing
// else is left in its folder.

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"wasm-outline/internal/fspath"
	"wasm-outline/internal/infile"
	"wasm-outline/internal/testing/testenv"
)

const nobody = 65534

func assertUntouched(t *testing.T, dir string) {
	t.Helper()
	assert.True(t, bytes.Equal(mustRead(t, samplePath(t)), mustRead(t, dir, "app.wasm")), "the input has changed")
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1, "files were left: %v", entries)
}

func assertFails(t *testing.T, cmd *exec.Cmd, message string) {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	code, err := exitCodeOf(cmd.Run())
	require.NoError(t, err)
	assert.Equal(t, exitError, code)
	assert.Equal(t, "wasm-outline: "+message+"\n", stderr.String())
}

func TestFullDisk(t *testing.T) {
	dir := folderWith(t, mustRead(t, samplePath(t)))
	// The limit has room for the summary, and for the start of the module.
	assertFails(t, commandIn(t, dir, "sh", "-c", "ulimit -f 8; exec wasm-outline app.wasm -o app.wasm --json run.json"),
		"cannot write app.wasm: file too large")
	assertFails(t, commandIn(t, dir, "wasm-outline", "app.wasm", "-o", "app.wasm", "--json", "/dev/full"),
		"cannot write /dev/full: no space left on device")
	assertUntouched(t, dir)
}

func TestReadOnlyFolder(t *testing.T) {
	dir := folderWith(t, mustRead(t, samplePath(t)))
	require.NoError(t, os.Chmod(dir, 0o555))
	t.Cleanup(func() { assert.NoError(t, os.Chmod(dir, 0o755)) })
	cmd := commandIn(t, dir, "wasm-outline", "app.wasm", "-o", "app.wasm")
	if os.Geteuid() == 0 {
		// No folder is read-only to root. Another user needs a copy of the program within reach.
		program := mustRead(t, cmd.Path)
		cmd.Path = filepath.Join(filepath.Dir(dir), "wasm-outline")
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		require.NoError(t, os.WriteFile(cmd.Path, program, 0o755))
		require.NoError(t, os.Chmod(filepath.Dir(dir), 0o755))
	}
	assertFails(t, cmd, "cannot write app.wasm: permission denied")
	assertUntouched(t, dir)
}

func TestClosedPipe(t *testing.T) {
	dir := folderWith(t, mustRead(t, samplePath(t)))
	r, w, err := os.Pipe()
	require.NoError(t, err)
	defer w.Close()
	r.Close()
	cmd := commandIn(t, dir, "wasm-outline", "app.wasm", "-o", "app.wasm", "--json", "-")
	cmd.Stdout = w
	assertFails(t, cmd, "cannot write standard output: broken pipe")
	assertUntouched(t, dir)

	cmd = commandIn(t, dir, "wasm-outline", "convert", "app.wasm")
	cmd.Stdout = w
	assert.EqualError(t, cmd.Run(), "signal: broken pipe")
}

func TestSignalWhileWriting(t *testing.T) {
	codes := map[syscall.Signal]int{
		syscall.SIGINT: exitInterrupted, syscall.SIGTERM: exitInterrupted, syscall.SIGKILL: -1,
	}
	for signal, want := range codes {
		t.Run(signal.String(), func(t *testing.T) {
			dir := folderWith(t, mustRead(t, samplePath(t)))
			if f, err := os.OpenFile(dir, os.O_WRONLY|unix.O_TMPFILE, 0o600); err == nil {
				f.Close()
			} else if signal == syscall.SIGKILL {
				testenv.Missing(t, "%s has no unnamed files: set TMPDIR to a volume that has O_TMPFILE", dir)
			}
			// The summary shows that the module is staged. The pipe, which nobody reads, then holds the run there.
			fifo := filepath.Join(t.TempDir(), "fifo")
			require.NoError(t, syscall.Mkfifo(fifo, 0o600))
			cmd := commandIn(t, dir, "wasm-outline", "app.wasm", "-o", "app.wasm", "--json=-", "--function-map="+fifo)
			stdout, err := cmd.StdoutPipe()
			require.NoError(t, err)
			require.NoError(t, cmd.Start())
			require.NoError(t, json.NewDecoder(stdout).Decode(new(summary)))

			require.NoError(t, cmd.Process.Signal(signal))
			code, err := exitCodeOf(cmd.Wait())
			require.NoError(t, err)
			assert.Equal(t, want, code)
			assertUntouched(t, dir)
		})
	}
}

func TestModeAndOwnerSurvive(t *testing.T) {
	for _, mode := range []os.FileMode{0o755, 0o600, 0o444, 0o666} {
		dir := folderWith(t, mustRead(t, samplePath(t)))
		app := filepath.Join(dir, "app.wasm")
		require.NoError(t, os.Chmod(app, mode))
		owner := os.Geteuid()
		if owner == 0 {
			owner = nobody
			require.NoError(t, os.Chown(app, nobody, nobody))
		}
		mustRun(t, commandIn(t, dir, "wasm-outline", "app.wasm", "-o", "app.wasm"))
		info, err := os.Stat(app)
		require.NoError(t, err)
		assert.Less(t, int(info.Size()), len(mustRead(t, samplePath(t))))
		assert.Equal(t, mode, info.Mode())
		assert.EqualValues(t, owner, info.Sys().(*syscall.Stat_t).Uid)
	}
}

func TestNewFileFollowsTheUmask(t *testing.T) {
	dir := folderWith(t, mustRead(t, samplePath(t)))
	mustRun(t, commandIn(t, dir, "sh", "-c", "umask 027; exec wasm-outline app.wasm -o out.wasm"))
	info, err := os.Stat(filepath.Join(dir, "out.wasm"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o640), info.Mode())
}

func TestKilledRunIsUndoneByTheNext(t *testing.T) {
	t.Parallel()
	const modules = 70
	site := func() string {
		dir, page := t.TempDir(), ""
		for i := range modules {
			text := fmt.Sprintf(`(func (export "f") (result i32) i32.const 6 i32.const %d i32.mul)`, i)
			module, err := infile.AsBinary("a.wat", []byte(text))
			require.NoError(t, err)
			name := fmt.Sprintf("m%02d-Bu87Ky%02d.wasm", i, i)
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), module, 0o666))
			page += fmt.Sprintf("%s %x\n", name, sha256.Sum256(module))
		}
		require.NoError(t, os.WriteFile(filepath.Join(dir, "index.html"), []byte(page), 0o666))
		return dir
	}
	contents := func(dir string) map[string]string {
		entries, err := os.ReadDir(dir)
		require.NoError(t, err)
		files := map[string]string{}
		for _, entry := range entries {
			files[entry.Name()] = string(mustRead(t, dir, entry.Name()))
		}
		return files
	}
	whole, killed := site(), site()
	mustRun(t, commandIn(t, whole, "wasm-outline", ".", "--in-place"))

	// The kill comes as soon as the first module has its new name. Wherever it lands, the outcome is the same.
	cmd := commandIn(t, killed, "wasm-outline", ".", "--in-place")
	require.NoError(t, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for len(ended) == 0 && fspath.IsFile(filepath.Join(killed, "m00-Bu87Ky00.wasm")) {
		runtime.Gosched()
	}
	_ = cmd.Process.Kill() // It may have ended.
	t.Logf("%v; it left %d files", <-ended, len(contents(killed)))

	mustRun(t, commandIn(t, killed, "wasm-outline", ".", "--in-place"))
	assert.Len(t, contents(whole), modules+1)
	assert.Equal(t, contents(whole), contents(killed))
}
