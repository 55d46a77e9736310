// Package parallel spreads a loop over the processors. GOMAXPROCS bounds it.
package parallel

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// A worker takes indices in batches: large enough to spare the shared counter, and
// small enough that the workers finish together.
const (
	maxBatch         = 64
	batchesPerWorker = 64
)

// A Scheduler runs a loop as [For] promises to.
type Scheduler func(ctx context.Context, n int, newWorker func() func(i int) error) error

// Override is nil but in tests, where package shuffle puts a scheduler that runs every
// loop in a random order. No result may depend on the order, so tests cannot disturb one another.
var Override atomic.Pointer[Scheduler]

// For calls work for each i below n. Each goroutine gets a worker of its own
// from newWorker, so a worker can keep scratch space without locks. The error is
// that of the lowest i that fails, whatever the number of goroutines, or the
// context's.
func For(ctx context.Context, n int, newWorker func() func(i int) error) error {
	if schedule := Override.Load(); schedule != nil {
		return (*schedule)(ctx, n, newWorker)
	}
	workers := min(runtime.GOMAXPROCS(0), n)
	batch := max(1, min(maxBatch, n/max(1, batchesPerWorker*workers)))
	var (
		next     atomic.Int64
		mu       sync.Mutex
		failedAt = n
		failure  error
	)
	run := func() {
		work := newWorker()
		for ctx.Err() == nil {
			end := int(next.Add(int64(batch)))
			if end-batch >= n {
				return
			}
			for i := end - batch; i < min(end, n); i++ {
				if err := work(i); err != nil {
					// Every lower i has been handed out, and will be finished.
					next.Store(int64(n))
					mu.Lock()
					if i < failedAt {
						failedAt, failure = i, err
					}
					mu.Unlock()
					return
				}
			}
		}
	}
	var wg sync.WaitGroup
	for range workers - 1 {
		wg.Go(run)
	}
	run()
	wg.Wait()
	return cmp.Or(failure, ctx.Err())
}

// Each is For, where the work needs no scratch space and cannot fail.
func Each(ctx context.Context, n int, work func(i int)) error {
	return For(ctx, n, func() func(int) error {
		return func(i int) error {
			work(i)
			return nil
		}
	})
}

// Over is For, for the elements of a list, where the work needs no scratch space.
func Over[T any](ctx context.Context, list []T, work func(T) error) error {
	return For(ctx, len(list), func() func(int) error {
		return func(i int) error { return work(list[i]) }
	})
}
