package infile

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// makeTree makes empty files, and links for entries such as "link->target", in a new working folder.
func makeTree(t *testing.T, entries ...string) {
	t.Chdir(t.TempDir())
	for _, entry := range entries {
		name, target, isLink := strings.Cut(entry, "->")
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o777))
		if !isLink {
			require.NoError(t, os.WriteFile(name, nil, 0o666))
		} else if err := os.Symlink(target, name); err != nil {
			t.Skip("cannot make links here:", err)
		}
	}
}

func TestFindModules(t *testing.T) {
	for name, c := range map[string]struct{ tree, paths, want string }{
		"by name, at any depth": {
			"d/z.wasm d/a/b/c.WASM d/.hidden/h.wasm d/x.js d/x.js.gz d/x.wat d/._z.wasm d/dir.wasm/y.wasm",
			"d", "d/.hidden/h.wasm d/a/b/c.WASM d/dir.wasm/y.wasm d/z.wasm",
		},
		"copies are not modules": {
			"d/a.wasm d/a.wasm.gz d/a.wasm.br d/a.wasm.zst d/b.wasm.br d/b.wasm.gz d/c.wasm.br",
			"d/", "d/a.wasm d/b.wasm.gz d/c.wasm.br",
		},
		"nor when a shell lists them": {"a.wasm a.wasm.br", "a.wasm.br ./a.wasm", "./a.wasm"},
		"a copy that is given alone":  {"a.wasm a.wasm.br", "a.wasm.br", "a.wasm.br"},
		"external DWARF":              {"d/a.wasm d/a.wasm.debug.wasm d/a.debug.wasm", "d", "d/a.debug.wasm d/a.wasm"},
		"paths keep their order":      {"b/x.wasm a/x.wasm firmware", "b firmware a", "b/x.wasm firmware a/x.wasm"},
		"paths that overlap":          {"d/e/x.wasm d/y.wasm", "d/e d ./d/y.wasm d/e/..", "d/e/x.wasm d/y.wasm"},
		"a file goes by its own name": {"d/v2/x.wasm d/latest->v2 d/a.wasm->v2/x.wasm", "d", "d/v2/x.wasm"},
		"links that lead out": {
			"o/x.wasm p/y.bin d/lib->../o d/y.wasm->../p/y.bin", "d", "d/lib/x.wasm d/y.wasm",
		},
		"loops and broken links": {
			"d/e/x.wasm d/e/up->.. d/here->. d/self->self d/gone->nothing d/e/f->../f d/f/e->../e", "d", "d/e/x.wasm",
		},
	} {
		t.Run(name, func(t *testing.T) {
			makeTree(t, strings.Fields(c.tree)...)
			files, err := FindModules(strings.Fields(c.paths)...)
			require.NoError(t, err)
			var got []string
			for _, f := range files {
				got = append(got, filepath.ToSlash(f.Path))
				if f.Root != "" {
					assert.Equal(t, filepath.Clean(f.Path), filepath.Join(f.Root, f.Name))
				}
			}
			assert.Equal(t, strings.Fields(c.want), got)
		})
	}
}

func TestFindModulesFails(t *testing.T) {
	makeTree(t, "none/x.js", "broken/x.wasm->nothing")
	_, err := FindModules("none")
	require.ErrorIs(t, err, ErrNoModules)
	_, err = FindModules("missing")
	require.ErrorIs(t, err, fs.ErrNotExist)
	_, err = FindModules("broken")
	require.ErrorContains(t, err, "x.wasm: the link is broken")
	assert.NotErrorIs(t, err, fs.ErrNotExist)
}
