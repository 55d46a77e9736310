package site

// What the tests share. Most describe a site as a function of its module, and require
// that outlining the site of the input gives the site of the output.

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"wasm-outline/internal/infile"
	"wasm-outline/ir/binary"
	"wasm-outline/outline"
)

// A tree has the contents of files by their paths. A link has linkTo and its target.
type tree map[string]string

const linkTo = "-> "

func assemble(t *testing.T, text string) string {
	module, err := infile.AsBinary("a.wat", []byte(text))
	require.NoError(t, err)
	return string(module)
}

// modules returns a small module that depends on n, and what outlining makes of it.
func modules(t *testing.T, n int) (before, after string) {
	before = assemble(t, fmt.Sprintf(`(func (export "f") (result i32) i32.const 6 i32.const %d i32.mul)`, n))
	result, err := outline.Run(t.Context(), []byte(before), outline.Options{})
	require.NoError(t, err)
	require.Less(t, len(result.Module), len(before))
	return before, string(result.Module)
}

// withSection appends a custom section that holds a string.
func withSection(module, name, text string) string {
	section := binary.AppendBytes(binary.AppendBytes(nil, name), text)
	return string(binary.AppendBytes([]byte(module+"\x00"), section))
}

func hexMD5(s string) string  { return fmt.Sprintf("%x", md5.Sum([]byte(s))) }
func hexSHA1(s string) string { return fmt.Sprintf("%x", sha1.Sum([]byte(s))) }

func sri256(s string) string {
	sum := sha256.Sum256([]byte(s))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

func sri384(s string) string {
	sum := sha512.Sum384([]byte(s))
	return "sha384-" + base64.StdEncoding.EncodeToString(sum[:])
}

func packed(t *testing.T, format infile.Compression, plain string) string {
	data, err := format.Encode(t.Context(), []byte(plain))
	require.NoError(t, err)
	return string(data)
}

// workIn starts a test in a new folder with these files.
func workIn(t *testing.T, files tree) {
	t.Chdir(t.TempDir())
	write(t, files)
}

func write(t *testing.T, files tree) {
	for path, contents := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
		if target, isLink := strings.CutPrefix(contents, linkTo); !isLink {
			require.NoError(t, os.WriteFile(path, []byte(contents), 0o666))
		} else if err := os.Symlink(target, path); err != nil {
			t.Skip("cannot make links here:", err)
		}
	}
}

func read(t *testing.T, folder string) tree {
	files := tree{}
	require.NoError(t, fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if target, err := os.Readlink(filepath.Join(folder, path)); err == nil {
			files[path] = linkTo + target
			return nil
		}
		data, err := os.ReadFile(filepath.Join(folder, path))
		files[path] = string(data)
		return err
	}))
	return files
}

func run(t *testing.T, job Job) (*Plan, error) { return runWith(t, job, outline.Options{}) }

func runWith(t *testing.T, job Job, opts outline.Options) (*Plan, error) {
	p, err := Open(t.Context(), job)
	if err == nil {
		for _, m := range p.Modules {
			m.Options = opts
		}
		err = p.Outline(t.Context())
	}
	if err == nil {
		err = p.Write(t.Context())
	}
	return p, err
}

func mustRun(t *testing.T, job Job) *Plan {
	p, err := run(t, job)
	require.NoError(t, err)
	return p
}

func here() Job { return Job{Paths: []string{"."}, Reports: []string{""}} }

// outlined returns what a job in place makes of a folder.
func outlined(t *testing.T, files tree) tree {
	workIn(t, files)
	mustRun(t, here())
	return read(t, ".")
}

// only returns the one name that a pattern matches.
func (files tree) only(t *testing.T, pattern string) string {
	var names []string
	for name := range files {
		if ok, _ := filepath.Match(pattern, name); ok {
			names = append(names, name)
		}
	}
	require.Len(t, names, 1, pattern)
	return names[0]
}
