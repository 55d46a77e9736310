package main

// The library, as a program other than this command would use it.

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir/size"
	"wasm-outline/ir/size/report"
	"wasm-outline/outline"
)

func TestProgramOutsideTheRepository(t *testing.T) {
	t.Parallel()
	root, sample := testenv.Root(t), mustRead(t, samplePath(t))
	dir := folderWith(t, sample)
	// Starting from our own requirements keeps the network out of it.
	sources := []string{filepath.Join(root, "go.mod"), filepath.Join(root, "go.sum"), "testdata/library/main.go"}
	for _, path := range sources {
		require.NoError(t, os.WriteFile(filepath.Join(dir, filepath.Base(path)), mustRead(t, path), 0o644))
	}
	mustRun(t, goIn(t, dir, "mod", "edit", "-module=example.com/user",
		"-require=wasm-outline@v0.0.0", "-replace=wasm-outline="+root))
	printed := mustRun(t, goIn(t, dir, "run", "."))
	assert.Contains(t, string(printed), "printf_core")
	assert.Equal(t, shrunk(t, sample, "-Oz"), mustRead(t, dir, "app.small.wasm"))
}

// Under the race detector, this shows that runs share nothing but their input,
// and do not write to that.
func TestConcurrentRuns(t *testing.T) {
	t.Parallel()
	sample := mustRead(t, samplePath(t))
	run := func(opts outline.Options) []byte {
		result, err := outline.Run(t.Context(), sample, opts)
		if !assert.NoError(t, err) {
			return nil
		}
		sizes, err := size.Analyze(t.Context(), sample, size.Options{})
		if !assert.NoError(t, err) {
			return nil
		}
		all := bytes.NewBuffer(bytes.Clone(result.Module))
		assert.NoError(t, report.Size(all, sizes, report.Options{Format: report.JSON}))
		return all.Bytes()
	}
	settings := []outline.Options{
		{}, {Level: outline.Smallest, Renumber: true}, {Target: outline.Embedded, Verify: true},
	}
	results := make([][]byte, 2*len(settings))
	var wg sync.WaitGroup
	for i := range results {
		wg.Go(func() { results[i] = run(settings[i/2]) })
	}
	wg.Wait()
	for i, opts := range settings {
		alone := run(opts)
		assert.True(t, bytes.Equal(alone, results[2*i]) && bytes.Equal(alone, results[2*i+1]), "%+v", opts)
	}
	assert.True(t, bytes.Equal(mustRead(t, samplePath(t)), sample), "a run wrote to its input")
}

func TestCancellationAtEveryStage(t *testing.T) {
	t.Parallel()
	sample := mustRead(t, samplePath(t))
	// run cancels as the n-th stage starts, and returns how many did.
	run := func(n int) (stages int, err error) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_, err = outline.Run(ctx, sample, outline.Options{Progress: func(string, float64) {
			if stages++; stages == n {
				cancel()
			}
		}})
		return stages, err
	}
	all, err := run(0)
	require.NoError(t, err)
	require.Greater(t, all, 1)
	for n := 1; n < all; n++ {
		_, err := run(n)
		assert.ErrorIs(t, err, context.Canceled, "at stage %d of %d", n, all)
	}
}
