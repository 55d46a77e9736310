package heat

import (
	"wasm-outline/ir"
	"wasm-outline/ir/flow"
)

// A cfg is a function with its blocks.
type cfg struct {
	flow.Graph
	f *ir.Func
}

const none = flow.None

// build divides f, a valid function with a body.
func (g *cfg) build(f *ir.Func) {
	g.f = f
	g.Build(&f.Code)
}
