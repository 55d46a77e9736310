package outline

import (
	"context"

	"wasm-outline/ir/binary"
)

// RoundSavings returns the bytes that the cost model expects the rounds to save,
// and the bytes that they do save.
func RoundSavings(ctx context.Context, module []byte, opts Options) (predicted, actual int, err error) {
	j, err := newJob(ctx, module, opts)
	if err != nil {
		return 0, 0, err
	}
	p, err := newProgram(ctx, j, newModel(&opts, j.input))
	if err != nil {
		return 0, 0, err
	}
	before := len(binary.Encode(p.m))
	for i := range p.stages {
		if err := p.newRound(i).run(ctx); err != nil {
			return 0, 0, err
		}
	}
	p.arrange()
	return p.predicted, before - len(binary.Encode(p.m)), nil
}
