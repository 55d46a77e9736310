package validate

// Look-ups of what an instruction names. Each fails on a bad index, and returns something harmless.

import "wasm-outline/ir"

func (c *Checker) known(what string, index uint32, count int) bool {
	if uint64(index) >= uint64(count) {
		c.fail("unknown %s %d", what, index)
		return false
	}
	return true
}

func (c *Checker) valType(t ir.ValType) bool {
	return !t.IsRef() || !t.Heap().IsIndex() || c.known("type", uint32(t.Heap()), len(c.env.ids))
}

func (c *Checker) definedType(index uint32, kind ir.TypeKind) *ir.Type {
	if c.known("type", index, len(c.env.ids)) {
		if t := &c.m.Types[index]; t.Kind == kind {
			return t
		}
		c.fail("type mismatch: type %d is not %s type", index, [...]string{"a function", "a struct", "an array"}[kind])
	}
	return &ir.Type{Fields: make([]ir.Field, 1)}
}

func (c *Checker) funcType(index uint32) *ir.Type {
	if !c.known("function", index, len(c.m.Funcs)) {
		return new(ir.Type)
	}
	return c.m.FuncType(index)
}

func (c *Checker) tagParams(index uint32) []ir.ValType {
	if !c.known("tag", index, len(c.m.Tags)) {
		return nil
	}
	return c.m.TagParams(index)
}

// entry returns that of an index space or, after failing, a zero one.
func entry[T any](c *Checker, what string, space []T, index uint32) *T {
	if !c.known(what, index, len(space)) {
		return new(T)
	}
	return &space[index]
}

func (c *Checker) table(index uint32) *ir.Table { return entry(c, "table", c.m.Tables, index) }

func (c *Checker) addr(memory uint32) ir.ValType {
	return entry(c, "memory", c.m.Memories, memory).AddrType()
}

func (c *Checker) elemType(index uint32) ir.ValType {
	return entry(c, "element segment", c.m.Elems, index).Type
}
