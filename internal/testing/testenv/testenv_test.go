package testenv_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/testenv"
)

// recorder notes how a test would have ended.
type recorder struct {
	testing.TB
	ending string
}

func (r *recorder) Skip(args ...any)  { r.end("skip: " + fmt.Sprint(args...)) }
func (r *recorder) Fatal(args ...any) { r.end("fail: " + fmt.Sprint(args...)) }

func (r *recorder) end(ending string) {
	r.ending = ending
	runtime.Goexit()
}

func ending(t *testing.T, test func(testing.TB)) string {
	r := &recorder{TB: t}
	done := make(chan struct{})
	go func() {
		defer close(done)
		test(r)
	}()
	<-done
	return r.ending
}

func TestMissingThingsSkipOrFail(t *testing.T) {
	for _, variable := range []string{"PATH", "WASM_OUTLINE_SPEC", "WASM_OUTLINE_CACHE"} {
		t.Setenv(variable, t.TempDir())
	}
	for _, c := range []struct {
		hint string
		test func(testing.TB)
	}{
		{"wabt", func(t testing.TB) { testenv.Tool(t, "wasm-validate") }},
		{"nodejs", func(t testing.TB) { testenv.Node(t) }},
		{"WASM_OUTLINE_SPEC", func(t testing.TB) { testenv.Spec(t) }},
		{"benchmarks fetch", func(t testing.TB) { testenv.Corpus(t, "sqlite.oz") }},
		{"benchmarks fetch", func(t testing.TB) { testenv.NodeModules(t, "source-map") }},
	} {
		t.Setenv("WASM_OUTLINE_NO_SKIP", "")
		assert.Regexp(t, "^skip: .*"+c.hint, ending(t, c.test))
		t.Setenv("WASM_OUTLINE_NO_SKIP", "1")
		assert.Regexp(t, "^fail: .*"+c.hint, ending(t, c.test))
	}
}

func TestCorpusReadsTheNamedCache(t *testing.T) {
	cache := t.TempDir()
	t.Setenv("WASM_OUTLINE_CACHE", cache)
	require.NoError(t, os.Mkdir(filepath.Join(cache, "corpus"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(cache, "corpus", "sax.oz.wasm"), []byte("module"), 0o644))
	assert.Equal(t, []byte("module"), testenv.Corpus(t, "sax.oz"))
}

func TestCorpusNames(t *testing.T) {
	t.Chdir(t.TempDir())
	assert.Len(t, testenv.CorpusNames(t, "main"), 12)
	assert.Equal(t, []string{"esbuild", "duckdb"}, testenv.CorpusNames(t, "large"))
	assert.Len(t, testenv.CorpusNames(t, ""), 14)
}
