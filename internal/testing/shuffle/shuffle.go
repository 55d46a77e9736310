// Package shuffle runs every parallel loop in a seeded random order. A result that depends on
// which goroutine came first then differs from seed to seed, even though nothing races.
package shuffle

import (
	"cmp"
	"context"
	"math/rand/v2"

	"wasm-outline/internal/parallel"
)

// Run calls test while loops are shuffled. Each loop has from one to four workers, and deals
// its work to them at random.
func Run(seed uint64, test func()) {
	schedule := parallel.Scheduler(func(ctx context.Context, n int, newWorker func() func(int) error) error {
		random := rand.New(rand.NewPCG(seed, uint64(n)))
		workers := make([]func(int) error, 1+random.IntN(4))
		for i := range workers {
			workers[i] = newWorker()
		}
		errs := make([]error, n)
		for _, i := range random.Perm(n) {
			errs[i] = workers[random.IntN(len(workers))](i)
		}
		return cmp.Or(append(errs, ctx.Err())...)
	})
	parallel.Override.Store(&schedule)
	defer parallel.Override.Store(nil)
	test()
}
