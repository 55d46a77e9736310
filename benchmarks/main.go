// Benchmarks fetches the corpus, runs its workloads and prints the tables of
// docs/benchmarks.md. It drives wasm-outline as a command, as users do.
//
//	go run ./benchmarks [COMMAND] [flags] [-- FLAGS FOR WASM-OUTLINE]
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
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

type command struct {
	name, help string
	run        func(context.Context, *bench) error
}

// The first command is the default.
var commands = []command{
	{"size", "savings in code and in the whole file, beside the peers", sizeCommand},
	{"download", "savings after gzip and brotli", downloadCommand},
	{"profiles", "savings with a profile, as a share of -Oz's", profilesCommand},
	{"fetch", "download the corpus and the npm packages, and make the -Oz inputs", fetchCommand},
	{"check", "compare each workload's output before and after", checkCommand},
	{"time", "the tool's time and memory, beside wasm-opt -Oz", timeCommand},
	{"options", "the same for --fit, --max-helpers, --max-ram, --verify and --objective", optionsCommand},
	{"scale", "the tool's time and memory on ten times the input", scaleCommand},
	{"speed", "how much slower the workloads run once warm, and what that buys", speedCommand},
	{"startup", "how much longer they take to compile, instantiate and do one job", startUpCommand},
	{"firmware", "--target embedded on interpreters", firmwareCommand},
	{"constants", "what engines lose when a constant becomes a parameter, and on a call", constantsCommand},
}

// A bench is the flags and folders of one run.
type bench struct {
	root    string // the checkout
	cache   string
	scratch string       // removed when the run ends
	temps   atomic.Int64 // paths made in it so far
	out     io.Writer

	toolHash, scriptsHash string // for the keys of results in the cache

	tool      string   // the wasm-outline under test
	toolFlags []string // added to each run of its main job
	set       string
	only      []string
	settings  []string
	custom    []setting // from -flags
	tier      tier
	within    float64 // percent
	budget    time.Duration
	large     bool
	watr      bool
	cpu       bool
	runs      int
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
	return chosen[0].run(ctx, b)
}

func (b *bench) parseFlags(args []string) error {
	if i := slices.Index(args, "--"); i >= 0 {
		args, b.toolFlags = args[:i], args[i+1:]
	}
	flags := flag.NewFlagSet("benchmarks", flag.ContinueOnError)
	flags.StringVar(&b.tool, "tool", "", "`path` of wasm-outline (default: build ./cmd/wasm-outline)")
	flags.StringVar(&b.set, "set", mainSet, "the `name` of the set of modules to take: main or held-out")
	flags.Func("only", "comma-separated `names` of the modules, workloads, cases or programs to take", list(&b.only))
	flags.Func("settings", "comma-separated `names` of the settings to take, as the tables head them", list(&b.settings))
	flags.Func("flags", "take these `flags` of wasm-outline as a setting; may be repeated, and may have --profile counters or cpuprofile", func(value string) error {
		b.custom = append(b.custom, parseSetting(value))
		return nil
	})
	b.tier = bothTiers
	flags.Func("tier", "the `name` of V8's compiler to time the workloads on: liftoff, turbofan or both (default both)", func(name string) error {
		chosen, err := choose([]tier{bothTiers, liftoffOnly, turboFanOnly}, []string{name}, func(t tier) string { return t.name })
		if err == nil {
			b.tier = chosen[0]
		}
		return err
	})
	flags.Float64Var(&b.within, "within", 1.5, "time a workload until its confidence intervals reach this many `percent` to either side")
	flags.DurationVar(&b.budget, "budget", 20*time.Second, "start no more trials or runs of one module after this `time`; a workload has at least three")
	flags.BoolVar(&b.large, "large", false, "add the -Oz inputs of the two large modules, which take minutes to make")
	flags.BoolVar(&b.watr, "watr", false, "size: measure watr instead of quoting it")
	flags.BoolVar(&b.cpu, "cpu", false, "time processes by CPU time, not wall time: steadier on a busy machine")
	flags.IntVar(&b.runs, "runs", 5, "take the time of a process as the best of this many alternating runs")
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
	case b.set != mainSet && b.set != heldOutSet:
		return fmt.Errorf("-set is %s or %s, not %q", mainSet, heldOutSet, b.set)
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
	b.cache = cmp.Or(os.Getenv("WASM_OUTLINE_CACHE"), ".cache")
	if !filepath.IsAbs(b.cache) {
		b.cache = filepath.Join(b.root, b.cache)
	}
	b.scriptsHash, err = hashFiles(b.script(""))
	if err != nil {
		return err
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
