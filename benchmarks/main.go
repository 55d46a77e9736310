// Benchmarks fetches the corpus, runs its workloads and prints the tables of the
// manual. It drives wasm-outline as a command, as users do.
//
//	go run ./benchmarks [COMMAND] [flags]
//
// Tables go to standard output as Markdown, and progress to standard error.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

type command struct {
	name, help string
	run        func(*bench, context.Context) error
}

// The first command is the default.
var commands = []command{
	{"size", "the saving as a share of the code", (*bench).sizeCommand},
	{"download", "the saving after gzip and brotli", (*bench).downloadCommand},
	{"summary", "the mean saving of the file, raw and compressed", (*bench).summaryCommand},
	{"watr", "the saving of watr's optimiser, a peer", (*bench).watrCommand},
	{"speed", "how much slower the workloads run, and what that buys", (*bench).speedCommand},
	{"time", "the tool's time and memory, beside wasm-opt -Oz", (*bench).timeCommand},
	{"options", "the time of the options that search or verify", (*bench).optionsCommand},
	{"scale", "the tool's time and memory on ten times the input", (*bench).scaleCommand},
	{"firmware", "--target embedded on interpreters", (*bench).firmwareCommand},
	{"updates", "the patch from one release to the next", (*bench).updatesCommand},
	{"check", "compare each workload's output before and after", (*bench).checkCommand},
	{"fetch", "download the corpus and the npm packages, and make the -Oz inputs", (*bench).fetchCommand},
}

// A bench is the flags and folders of one run.
type bench struct {
	root    string // the checkout
	cache   string
	scratch string       // removed when the run ends
	temps   atomic.Int64 // paths made in it so far
	racing  sync.Mutex   // held while an update is timed
	cores   chan int     // those that no trial is using
	out     io.Writer
	// embedder builds that program, once.
	embedder func() (string, error)

	toolHash, scriptsHash string // for the keys of results in the cache

	tool     string // the wasm-outline under test
	sets     []string
	only     []string
	settings []setting
	large    bool
	engines  []engine
	timed    bool
	within   float64 // percent
	budget   time.Duration
	runs     int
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
	chosen := commands
	var err error
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		chosen, err = choose(commands, args[:1], func(c command) string { return c.name })
		if err != nil {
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
	b.forgetOldResults()
	return chosen[0].run(b, ctx)
}

func (b *bench) parseFlags(args []string) error {
	flags := flag.NewFlagSet("benchmarks", flag.ContinueOnError)
	flags.StringVar(&b.tool, "tool", "", "`path` of wasm-outline (default: build ./cmd/wasm-outline)")
	flags.Func("set", "the `sets` of modules to take: main (the default), held-out or main,held-out",
		func(value string) (err error) {
			b.sets, err = choose([]string{mainSet, heldOutSet}, strings.Split(value, ","), strings.Clone)
			return err
		})
	flags.Func("only", "comma-separated `names` of the modules, cases or programs to take", func(value string) error {
		b.only = strings.Split(value, ",")
		return nil
	})
	flags.Func("flags", "measure these `flags` of wasm-outline in place of the usual ones; may be repeated",
		func(value string) error {
			b.settings = append(b.settings, setting(value))
			return nil
		})
	flags.BoolVar(&b.large, "large", false, "add the -Oz inputs of the two large modules, which take minutes to make")
	flags.Func("engines", "comma-separated `names` of the engines to time; Liftoff is V8's baseline compiler alone",
		func(value string) (err error) {
			b.engines, err = choose(append(engines, liftoff), strings.Split(value, ","), engine.String)
			return err
		})
	flags.BoolVar(&b.timed, "timed", false, "have updates also time --previous against a fresh run")
	flags.Float64Var(&b.within, "within", 1.5, "time a workload until its intervals reach this many `percent` each way")
	flags.DurationVar(&b.budget, "budget", time.Minute, "start no more trials or runs of a module after this `time`")
	flags.IntVar(&b.runs, "runs", 5, "take the time of a process as the best of this many alternating runs")
	flags.Usage = func() {
		fmt.Fprint(flags.Output(), "usage: go run ./benchmarks [COMMAND] [flags]\n\n")
		for _, c := range commands {
			fmt.Fprintf(flags.Output(), "  %-9s %s\n", c.name, c.help)
		}
		fmt.Fprintln(flags.Output())
		flags.PrintDefaults()
	}
	b.sets, b.engines = []string{mainSet}, engines
	switch err := flags.Parse(args); {
	case err != nil:
		return err
	case flags.NArg() > 0:
		return fmt.Errorf("unexpected %q: the command comes first", flags.Arg(0))
	case b.runs < 1:
		return errors.New("-runs must be at least 1")
	}
	return nil
}

func (b *bench) findFolders(ctx context.Context) error {
	module, err := run(ctx, "go", "list", "-f", "{{.Dir}}", "-m", "wasm-outline")
	if err != nil {
		return fmt.Errorf("run the benchmarks from inside the checkout: %w", err)
	}
	b.root = strings.TrimSpace(module.stdout)
	b.cache = cmp.Or(os.Getenv("WASM_OUTLINE_CACHE"), ".cache")
	if !filepath.IsAbs(b.cache) {
		b.cache = filepath.Join(b.root, b.cache)
	}
	b.scriptsHash, err = hashFiles(b.script(""))
	if err != nil {
		return err
	}
	b.embedder = sync.OnceValues(func() (string, error) { return b.build(ctx, "benchmarks/embedder") })
	b.cores = make(chan int, runtime.NumCPU())
	for core := range cap(b.cores) {
		b.cores <- core
	}
	b.scratch, err = os.MkdirTemp("", "wasm-outline-benchmarks-")
	return err
}

// script returns the path of a file in benchmarks/js.
func (b *bench) script(name string) string { return filepath.Join(b.root, "benchmarks", "js", name) }

// temp returns a new path in the scratch folder.
func (b *bench) temp(name string) string {
	return filepath.Join(b.scratch, fmt.Sprintf("%d-%s", b.temps.Add(1), name))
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
