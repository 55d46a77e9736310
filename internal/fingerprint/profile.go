package fingerprint

// The fingerprint of a counter profile.

import (
	"context"
	"math"
	"math/bits"

	"wasm-outline/internal/parallel"
	"wasm-outline/ir"
)

// A Profile says whether the counts of one function apply to another.
type Profile struct {
	// Shape covers opcodes and labels. Equal shapes have their counters in the same places.
	Shape uint64
	// Flavour tells apart functions of one shape by locals, small constants and callees.
	Flavour uint32
	Instrs  uint32
	// Sketch holds four min-hashes of the runs of sketchRun opcodes. An edited
	// function keeps most of them.
	Sketch [4]uint16
}

const sketchRun = 6

func stir(h, v uint64) uint64 { return (bits.RotateLeft64(h, 23) ^ v) * golden }

// Profiles returns the fingerprints of m's defined functions.
func Profiles(ctx context.Context, m *ir.Module) ([]Profile, error) {
	first := m.NumImported(ir.ExternFunc)
	prints := make([]Profile, len(m.Funcs))
	err := parallel.Each(ctx, len(m.Funcs)-first, func(i int) { prints[first+i] = shapeOf(&m.Funcs[first+i]) })
	if err != nil {
		return nil, err
	}
	// Imports keep the shape 0: minifiers rename them in every build.
	err = parallel.Each(ctx, len(m.Funcs)-first, func(i int) {
		prints[first+i].Flavour = flavourOf(&m.Funcs[first+i], prints)
	})
	return prints[first:], err
}

// shapeOf returns all of a fingerprint but its flavour.
func shapeOf(f *ir.Func) Profile {
	const codeBits = 64 / sketchRun
	var (
		shape, window uint64 = 1, 0
		least                = [4]uint32{math.MaxUint32, math.MaxUint32, math.MaxUint32, math.MaxUint32}
	)
	for _, in := range f.Instrs {
		info := in.Op.Info()
		shape = stir(shape, uint64(info.Prefix)<<16|uint64(info.Code))
		if info.Effects&ir.EffectBranch != 0 || in.Op == ir.OpTryTable {
			for label := range f.Labels(in) {
				shape = stir(shape, 1<<32|uint64(label))
			}
		}
		window = (window<<codeBits ^ uint64(info.Prefix)<<2 ^ uint64(info.Code)) & (1<<(codeBits*sketchRun) - 1)
		h := stir(stir(0, window), 0)
		least[h>>62] = min(least[h>>62], uint32(h>>30))
	}
	p := Profile{Shape: shape, Instrs: uint32(len(f.Instrs))}
	for i, h := range least {
		p.Sketch[i] = uint16(h)
	}
	return p
}

func flavourOf(f *ir.Func, prints []Profile) uint32 {
	h := uint64(1)
	for _, in := range f.Instrs {
		switch in.Op.Info().Imm {
		case ir.ImmFunc:
			h = stir(h, prints[in.Index()].Shape)
		case ir.ImmLocal, ir.ImmF32, ir.ImmF64:
			h = stir(h, in.Imm)
		case ir.ImmI32, ir.ImmI64, ir.ImmMem:
			h = stir(h, min(in.Imm, LowestAddress))
		}
	}
	return uint32(h >> 32)
}
