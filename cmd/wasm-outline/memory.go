package main

// When the garbage collector runs.
//
// Outlining needs most memory for a short time in each round. So the collector waits
// until the process has as much as that will take anyway, which spares most of its cycles.

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"

	"wasm-outline/internal/component"
	"wasm-outline/internal/site"
	"wasm-outline/ir/binary"
)

const (
	// The heap may have so many bytes before it is collected.
	baseHeap, heapPerCodeByte = 2 << 20, 32
	// Where more is live, the heap may outgrow that a little. Where over twice as much is, it
	// is not code that takes the memory, and the peak is no brief one: then it may grow more.
	tightPercent, loosePercent, leastGrowth = 10, 25, 1 << 20
	// The runtime aims this far below its limit.
	runtimeHeadroom = 1 << 20
)

// limitMemory sets the collector for outlining some modules, unless the user has, until stop is called.
func limitMemory(modules []*site.Module) (stop func()) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	code := 0
	for _, m := range modules {
		for _, module := range m.Inner() {
			code = max(code, codeBytes(module)+codeBytes(m.Options.Previous))
		}
	}
	l := &memoryLimit{heap: baseHeap + heapPerCodeByte*int64(code)}
	oldLimit, oldPercent := debug.SetMemoryLimit(-1), debug.SetGCPercent(-1)
	l.adjust()
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.stopped = true
		debug.SetGCPercent(oldPercent)
		debug.SetMemoryLimit(oldLimit)
	}
}

// codeBytes returns the size of the code in a file's largest module. A malformed
// one has none: its run will say what is wrong.
func codeBytes(file []byte) (most int) {
	modules, _ := component.Modules(file)
	for _, module := range modules {
		if m, err := binary.Skim(module.Bytes); err == nil {
			most = max(most, m.CodeSize())
		}
	}
	return most
}

// A memoryLimit keeps the runtime's soft limit above what is live, where it would
// otherwise collect without a pause.
type memoryLimit struct {
	heap    int64
	mu      sync.Mutex
	stopped bool
}

// adjust sets the limit, now and after each collection.
func (l *memoryLimit) adjust() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stopped {
		return
	}
	live := readMetric("/gc/heap/live:bytes")
	beside := readMetric("/memory/classes/total:bytes") - readMetric("/memory/classes/heap/released:bytes") -
		readMetric("/memory/classes/heap/free:bytes") - readMetric("/memory/classes/heap/objects:bytes")
	growth := max(live*tightPercent/100, leastGrowth)
	if live > 2*l.heap {
		growth = live * loosePercent / 100
	}
	debug.SetMemoryLimit(beside + runtimeHeadroom + max(l.heap, live+growth))
	// It has a pointer, so that the allocator gives it a cell of its own.
	runtime.AddCleanup(new(*byte), (*memoryLimit).adjust, l)
}

func readMetric(name string) int64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
