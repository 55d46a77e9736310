package main

import (
	"os"
	"os/signal"
	"path/filepath"
	"sync"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"wasm-outline/internal/site"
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
		bar.Describe(ir.Printable(stage))          // It may be a file's name.
		_ = bar.Set(min(int(done*steps), steps-1)) // a full bar would be finished
	}
	wipe = func() {
		signal.Stop(interrupt)
		close(interrupt)
		<-wiped
	}
	return report, wipe
}

// shareProgress has the modules report to one bar, each by its size.
func shareProgress(modules []*site.Module, report func(stage string, done float64)) {
	if report == nil {
		return
	}
	var mu sync.Mutex
	var allBytes, doneBytes float64
	for _, m := range modules {
		size, before := float64(len(m.Input)), 0.0
		allBytes += size
		m.Options.Progress = func(stage string, done float64) {
			mu.Lock()
			defer mu.Unlock()
			doneBytes += (done - before) * size
			before = done
			if len(modules) > 1 {
				stage = filepath.Base(m.In)
			}
			report(stage, doneBytes/allBytes)
		}
	}
}
