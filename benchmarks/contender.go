package main

// A contender is a process that runs one module in a trial. After each pass over its jobs, it
// posts a digest of their output to a server of its own, and waits for the answer.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

type contender struct {
	request request
	routes  *http.ServeMux
	pid     int
	reports chan report
	proceed chan struct{}
}

type report struct {
	digest string
	err    error
}

// enter starts a contender on one core. It ends with the context.
func (b *bench) enter(ctx context.Context, e engine, core int, r request) (*contender, error) {
	c := &contender{request: r, routes: http.NewServeMux()}
	c.reports, c.proceed = make(chan report, 2), make(chan struct{}, 1) // room for a last pass, and for its end
	c.routes.HandleFunc("POST /{outcome}", func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if r.PathValue("outcome") != "pass" {
			err = errors.New(excerpt(string(body)))
		}
		c.reports <- report{string(body), err}
		select {
		case <-c.proceed:
		case <-ctx.Done():
		}
	})
	for name, path := range map[string]string{"GET /module": r.Module, "GET /stdin": r.Stdin} {
		c.routes.HandleFunc(name, func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, path) })
	}
	server := httptest.NewServer(c.routes)
	context.AfterFunc(ctx, server.Close)
	c.request.URL = server.URL

	line, err := e.command(b, ctx, c)
	if err != nil {
		return nil, err
	}
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "taskset", append([]string{"--cpu-list", strconv.Itoa(core)}, line...)...)
	cmd.Stderr = &stderr
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	c.pid = cmd.Process.Pid
	go func() {
		err := cmd.Wait()
		c.reports <- report{err: fmt.Errorf("%s ended: %w\n%s", line[0], err, excerpt(stderr.String()))}
	}()
	return c, nil
}

func (c *contender) serve(path, contentType, text string) {
	c.routes.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, text) // a contender that has gone reports its own error
	})
}

// await returns the digest of the pass that is under way.
func (c *contender) await() (string, error) {
	const patience = 10 * time.Minute
	select {
	case r := <-c.reports:
		return r.digest, r.err
	case <-time.After(patience):
		return "", errors.New("a pass does not end")
	}
}

// threadTimes has the CPU time of each thread, by its folder in /proc.
type threadTimes map[string]time.Duration

// add reads those of a process and its descendants. Linux brings a thread's time up to date whenever it waits.
func (t threadTimes) add(pid string) threadTimes {
	threads, _ := filepath.Glob(filepath.Join("/proc", pid, "task", "*"))
	for _, thread := range threads {
		// A thread that has just ended has neither file, and counts as 0.
		statistics, _ := os.ReadFile(filepath.Join(thread, "schedstat"))
		nanoseconds, _, _ := strings.Cut(string(statistics), " ")
		t[thread], _ = time.ParseDuration(nanoseconds + "ns")
		children, _ := os.ReadFile(filepath.Join(thread, "children"))
		for child := range strings.FieldsSeq(string(children)) {
			t.add(child)
		}
	}
	return t
}

// stopwatch returns a function that gives the CPU time of the busiest thread from now on.
// That leaves out an engine's compilers, and all else that a browser does.
func (c *contender) stopwatch() func() time.Duration {
	before := threadTimes{}.add(strconv.Itoa(c.pid))
	return func() (most time.Duration) {
		for thread, now := range (threadTimes{}).add(strconv.Itoa(c.pid)) {
			most = max(most, now-before[thread])
		}
		return most
	}
}
