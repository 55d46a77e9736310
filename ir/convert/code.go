package convert

// The rewrites of code.

import (
	"errors"
	"fmt"
	"slices"

	"wasm-outline/internal/fold"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/lower"
	"wasm-outline/ir/validate"
)

// Rewrites say what to do to the code.
type Rewrites struct {
	FoldConstants    bool // replace code that computes a constant by that, where it is shorter
	LowerBlockParams bool // see [lower.BlockParams]
	Flatten          bool // see [lower.Flatten]
}

// Any reports whether there is something to do.
func (r Rewrites) Any() bool { return r != Rewrites{} }

// apply rewrites the code of a valid module.
func (r Rewrites) apply(m *ir.Module) error {
	if r.FoldConstants {
		if err := foldConstants(m); err != nil {
			return err
		}
	}
	switch {
	case r.Flatten: // which leaves no block with inputs either
		return keepingLabelNames(m, flatten)
	case r.LowerBlockParams:
		return keepingLabelNames(m, lower.BlockParams)
	}
	return nil
}

// foldConstants takes one function at a time, since folding a call reads its callee.
func foldConstants(m *ir.Module) error {
	env, err := validate.Declarations(m)
	if err != nil {
		return err
	}
	folder := fold.Folder{Env: env}
	for i := range m.Funcs {
		folder.Code(&m.Funcs[i].Code)
	}
	return nil
}

// ErrNotFlat says that flattened code failed its check, which is a bug and no fault of the input.
var ErrNotFlat = errors.New("flattening failed")

func flatten(m *ir.Module) error {
	if err := lower.Flatten(m); err != nil {
		return err
	}
	if err := lower.CheckFlat(m); err != nil {
		return fmt.Errorf("%w: %w", ErrNotFlat, err)
	}
	return nil
}

// keepingLabelNames runs a pass that adds and removes blocks. The name section
// numbers labels in order, so each name follows its block's position.
func keepingLabelNames(m *ir.Module, pass func(*ir.Module) error) error {
	names, _ := binary.DecodeNames(m) // engines too ignore what is malformed in it
	if len(names.Labels) == 0 {
		return pass(m)
	}
	// A block is known by its opcode and position.
	byBlock := map[ir.Instr]string{}
	for index := range m.Funcs {
		for label, in := range m.Funcs[index].Blocks() {
			if name, ok := names.Labels[uint32(index)][label]; ok {
				byBlock[ir.Instr{Op: in.Op, Pos: in.Pos}] = name
			}
		}
	}
	if err := pass(m); err != nil {
		return err
	}
	for index := range m.Funcs {
		labels := names.Labels[uint32(index)]
		clear(labels)
		for label, in := range m.Funcs[index].Blocks() {
			block := ir.Instr{Op: in.Op, Pos: in.Pos}
			if name, ok := byBlock[block]; ok {
				labels[label] = name
				delete(byBlock, block)
			}
		}
	}
	// The names of every such section are now in the first.
	first := slices.IndexFunc(m.Customs, isNameSection)
	m.Customs[first].Data = names.Encode()
	rest := slices.DeleteFunc(m.Customs[first+1:], isNameSection)
	m.Customs = m.Customs[:first+1+len(rest)]
	return nil
}

func isNameSection(c ir.Custom) bool { return c.Name == "name" }
