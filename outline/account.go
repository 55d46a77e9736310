package outline

// The end of an attempt at one module: its bytes, and the account of them.

import (
	"context"
	"fmt"
	"slices"

	"wasm-outline/internal/compress"
	"wasm-outline/internal/debuginfo"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/equivalence"
	"wasm-outline/outline/internal/input"
	"wasm-outline/outline/internal/pass"
	"wasm-outline/outline/internal/previous"
	"wasm-outline/outline/internal/unit"
)

// A moduleDraft is a core module's result, and what the search and the check need to know of it.
type moduleDraft struct {
	Result
	// recipe is nil if no code changed.
	recipe       *recipe
	witness      equivalence.Witness
	model        *cost.Model
	spent        cost.Resources
	addedTime    int // in thousandths, if the goal asks for that estimate
	kinship      previous.Kinship
	dataWantsRAM bool
	payload      int // the file's bytes but for DWARF and links to side files
}

// improvesOn reports whether d is worth more than leaving the module the same. It
// may be as large, if it was made to compress better.
func (d *moduleDraft) improvesOn(same *moduleDraft) bool {
	sameSizeWillDo := d.model.Naming.Sweeps > 0 && d.payload > 2*compress.OnePacket
	return d.payload < same.payload || d.payload == same.payload && sameSizeWillDo || d.model.Goal.Exhaustive
}

// encode also returns the output, skimmed.
func encode(ctx context.Context, u *unit.Unit, data *pass.Data) (*moduleDraft, *ir.Module, error) {
	where := debuginfo.Map{Funcs: u.Witness.Funcs, Renumbered: u.Model.Goal.Renumber, Accesses: u.Accesses()}
	where.DataRewritten = data.Layout != nil
	for index, f := range u.Funcs {
		if f.Helper != nil {
			where.Helpers = append(where.Helpers, uint32(index))
		}
	}
	out, err := u.Input.Debug.Write(ctx, u.Module, where)
	if err != nil {
		return nil, nil, err
	}
	d, written, err := newModuleDraft(u.Input, out, u.Witness)
	if err != nil {
		return nil, nil, internalError(ctx, err)
	}
	d.model, d.spent, d.addedTime = u.Model, u.Spent, u.AddedTime()
	d.kinship = u.Advice.Kinship()
	d.Globals, d.RAM = u.Spent.Globals, u.Spent.RAM
	d.Reencoded, d.ConstantsSaved = u.Input.Reencoded, u.ConstantsSaved()
	d.NotPacked, d.dataWantsRAM = data.NotPacked, data.WantsRAM
	if l := data.Layout; l != nil {
		d.DataSaved, d.UnpackInstructions, d.UnpackLastAddress = l.Saved, l.Instructions, l.LastAddress
	}
	// JavaScript gets an instance only once its start function has run.
	if d.UnpackInstructions > 0 && u.Model.Goal.Target != cost.Web {
		d.Notes = append(slices.Clip(d.Notes), fmt.Sprintf("the start function unpacks the data, so it must run "+
			"before the host touches memory; the highest address that it uses is %d", d.UnpackLastAddress))
	}
	d.describeHelpers(u, written, where.Helpers)
	d.shareSavings(u.Input.Module, written)
	return d, written, nil
}

func encodeUnchanged(ctx context.Context, in *input.Input) (*moduleDraft, error) {
	out, err := in.Debug.Unchanged(ctx)
	if err != nil {
		return nil, err
	}
	d, _, err := newModuleDraft(in, out, in.Identity())
	return d, err
}

// newModuleDraft takes in the files, and also returns the module skimmed.
func newModuleDraft(in *input.Input, out *debuginfo.Output, w equivalence.Witness) (*moduleDraft, *ir.Module, error) {
	written, err := binary.Skim(out.Module)
	if err != nil {
		return nil, nil, err
	}
	d := &moduleDraft{witness: w, payload: len(out.Module) - debuginfo.DWARFBytes(written)}
	d.Result = Result{
		Module: out.Module, SourceMap: out.SourceMap, ExternalDWARF: out.ExternalDWARF, SymbolMap: out.SymbolMap,
		Notes:  out.Notes,
		Before: Sizes{File: len(in.File), Code: in.Module.CodeSize()},
		After:  Sizes{File: len(out.Module), Code: written.CodeSize()},
		Funcs:  w.Funcs, Savings: make([]int, len(w.Funcs)),
	}
	d.Profiled, d.Profilable = in.ProfileMatch()
	if in.Host != nil {
		d.Host, d.HostTarget = in.Host.Name, WASM4
		if in.Host.Contract {
			d.HostTarget = Contract
		}
	}
	return d, written, nil
}

func (r *Result) describeHelpers(u *unit.Unit, written *ir.Module, indices []uint32) {
	byIndex := make([]*Helper, len(u.Funcs))
	r.Helpers = make([]Helper, len(indices))
	for n, index := range indices {
		r.Helpers[n] = Helper{Index: index, Name: u.Input.Debug.HelperName(n), Bytes: written.Funcs[index].Span.Len()}
		byIndex[index] = &r.Helpers[n]
	}
	for caller := range u.Module.Funcs {
		for _, in := range u.Module.Funcs[caller].Instrs {
			if in.Op == ir.OpCall && byIndex[in.Imm] != nil {
				byIndex[in.Imm].Sites = append(byIndex[in.Imm].Sites, Site{uint32(caller), in.Pos})
				r.Sites++
			}
		}
	}

	depths := make([]int, len(u.Funcs)) // the most helpers on the stack with each on top
	var depth func(index uint32) int
	depth = func(index uint32) int {
		if h := byIndex[index]; h != nil && depths[index] == 0 {
			for _, s := range h.Sites {
				depths[index] = max(depths[index], 1+depth(s.Func))
			}
		}
		return depths[index]
	}
	for _, index := range indices {
		r.Depth = max(r.Depth, depth(index))
	}
}

// shareSavings charges each helper's bytes, in equal parts, to its sites.
func (r *Result) shareSavings(input, written *ir.Module) {
	charged := make([]int, len(written.Funcs)) // a function's share of its helpers' bytes
	waiting := make([]int, len(written.Funcs)) // its sites that have not been charged yet
	helper := make([]*Helper, len(written.Funcs))
	for i := range r.Helpers {
		h := &r.Helpers[i]
		helper[h.Index] = h
		for _, s := range h.Sites {
			waiting[s.Func]++
		}
	}
	ready := slices.DeleteFunc(slices.Clone(helper), func(h *Helper) bool { return h == nil || waiting[h.Index] > 0 })
	for len(ready) > 0 {
		h := ready[len(ready)-1]
		ready = ready[:len(ready)-1]
		total, n := charged[h.Index]+h.Bytes+cost.TypeIndexBytes, len(h.Sites)
		for i, s := range h.Sites {
			charged[s.Func] += total*(i+1)/n - total*i/n
			waiting[s.Func]--
			if waiting[s.Func] == 0 && helper[s.Func] != nil {
				ready = append(ready, helper[s.Func])
			}
		}
	}
	for old, index := range r.Funcs {
		r.Savings[old] = input.Funcs[old].Span.Len() - written.Funcs[index].Span.Len() - charged[index]
	}
}
