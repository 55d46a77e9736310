package main

// The ways in which a new user gets the tool.

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/testenv"
)

// copyCheckout returns a new folder with the checkout's files, but for hidden ones and releases.
func copyCheckout(t *testing.T) string {
	t.Helper()
	root, dir := testenv.Root(t), t.TempDir()
	require.NoError(t, fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		skip := err == nil && (strings.HasPrefix(entry.Name(), ".") || path == "dist")
		switch {
		case err != nil || path == ".":
			return err
		case entry.IsDir() && skip:
			return fs.SkipDir
		case entry.IsDir():
			return os.Mkdir(filepath.Join(dir, path), 0o755)
		case skip || !entry.Type().IsRegular():
			return nil
		}
		return os.WriteFile(filepath.Join(dir, path), mustRead(t, root, path), 0o644)
	}))
	return dir
}

// The README's sh blocks run in order, in one shell. Lines that start the tests
// or the benchmarks are left out.
func TestREADMECommands(t *testing.T) {
	t.Parallel()
	script := ""
	shellBlock := regexp.MustCompile("(?ms)^```sh\n(.*?)^```")
	for _, block := range shellBlock.FindAllStringSubmatch(manualPage(t, "README.md"), -1) {
		script += strings.ReplaceAll(block[1], "\\\n", "")
	}
	script = regexp.MustCompile(`(?m)^.*(go test|\./benchmarks).*\n`).ReplaceAllString(script, "")
	require.Contains(t, script, "docs/sample/sample.wasm -o sample.small.wasm")

	env, bin := buildEnv(t), t.TempDir()
	cmd := commandIn(t, copyCheckout(t), testenv.Tool(t, "sh"), "-exc", script)
	cmd.Env = append(env, "GOBIN="+bin, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	mustRun(t, cmd)
	assert.Less(t, len(mustRead(t, cmd.Dir, "sample.small.wasm")), len(mustRead(t, samplePath(t))))
}

func TestInstallFromAClone(t *testing.T) {
	t.Parallel()
	clone, bin := t.TempDir(), t.TempDir()
	install := goIn(t, clone, "install", "./cmd/wasm-outline")
	install.Env = append(install.Env, "GOBIN="+bin)
	if _, err := os.Stat(filepath.Join(testenv.Root(t), ".git")); err != nil {
		testenv.Missing(t, "the source is not a git checkout: clone it")
	}
	origin := "file://" + filepath.ToSlash(testenv.Root(t))
	mustRun(t, commandIn(t, clone, testenv.Tool(t, "git"), "clone", "--depth=1", origin, "."))
	mustRun(t, install)
	require.NoError(t, os.RemoveAll(clone))

	sample, tool := mustRead(t, samplePath(t)), filepath.Join(bin, "wasm-outline")
	dir := folderWith(t, sample)
	assert.Less(t, len(mustRun(t, commandIn(t, dir, tool, "app.wasm", "-o", "-"))), len(sample))
	assert.Regexp(t, `^wasm-outline version v\d`, string(mustRun(t, commandIn(t, dir, tool, "--version"))))
}
