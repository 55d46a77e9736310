package profile

import (
	"context"
	"math"
	"math/bits"

	"wasm-outline/ir"
	"wasm-outline/ir/callgraph"
	"wasm-outline/ir/parallel"
)

func static(ctx context.Context, m *ir.Module, g *callgraph.Graph) (*Map, error) {
	h := &Map{funcs: make([][]run, len(m.Funcs)), total: len(m.Funcs) - m.NumImported(ir.ExternFunc)}
	err := parallel.For(ctx, len(m.Funcs), func() func(int) error {
		var c cfg
		var warm []bool
		return func(i int) error {
			if m.Funcs[i].Imported() {
				return nil
			}
			c.build(&m.Funcs[i])
			n := c.blocks()
			warm = append(append(warm[:0], make([]bool, n)...), true)
			runs := make([]run, n)
			for b := n - 1; b >= 0; b-- {
				for _, s := range c.successors(b) {
					warm[b] = warm[b] || s <= b || warm[s]
					if s <= b && runs[s].end == 0 {
						runs[s].end = b + 1
					}
				}
			}
			var loops []int32
			for b := range n {
				for len(loops) > 0 && loops[len(loops)-1] <= b {
					loops = loops[:len(loops)-1]
				}
				if runs[b].end != 0 {
					loops = append(loops, runs[b].end)
				}
				runs[b] = run{c.start[b+1], 1}
				if warm[b] {
					runs[b].heat = [...]Heat{64, 256, 512, 1024}[min(3, len(loops))]
				}
			}
			h.funcs[i] = runs
			return nil
		}
	})
	if err != nil {
		return nil, err
	}
	weight := make([]uint64, len(m.Funcs))
	var sum, count uint64
	order := g.BottomUp()
	for i := len(order) - 1; i >= 0; i-- {
		f, at := order[i], int32(0)
		weight[f] = min(max(weight[f], 64), 512)
		for j := range h.funcs[f] {
			r := &h.funcs[f][j]
			r.heat *= Heat(weight[f])
			for _, in := range m.Funcs[f].Instrs[at:r.end] {
				if in.Op == ir.OpCall {
					weight[in.Index()] += uint64(r.heat) / 256
				}
			}
			sum, count, at = sum+uint64(r.heat)*uint64(r.end-at), count+uint64(r.end-at), r.end
		}
	}
	for _, runs := range h.funcs {
		for j := range runs {
			hi, lo := bits.Mul64(uint64(runs[j].heat)*uint64(Mean), count)
			q, _ := bits.Div64(hi, lo, sum)
			runs[j].heat = Heat(min(q, math.MaxUint32))
		}
	}
	return h, nil
}
