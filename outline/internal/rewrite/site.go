package rewrite

// A site's code: arguments, the call, write-backs, and what takes the exit.

import (
	"slices"

	"wasm-outline/ir"
	"wasm-outline/ir/build"
	"wasm-outline/outline/internal/repeat"
	"wasm-outline/outline/internal/unit"
	"wasm-outline/stringify"
)

// A siteWriter rewrites one function after another.
type siteWriter struct {
	unit    *unit.Unit
	builder *build.Builder
	editor  *unit.Editor
	changes *repeat.Changes
	origins []int32
}

func (w *siteWriter) rewrite(index uint32, calls []call) error {
	f, b := &w.unit.Module.Funcs[index], w.builder
	b.BeginFunc(f)
	b.Code().Words = append(b.Code().Words, f.Words...) // so that instructions stay as they are
	w.origins = w.origins[:0]
	w.changes.Edits[index] = make([]stringify.Edit, 0, len(calls))
	done := int32(0)
	for _, c := range calls {
		at := c.site.Start.At
		w.keep(f, done, at)
		c.helper.call(b, f.Instrs[at:], c.site.Live)
		w.record(c, len(b.Code().Instrs)-len(w.origins))
		for len(w.origins) < len(b.Code().Instrs) {
			w.origins = append(w.origins, at)
		}
		done = at + c.helper.design.Length
	}
	w.keep(f, done, int32(len(f.Instrs)))
	if err := b.Err(); err != nil {
		return err
	}
	w.editor.Replace(index, b.Code().Instrs, w.origins)
	if advice := w.unit.Advice; advice != nil {
		advice.Rewrite(index, f.Instrs, w.changes.Edits[index])
	}
	return nil
}

// record tells the next round of a site that now has so many instructions.
func (w *siteWriter) record(c call, length int) {
	d, start := c.helper.design, c.site.Start
	edits, writeBacks := &w.changes.Edits[start.Func], &w.changes.WriteBacks[start.Func]
	*edits = append(*edits, stringify.Edit{At: start.At, Old: d.Length, New: int32(length)})
	for _, o := range slices.Backward(d.Outputs) {
		if c.site.Live&o.Slot != 0 {
			*writeBacks = append(*writeBacks, start.At+o.Offset)
		}
	}
}

func (w *siteWriter) keep(f *ir.Func, from, to int32) {
	w.builder.Add(f.Instrs[from:to]...)
	for at := from; at < to; at++ {
		w.origins = append(w.origins, at)
	}
}

// call writes what replaces the old code.
func (h *helper) call(b *build.Builder, old []ir.Instr, live repeat.Slots) {
	d := h.design
	for _, offset := range d.Arguments {
		argument := old[offset]
		if argument.Op.IsLocal() {
			argument.Op = ir.OpLocalGet
		}
		b.Add(argument)
	}
	for _, by := range d.Displacements {
		b.Index(ir.OpI32Const, old[by.Anchor].Index()-by.Lowest)
	}
	b.Index(ir.OpCall, h.index)
	for i, o := range slices.Backward(d.Outputs) {
		switch {
		case live&o.Slot != 0:
			if o.Spilled {
				b.Index(ir.OpGlobalGet, h.scratch[i])
			}
			b.Index(ir.OpLocalSet, old[o.Offset].Index())
		case !o.Spilled:
			b.Op(ir.OpDrop)
		}
	}

	outermost := uint32(b.Types().Depth() - 1)
	label := outermost
	if d.Exit != repeat.NoExit && old[d.ExitAt].Op != ir.OpReturn {
		label = old[d.ExitAt].Index() - uint32(d.ExitDepth)
	}
	switch {
	case d.Exit == repeat.FlagExit:
		b.Index(ir.OpBrIf, label)
	case !d.Dead:
	case d.Exit == repeat.NoExit:
		b.Op(ir.OpUnreachable)
	case label == outermost:
		b.Op(ir.OpReturn)
	default:
		b.Index(ir.OpBr, label)
	}
}
