package heat_test

import (
	"context"
	"fmt"

	"wasm-outline/internal/callgraph"
	"wasm-outline/ir/text"
	"wasm-outline/outline/internal/heat"
)

func ExampleEstimate() {
	m, _ := text.Parse([]byte(`(module (func (export "f") (param i32)
		local.get 0 if unreachable end
		loop local.get 0 br_if 0 end))`))
	estimate, _ := heat.Estimate(context.Background(), m, callgraph.New(m), nil)
	for i, h := range estimate.Func(0) {
		if in := m.Funcs[0].Instrs[i]; i == 0 || i == 2 || i == 6 {
			fmt.Printf("%s: %d%% of the average\n", in.Op, 100*h/heat.Mean)
		}
	}
	// Output:
	// local.get: 79% of the average
	// unreachable: 1% of the average
	// br_if: 158% of the average
}
