package main

import (
	"os"
	"os/signal"
	"path/filepath"
	"sync"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"wasm-outline/ir"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// showProgress draws a bar on standard error, if that is a terminal. It
// returns a function for outline.Options.Progress, which may be nil, and one
// that wipes the bar. Ctrl-C wipes it too.
func showProgress() (report func(stage string, done float64), wipe func()) {
	if !isTerminal(os.Stderr) || os.Getenv("TERM") == "dumb" {
		return nil, func() {}
	}
	const steps = 100
	bar := progressbar.NewOptions(steps,
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetWidth(24),
		progressbar.OptionSetPredictTime(false),
		progressbar.OptionSetElapsedTime(false),
		progressbar.OptionShowDescriptionAtLineEnd(),
		progressbar.OptionClearOnFinish(),
	)
	// A bar that cannot be drawn is no reason to stop, so its errors are dropped.
	interrupt := make(chan os.Signal, 1)
	signal.Notify(interrupt, os.Interrupt)
	wiped := make(chan struct{})
	go func() {
		_, interrupted := <-interrupt
		_ = bar.Finish()
		if interrupted {
			exit(errInterrupted)
		}
		close(wiped)
	}()
	report = func(stage string, done float64) {
		bar.Describe(stage)
		_ = bar.Set(min(int(done*steps), steps-1)) // a full bar would be finished
	}
	wipe = func() {
		signal.Stop(interrupt)
		close(interrupt)
		<-wiped
	}
	return report, wipe
}

// shareProgress has the runs report to one bar, each by the size of its module.
func shareProgress(runs []*moduleRun, report func(stage string, done float64)) {
	if report == nil {
		return
	}
	var mu sync.Mutex
	var allBytes, doneBytes float64
	for _, r := range runs {
		size, before := float64(len(r.module)), 0.0
		allBytes += size
		r.opts.Progress = func(stage string, done float64) {
			mu.Lock()
			defer mu.Unlock()
			doneBytes += (done - before) * size
			before = done
			if len(runs) > 1 {
				stage = ir.Printable(filepath.Base(r.in))
			}
			report(stage, doneBytes/allBytes)
		}
	}
}
