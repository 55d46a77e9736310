package inner

import (
	"context"

	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/outline"
)

// With a sample of sampleBytes of code, the estimates for eight published scripts were within a fifth of the truth.
const sampleBytes = 256 << 10

// Estimate returns about what outlining would take from a module, or 0 if it is malformed or a component. To be
// quick it outlines only a sample, which is stretches of functions from all over the module.
func Estimate(ctx context.Context, module []byte) int {
	m, err := binary.Skim(module)
	if err != nil {
		return 0
	}
	const stretches = 16
	code, sampled := m.Section(ir.CodeSection), 0
	stride := max(code.Len(), sampleBytes) / stretches
	for i := m.NumImported(ir.ExternFunc); i < len(m.Funcs); i++ {
		f := &m.Funcs[i]
		stretchesBegun := int(f.Span.Start-code.Start)/stride + 1
		isDue := sampled < stretchesBegun*sampleBytes/stretches
		if isDue && binary.DecodeBody(module, m, uint32(i), f) == nil {
			sampled += f.Span.Len()
		} else {
			f.Locals, f.Code = nil, ir.Constant(ir.New(ir.OpUnreachable, 0))
		}
	}
	m.Customs = nil
	for i := range m.Datas {
		m.Datas[i].Bytes = nil
	}
	r, err := outline.Run(ctx, binary.Encode(m), outline.Options{Target: outline.JS, Uncompressed: true})
	if err != nil || sampled == 0 {
		return 0
	}
	return int(int64(r.Before.Code-r.After.Code) * int64(code.Len()) / int64(sampled))
}
