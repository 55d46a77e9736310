package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// A process is a program that has run to a successful end.
type process struct {
	stdout string
	time   time.Duration // by the wall clock
	peak   int           // bytes of resident memory, where it was measured
}

// run runs a program. If it fails, the error has the command line and an
// excerpt of what it wrote.
func run(ctx context.Context, program string, args ...string) (process, error) {
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	err := cmd.Run()
	if errors.Is(err, exec.ErrNotFound) {
		return process{}, fmt.Errorf("%s is not on PATH: docs/benchmarks.md lists what the benchmarks need", program)
	}
	if err != nil {
		// Some interpreters report a trap on standard output.
		return process{}, fmt.Errorf("%s: %w\n%s", cmd, err, excerpt(cmp.Or(stderr.String(), stdout.String())))
	}
	return process{stdout: stdout.String(), time: time.Since(start)}, nil
}

// excerpt keeps both ends of a long message. A Go panic has its cause at the
// start, and Node has it at the end, after a line that may be a whole package.
func excerpt(message string) string {
	const end = 1000
	message = strings.TrimSpace(message)
	if len(message) > 2*end {
		return message[:end] + "\n...\n" + message[len(message)-end:]
	}
	return message
}

// runMeasured is run with peak memory. It asks GNU time, because Linux would
// charge a direct child of this program with this program's own peak.
func (b *bench) runMeasured(ctx context.Context, program string, args ...string) (process, error) {
	report := b.temp("peak")
	p, err := run(ctx, "time", slices.Concat([]string{"-f", "%M", "-o", report, program}, args)...)
	if err != nil {
		return p, err
	}
	kibibytes, err := os.ReadFile(report)
	if err != nil {
		return p, err
	}
	p.peak, err = strconv.Atoi(strings.TrimSpace(string(kibibytes)))
	p.peak *= 1024
	return p, err
}

// A runner is one of several things whose times are compared.
type runner func() (process, error)

// A best is a runner's least time, and its greatest peak of memory.
type best struct {
	time time.Duration
	peak int
}

func (b best) over(base best) float64 { return float64(b.time) / float64(base.time) }

// race runs the runners in turn, several times over, so that a slow spell
// of the machine falls on them all. It starts no further turn once the budget is spent.
func (b *bench) race(runners ...runner) ([]best, error) {
	results := make([]best, len(runners))
	start := time.Now()
	for turn := 0; turn == 0 || (turn < b.runs && time.Since(start) < b.budget); turn++ {
		for i, runner := range runners {
			p, err := runner()
			if err != nil {
				return nil, err
			}
			if turn == 0 || p.time < results[i].time {
				results[i].time = p.time
			}
			results[i].peak = max(results[i].peak, p.peak)
		}
	}
	return results, nil
}

// inParallel calls work on each item, on every processor, and returns the results in order.
func inParallel[T, U any](ctx context.Context, items []T, work func(context.Context, T) (U, error)) ([]U, error) {
	results := make([]U, len(items))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	// Modules are listed smallest first, and the longest job should not start last.
	for i, item := range slices.Backward(items) {
		group.Go(func() (err error) {
			results[i], err = work(ctx, item)
			return err
		})
	}
	return results, group.Wait()
}
