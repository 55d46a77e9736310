package equivalence

// The data. Where segments were rewritten, both modules are instantiated, and must
// leave the same bytes in memory by the time that the old start function is called.
// All that runs before then is the unpacker, which may do nothing but compute, load
// and store. This file checks its form, and memories.go runs it.

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
)

// DataWitness says how the data may differ.
type DataWitness struct {
	// Rewritten says that the active segments differ.
	Rewritten bool
	// Unpackers are the functions that now run first. The last is the start function.
	Unpackers []uint32

	// ZeroFilled is the user's word that an imported memory starts at zero, but for
	// its first Registers bytes. Unlike the rest of a witness, it is taken on trust.
	ZeroFilled bool
	Registers  uint64
	// Reused says that even a memory which the module defines may hold anything at first.
	Reused bool
}

// checkData returns nil if the modules begin in the same state, as far as their data
// segments and start functions go.
func (c *comparison) checkData(ctx context.Context, w DataWitness) error {
	if err := comparePassive(c.old.Datas, c.new.Datas); err != nil {
		return err
	}
	before, err := activeSegments(c.old)
	if err != nil {
		return err
	}
	after, err := activeSegments(c.new)
	if err != nil {
		return err
	}
	var oldStart *uint32
	if c.old.Start != nil {
		oldStart = &c.funcs[*c.old.Start]
	}
	unpacker, memory, err := c.isolateUnpacker(w.Unpackers, oldStart)
	if err != nil {
		return fmt.Errorf("the unpacker %w", err)
	}

	// Others see each write to a shared memory, and two imported memories may be one.
	imported := c.old.NumImported(ir.ExternMemory)
	inOrder := func(memory uint32) bool {
		return c.old.Memories[memory].Shared || int(memory) < imported && imported > 1
	}
	if unpacker != nil && inOrder(memory) ||
		!slices.EqualFunc(segmentsOf(before, inOrder), segmentsOf(after, inOrder), activeSegment.equal) {
		return errors.New("a memory that others can reach is written in another way")
	}
	for i := range uint32(len(c.old.Memories)) {
		if inOrder(i) {
			continue
		}
		this := func(memory uint32) bool { return memory == i }
		t := trial{memory: c.old.Memories[i], before: segmentsOf(before, this), after: segmentsOf(after, this)}
		switch {
		case w.Reused || int(i) < imported && !w.ZeroFilled:
			t.unknown = everything
		case int(i) < imported:
			t.unknown = w.Registers
		}
		if unpacker != nil && memory == i {
			t.unpacker = unpacker
		}
		if err := t.run(ctx); err != nil {
			return fmt.Errorf("memory %d: %w", i, err)
		}
	}
	return nil
}

// comparePassive compares what code can find in each segment. An active one is
// empty by then. Valid code names none that either module lacks.
func comparePassive(before, after []ir.Data) error {
	visible := func(d *ir.Data) []byte {
		if d.Mode == ir.Active {
			return nil
		}
		return d.Bytes
	}
	for i := range min(len(before), len(after)) {
		if !bytes.Equal(visible(&before[i]), visible(&after[i])) {
			return fmt.Errorf("the passive segment %d differs", i)
		}
	}
	return nil
}

// An activeSegment is one that cannot trap.
type activeSegment struct {
	memory  uint32
	address uint64
	bytes   []byte
}

func (w activeSegment) end() uint64 { return w.address + uint64(len(w.bytes)) }

func (w activeSegment) equal(other activeSegment) bool {
	return w.memory == other.memory && w.address == other.address && bytes.Equal(w.bytes, other.bytes)
}

func activeSegments(m *ir.Module) (segments []activeSegment, err error) {
	for i, d := range m.Datas {
		if d.Mode != ir.Active {
			continue
		}
		if len(d.Offset.Instrs) != 2 || !d.Offset.Instrs[0].Op.IsNumberConst() {
			return nil, fmt.Errorf("segment %d has no constant address", i)
		}
		w := activeSegment{d.Memory, d.Offset.Instrs[0].Imm, d.Bytes}
		huge, size := bits.Mul64(m.Memories[d.Memory].Min, m.Memories[d.Memory].PageSize())
		if w.end() < w.address || huge == 0 && w.end() > size {
			return nil, fmt.Errorf("segment %d may be out of bounds", i)
		}
		segments = append(segments, w)
	}
	return segments, nil
}

func segmentsOf(segments []activeSegment, chosen func(memory uint32) bool) []activeSegment {
	return slice.Filter(segments, func(w activeSegment) bool { return chosen(w.memory) })
}

// isolateUnpacker returns the unpacker as a module of its own, or nil if there is none,
// and the one memory that it uses. In place of its last call, to the old start
// function, it ends by calling that module's function 0.
func (c *comparison) isolateUnpacker(funcs []uint32, oldStart *uint32) (m *ir.Module, memory uint32, err error) {
	start := oldStart
	if len(funcs) > 0 {
		start = slice.Last(funcs)
	}
	if (start == nil) != (c.new.Start == nil) || start != nil && *start != *c.new.Start {
		return nil, 0, errors.New("is not the start function, or that has changed without one")
	}
	if len(funcs) == 0 {
		return nil, 0, nil
	}
	m = &ir.Module{Types: c.new.Types, RecGroups: c.new.RecGroups, Start: new(uint32(len(funcs)))}
	m.Funcs = []ir.Func{{Type: c.new.Funcs[*start].Type}}
	accessed := false
	for n, index := range funcs {
		if int(index) >= len(c.helpers) || c.helpers[index] == nil {
			return nil, 0, fmt.Errorf("has function %d, which is not new", index)
		}
		f := c.helpers[index].Func
		f.Instrs = slices.Clone(f.Instrs[:len(f.Instrs)-1])
		isStart := n == len(funcs)-1
		if isStart && oldStart != nil {
			last := len(f.Instrs) - 1
			if last < 0 || f.Instrs[last].Op != ir.OpCall || f.Instrs[last].Index() != *oldStart {
				return nil, 0, errors.New("does not end by calling the old start function")
			}
			f.Instrs = f.Instrs[:last]
		}
		for i, in := range f.Instrs {
			switch {
			case in.Op == ir.OpCall && slices.Contains(funcs[:n], in.Index()):
				f.Instrs[i] = ir.New(ir.OpCall, uint32(1+slices.Index(funcs, in.Index())))
			case !onlyComputes(in.Op):
				return nil, 0, fmt.Errorf("has the instruction %s", in.Op)
			case in.Op.Info().Imm == ir.ImmMem:
				arg := in.MemArg()
				if accessed && arg.Memory != memory {
					return nil, 0, errors.New("uses two memories")
				}
				accessed, memory, arg.Memory = true, arg.Memory, 0
				f.Instrs[i] = ir.NewMem(in.Op, arg)
			}
		}
		if isStart {
			f.Instrs = append(f.Instrs, ir.New(ir.OpCall, 0))
		}
		f.Instrs = append(f.Instrs, ir.New(ir.OpEnd, 0))
		m.Funcs = append(m.Funcs, f)
	}
	if !accessed {
		return nil, 0, errors.New("uses no memory")
	}
	return m, memory, nil
}

// onlyComputes reports whether op is of WebAssembly 1.0, works alike on every engine,
// and touches nothing but locals and the bytes of a memory.
func onlyComputes(op ir.Opcode) bool {
	info := op.Info()
	isFloat := func(t ir.ValType) bool { return t == ir.F32 || t == ir.F64 }
	if info.Features != 0 || slices.ContainsFunc(info.In, isFloat) || slices.ContainsFunc(info.Out, isFloat) {
		return false
	}
	return info.Imm == ir.ImmMem || op.IsLocal() || !op.Has(ir.EffectRead|ir.EffectWrite|ir.EffectCall)
}
