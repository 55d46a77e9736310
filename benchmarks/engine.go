package main

// The engines that workloads are timed on.

import (
	"context"
	"os"
	"slices"

	"wasm-outline/internal/firefox"
)

// An engine runs one module in a process of its own.
type engine struct {
	name string
	// command returns the command line of such a process.
	command func(b *bench, ctx context.Context, c *contender) ([]string, error)
	// warmUps is how many passes it takes to optimise what is hot.
	warmUps int
	// runs reports whether it can run a workload.
	runs func(subject) bool
}

func (e engine) String() string { return e.name }

func anyWorkload(subject) bool { return true }
func onlyWASI(m subject) bool  { return m.command != nil }

// inBrowser leaves out the .NET runtime, which loads its other files as it goes.
func inBrowser(m subject) bool { return m.Name != "dotnet" }

var (
	engines = []engine{
		// These two optimise a function the moment that it is hot, so all modules get there at the same pass.
		{"V8", script("node", "--wasm-sync-tier-up", "--single-threaded"), 7, anyWorkload},
		{"JavaScriptCore", script("env", "BUN_JSC_useConcurrentJIT=0", "bun"), 10, anyWorkload},
		{"SpiderMonkey", (*bench).firefox, 10, inBrowser},
		{"Wasmtime", embedded("wasmtime"), 1, onlyWASI},
		{"wazero", embedded("wazero"), 1, onlyWASI},
	}
	liftoff = engine{"Liftoff", script("node", "--liftoff-only", "--single-threaded"), 1, anyWorkload}
)

func script(runtime ...string) func(*bench, context.Context, *contender) ([]string, error) {
	return func(b *bench, _ context.Context, c *contender) ([]string, error) {
		return slices.Concat(runtime, []string{b.script("workload.js"), c.request.String()}), nil
	}
}

func embedded(name string) func(*bench, context.Context, *contender) ([]string, error) {
	return func(b *bench, _ context.Context, c *contender) ([]string, error) {
		program, err := b.embedder()
		return []string{program, name, c.request.String()}, err
	}
}

func (b *bench) firefox(ctx context.Context, c *contender) ([]string, error) {
	page, err := run(ctx, "bun", b.script("page.js"), c.request.String())
	if err != nil {
		return nil, err
	}
	c.serve("/page.js", "text/javascript", page.stdout)
	c.serve("/{$}", "text/html", `<!doctype html><meta charset="utf-8"><script type="module" src="page.js"></script>`)
	profile, err := os.MkdirTemp(b.scratch, "firefox-")
	if err != nil {
		return nil, err
	}
	args, err := firefox.Prepare(profile, c.request.URL)
	return append([]string{firefox.Program}, args...), err
}
