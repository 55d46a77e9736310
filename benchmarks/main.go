// Benchmarks fetches the corpus, runs its workloads and prints the tables of
// docs/benchmarks.md. It drives wasm-outline only as a command, as users do.
//
//	go run ./benchmarks [COMMAND] [flags] [-- FLAGS FOR WASM-OUTLINE]
//
// Tables go to standard output as Markdown, and progress to standard error.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
)

type command struct {
	name, help string
	run        func(context.Context, *bench) error
}

// The first command is the default.
var commands = []command{
	{"size", "saving, helpers and compressed size, beside the peers", sizeCommand},
	{"fetch", "download the corpus and the npm packages, and make the -Oz inputs", fetchCommand},
	{"check", "compare each workload's output before and after", checkCommand},
	{"time", "the tool's time and memory, beside wasm-opt -Oz", timeCommand},
	{"scale", "the tool's time and memory on ten times the input", scaleCommand},
	{"speed", "how much slower the workloads run, and what that buys", speedCommand},
	{"curve", "draw saving against slowdown", curveCommand},
	{"firmware", "--target embedded on interpreters", firmwareCommand},
}

// A bench is the flags and folders of one run.
type bench struct {
	root    string // the checkout
	cache   string
	scratch string // removed when the run ends
	temps   int    // paths made in it so far
	out     io.Writer

	tool      string   // the wasm-outline under test
	toolFlags []string // added to each run of its main job
	only      []string
	settings  []string
	large     bool
	watr      bool
	cpu       bool
	runs      int
	picture   string
}

func main() {
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := execute(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		log.Fatal("benchmarks: ", err)
	}
}

func execute(ctx context.Context, args []string, out io.Writer) error {
	chosen := commands[:1]
	var err error
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		if chosen, err = choose(commands, args[:1], func(c command) string { return c.name }); err != nil {
			return err
		}
		args = args[1:]
	}
	b := &bench{out: out}
	if err := b.parseFlags(args); err != nil {
		return err
	}
	if err := b.findFolders(ctx); err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)
	return chosen[0].run(ctx, b)
}

func (b *bench) parseFlags(args []string) error {
	if i := slices.Index(args, "--"); i >= 0 {
		args, b.toolFlags = args[:i], args[i+1:]
	}
	flags := flag.NewFlagSet("benchmarks", flag.ContinueOnError)
	flags.StringVar(&b.tool, "tool", "", "`path` of wasm-outline (default: build ./cmd/wasm-outline)")
	flags.Func("only", "comma-separated `names` of the modules, workloads, cases or programs to take", list(&b.only))
	flags.Func("settings", "comma-separated `names` of the settings to take, as the tables head them", list(&b.settings))
	flags.BoolVar(&b.large, "large", false, "add the -Oz inputs of the two large modules, which take minutes to make")
	flags.BoolVar(&b.watr, "watr", false, "size: measure watr instead of quoting it")
	flags.BoolVar(&b.cpu, "cpu", false, "compare CPU time, not wall time: steadier on a busy machine")
	flags.IntVar(&b.runs, "runs", 5, "take each time as the best of this many alternating runs")
	flags.StringVar(&b.picture, "svg", "", "curve: the `file` to write (default docs/size-speed.svg)")
	flags.Usage = func() {
		fmt.Fprint(flags.Output(), "usage: go run ./benchmarks [COMMAND] [flags] [-- FLAGS FOR WASM-OUTLINE]\n\n")
		for _, c := range commands {
			fmt.Fprintf(flags.Output(), "  %-9s %s\n", c.name, c.help)
		}
		fmt.Fprintln(flags.Output())
		flags.PrintDefaults()
	}
	switch err := flags.Parse(args); {
	case err != nil:
		return err
	case flags.NArg() > 0:
		return fmt.Errorf("unexpected %q: the command comes first, and flags for wasm-outline follow --", flags.Arg(0))
	case b.runs < 1:
		return errors.New("-runs must be at least 1")
	}
	return nil
}

func list(names *[]string) func(string) error {
	return func(value string) error {
		*names = append(*names, strings.Split(value, ",")...)
		return nil
	}
}

func (b *bench) findFolders(ctx context.Context) error {
	module, err := run(ctx, "go", "list", "-f", "{{.Dir}}", "-m", "wasm-outline")
	if err != nil {
		return fmt.Errorf("run the benchmarks from inside the checkout: %w", err)
	}
	b.root = strings.TrimSpace(module.stdout)
	if b.cache = os.Getenv("WASM_OUTLINE_CACHE"); b.cache == "" {
		b.cache = ".cache"
	}
	if !filepath.IsAbs(b.cache) {
		b.cache = filepath.Join(b.root, b.cache)
	}
	b.scratch, err = os.MkdirTemp("", "wasm-outline-benchmarks-")
	return err
}

// script returns the path of a file in benchmarks/js.
func (b *bench) script(name string) string { return filepath.Join(b.root, "benchmarks", "js", name) }

// temp returns a new path in the scratch folder.
func (b *bench) temp(name string) string {
	b.temps++
	return filepath.Join(b.scratch, fmt.Sprintf("%d-%s", b.temps, name))
}

// choose returns the items with the wanted names, or all if none is named.
func choose[T any](items []T, wanted []string, name func(T) string) ([]T, error) {
	if len(wanted) == 0 {
		return slices.Clone(items), nil
	}
	var known []string
	for _, item := range items {
		known = append(known, name(item))
	}
	var chosen []T
	for _, want := range wanted {
		i := slices.Index(known, want)
		if i < 0 {
			return nil, fmt.Errorf("%q is none of %s", want, strings.Join(known, ", "))
		}
		chosen = append(chosen, items[i])
	}
	return chosen, nil
}
