// Package naming chooses which local holds each value, so that like code gets like
// bytes and a compressor stores it once. That costs nothing at run time.
//
// A web (see package flow) may have any slot of its type that no interfering web has.
// Each function first gets a frame with few slots (frame.go). Then each access gets a
// few contexts, short stretches of the code around it (contexts.go). Where the same
// stretch occurs nearby, and differs at most in one web's slot, it votes for the slot
// that it has (vote.go). A sweep over the module names each function's webs afresh, and
// then moves them to better slots (solver.go, sweep.go).
package naming

import (
	"context"
	"slices"
	"sync/atomic"

	"wasm-outline/internal/parallel"
	"wasm-outline/ir"
	"wasm-outline/outline/internal/unit"
)

// Locals renames the locals of each function that may change. It then hands the
// function to a worker from newWorker, of which each goroutine gets its own.
func Locals(ctx context.Context, u *unit.Unit, newWorker func() func(index uint32)) error {
	frames := make([]*frame, len(u.Funcs))
	var room atomic.Int64
	room.Store(keptPerCodeByte * int64(u.Input.Module.CodeSize()))
	err := u.EachFunc(ctx, func() func(uint32) {
		f, editor, work := framer{room: &room}, u.NewEditor(), newWorker()
		return func(index uint32) {
			switch fr := f.frame(u, index); {
			case fr == nil:
			case fr.isSearched(u):
				frames[index] = fr
			default:
				fr.apply(u, editor)
				work(index)
			}
		}
	})
	frames = slices.DeleteFunc(frames, func(fr *frame) bool { return fr == nil })
	if err != nil || len(frames) == 0 {
		return err
	}
	if slices.ContainsFunc(frames, func(fr *frame) bool { return !fr.isSettled() }) {
		if err := search(ctx, u, frames); err != nil {
			return err
		}
	}
	return parallel.For(ctx, len(frames), func() func(int) error {
		editor, work := u.NewEditor(), newWorker()
		return func(i int) error {
			frames[i].apply(u, editor)
			work(frames[i].index)
			return nil
		}
	})
}

// apply writes a frame into its function.
func (fr *frame) apply(u *unit.Unit, editor *unit.Editor) {
	u.RenameLocals(fr.index, fr.declarations(), func(access int) uint32 { return uint32(fr.slotOf[fr.webOf[access]]) })
	var copies []ir.Instr
	for param, slot := range fr.slotOf[:fr.params] {
		if int(slot) != param {
			copies = append(copies, ir.New(ir.OpLocalGet, uint32(param)), ir.New(ir.OpLocalSet, uint32(slot)))
		}
	}
	if len(copies) > 0 {
		editor.Prepend(fr.index, copies)
	}
}
