package rewrite

// A helper's body.
//
//	NoExit      stack operands; code; outputs
//	JoinExit    block; stack operands; code; end; outputs       (no block without outputs)
//	FlagExit    block; stack operands; code; 0; outputs; return; end; 1; outputs

import (
	"wasm-outline/ir"
	"wasm-outline/ir/build"
	"wasm-outline/outline/internal/repeat"
	"wasm-outline/outline/internal/unit"
)

// build writes the helper's body. Its sites must not have been rewritten yet.
func (h *helper) build(u *unit.Unit, b *build.Builder) error {
	d := h.design
	// The equivalence check follows the wrapper and the flags only where they stand.
	var pinned []int
	pinNext := func() { pinned = append(pinned, len(b.Code().Instrs)) }

	b.Begin(d.Params, d.Own, d.Results)
	if d.Wrapped {
		pinNext()
		b.Open(ir.OpBlock, nil, d.Results[:d.ExitArity])
	}
	h.displaceBases(u, b)
	for i := range uint32(d.StackIn) {
		b.Index(ir.OpLocalGet, i)
	}
	first := len(b.Code().Instrs)
	h.copyCode(u.Module, b)
	if d.Exit == repeat.FlagExit {
		pinNext()
		b.Add(build.I32(0))
		h.handOverOutputs(b)
		b.Op(ir.OpReturn)
		b.End()
		pinNext()
		b.Add(build.I32(1))
	} else if d.Wrapped {
		b.End()
	}
	h.handOverOutputs(b)
	if err := b.Finish(&u.Module.Funcs[h.index]); err != nil {
		return err
	}

	sites := make([]unit.Stretch, len(d.Sites))
	for i, s := range d.Sites {
		sites[i] = s.Start
	}
	if u.Advice != nil {
		copied := u.Advice.Funcs[sites[0].Func].Spans[sites[0].At:][:d.Length]
		u.Advice.DescribeHelper(h.index, len(u.Module.Funcs[h.index].Instrs), first, copied)
	}
	u.DescribeHelper(h.index, sites, first, int(d.Length), pinned)
	return nil
}

// copyCode copies the first site, with the helper's own locals and labels.
func (h *helper) copyCode(m *ir.Module, b *build.Builder) {
	d := h.design
	start := d.Sites[0].Start
	from, outer := &m.Funcs[start.Func].Code, b.Types().Depth()
	offsets := d.Offsets
	for at, in := range from.Instrs[start.At:][:d.Length] {
		if in.Op.Info().Imm == ir.ImmMem {
			in = h.leastAligned(m, in, int32(at))
		}
		switch role, exitLabel := d.Roles[at], uint32(b.Types().Depth()-outer); {
		case role == repeat.Copied:
			b.Copy(from, in)
		case role == repeat.Displaced:
			in.Imm, offsets = uint64(offsets[0]), offsets[1:]
			b.Add(in)
		case role != repeat.Leaves && in.Op.IsLocal():
			b.Index(in.Op, uint32(role))
		case role != repeat.Leaves:
			b.Index(ir.OpLocalGet, uint32(role))
		case in.Op == ir.OpBrIf:
			b.Index(ir.OpBrIf, exitLabel)
		case d.Wrapped:
			b.Index(ir.OpBr, exitLabel)
		default:
			b.Op(ir.OpReturn)
		}
	}
}

// leastAligned gives an access the lowest alignment that any site has for it.
func (h *helper) leastAligned(m *ir.Module, access ir.Instr, at int32) ir.Instr {
	arg := access.MemArg()
	for _, s := range h.design.Sites {
		arg.Align = min(arg.Align, m.Funcs[s.Start.Func].Instrs[s.Start.At+at].MemArg().Align)
	}
	return ir.NewMem(access.Op, arg)
}

func (h *helper) handOverOutputs(b *build.Builder) {
	for i, o := range h.design.Outputs {
		b.Index(ir.OpLocalGet, o.Local)
		if o.Spilled {
			b.Index(ir.OpGlobalSet, h.scratch[i])
		}
	}
}
