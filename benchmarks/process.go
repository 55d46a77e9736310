package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// A process is a program that has run to a successful end.
type process struct {
	stdout string
	wall   time.Duration
	cpu    time.Duration // user and system, on all threads
}

// run runs a program. If it fails, the error has the command line and the end
// of what it wrote to standard error.
func run(ctx context.Context, program string, args ...string) (process, error) {
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	err := cmd.Run()
	wall := time.Since(start)
	if errors.Is(err, exec.ErrNotFound) {
		return process{}, fmt.Errorf("%s is not on PATH: docs/benchmarks.md lists what the benchmarks need", program)
	}
	if err != nil {
		// Node quotes the failing line, which in a minified package is the whole file.
		const shown = 2000
		message := strings.TrimSpace(stderr.String())
		return process{}, fmt.Errorf("%s: %w\n%s", cmd, err, message[max(0, len(message)-shown):])
	}
	return process{stdout.String(), wall, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}, nil
}
