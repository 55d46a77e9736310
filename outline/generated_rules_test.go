package outline_test

// The rules whose breach no run of a small program would show: an engine might
// refuse the output, or its stack might run out.

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/go-set/v3"

	"wasm-outline/internal/callgraph"
	"wasm-outline/internal/testing/gen"
	"wasm-outline/ir"
	"wasm-outline/outline"
)

func checkRules(before, after *ir.Module, result *outline.Result, opts outline.Options) error {
	allowed := featuresOf(before)
	if opts.MultiValue == outline.Enabled {
		allowed |= ir.FeatureMultiValue
	}
	if introduced := featuresOf(after) &^ allowed; introduced&ir.FeatureMultiValue != 0 {
		return errors.New("multi-value was introduced")
	} else if introduced != 0 {
		return fmt.Errorf("the features %#x were introduced", introduced)
	}
	if !slices.Equal(before.RecGroups, after.RecGroups) ||
		slices.ContainsFunc(after.Types[len(before.Types):], func(t ir.Type) bool { return t.Sub }) {
		return errors.New("a new type is not plain")
	}
	for old, index := range result.Funcs {
		if !opts.Renumber && uint32(old) != index {
			return errors.New("a function moved")
		}
	}
	if opts.MaxHelpers != nil && len(result.Helpers) > *opts.MaxHelpers {
		return errors.New("there are too many helpers")
	}
	helpers := set.New[uint32](len(result.Helpers))
	for _, h := range result.Helpers {
		helpers.Insert(h.Index)
	}
	graph := callgraph.New(after)
	for _, h := range result.Helpers {
		if err := checkHelper(after, graph, helpers, h.Index, opts); err != nil {
			return fmt.Errorf("helper %d %w", h.Index, err)
		}
	}
	return checkTailCalls(before, after, helpers, result.Funcs)
}

func checkHelper(m *ir.Module, graph *callgraph.Graph, helpers *set.Set[uint32], index uint32,
	opts outline.Options) error {
	embedded := opts.Target == outline.Embedded
	oneResult := opts.MultiValue == outline.Disabled || embedded && opts.MultiValue != outline.Enabled
	switch t, depth := m.FuncType(index), helperDepth(m, helpers, index, helpers.Size()); {
	case len(t.Params) > 16:
		return errors.New("has too many parameters")
	case len(t.Results) > 1 && oneResult:
		return errors.New("has several results")
	case opts.MaxDepth != nil && depth > *opts.MaxDepth, embedded && depth > 2:
		return errors.New("nests too deep")
	}
	for _, in := range m.Funcs[index].Instrs {
		// A tail call leaves no frame of the helper's behind.
		if in.Op != ir.OpCall {
			continue
		}
		if int(in.Index()) < len(m.Imports) && m.Imports[in.Index()].Name == gen.FrameCounter {
			return errors.New("calls an import that counts frames")
		}
		keepsRecursion := opts.Level == outline.Small && !opts.Exhaustive || embedded
		if keepsRecursion && !helpers.Contains(in.Index()) && graph.Recursive(index, in.Index()) {
			return errors.New("holds a recursive call")
		}
	}
	return nil
}

// helperDepth returns how many helpers are on the stack in a row from this one on, up to a limit.
func helperDepth(m *ir.Module, helpers *set.Set[uint32], index uint32, limit int) int {
	depth := 1
	for _, in := range m.Funcs[index].Instrs {
		if in.Op == ir.OpCall && helpers.Contains(in.Index()) && depth < min(limit, 3) {
			depth = max(depth, 1+helperDepth(m, helpers, in.Index(), min(limit, 3)-1))
		}
	}
	return depth
}

// checkTailCalls requires that no tail call has come to leave a frame behind.
func checkTailCalls(before, after *ir.Module, helpers *set.Set[uint32], funcs []uint32) error {
	called := set.New[uint32](0)
	for _, f := range before.Funcs {
		for _, in := range f.Instrs {
			if in.Op == ir.OpCall {
				called.Insert(funcs[in.Index()])
			}
		}
	}
	var leaves func(helper uint32) bool
	leaves = func(helper uint32) bool {
		return slices.ContainsFunc(after.Funcs[helper].Instrs, func(in ir.Instr) bool {
			if in.Op == ir.OpReturnCall && helpers.Contains(in.Index()) {
				return leaves(in.Index())
			}
			return in.Op.Has(ir.EffectCall) && in.Op.Has(ir.EffectReturn)
		})
	}
	for _, f := range after.Funcs {
		for _, in := range f.Instrs {
			switch callee := in.Index(); {
			case in.Op != ir.OpCall:
			case helpers.Contains(callee) && leaves(callee):
				return fmt.Errorf("helper %d holds a tail call, but is not entered by one", callee)
			case !helpers.Contains(callee) && !called.Contains(callee):
				return fmt.Errorf("a tail call to function %d became a plain call", callee)
			}
		}
	}
	return nil
}

// featuresOf returns what a module's code and types need of an engine.
func featuresOf(m *ir.Module) (used ir.Features) {
	values := func(types ...ir.ValType) {
		for _, t := range types {
			switch {
			case t == ir.V128:
				used |= ir.FeatureSIMD
			case t == ir.FuncRef || t == ir.ExternRef || t == ir.ExnRef:
				used |= ir.FeatureReferenceTypes
			case t.IsRef():
				used |= ir.FeatureReferenceTypes | ir.FeatureTypedReferences
			}
		}
	}
	for _, t := range m.Types {
		values(t.Params...)
		if values(t.Results...); len(t.Results) > 1 {
			used |= ir.FeatureMultiValue
		}
	}
	for _, g := range m.Globals {
		values(g.Type)
	}
	for _, f := range m.Funcs {
		for _, l := range f.Locals {
			values(l.Type)
		}
		for _, in := range f.Instrs {
			if used |= in.Op.Info().Features; !in.Op.Opens() {
				continue
			}
			if _, indexed := f.BlockType(in).Index(); indexed {
				used |= ir.FeatureMultiValue
			} else if t, ok := f.BlockType(in).Result(); ok {
				values(t)
			}
		}
	}
	if used&ir.FeatureGC != 0 {
		used |= ir.FeatureTypedReferences
	}
	if used&(ir.FeatureTypedReferences|ir.FeatureExnRef) != 0 {
		used |= ir.FeatureReferenceTypes
	}
	return used
}
