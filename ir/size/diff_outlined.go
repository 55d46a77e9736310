package size

// Comparing functions as they were before outlining, once the helpers are known.

import (
	"slices"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/size/internal/schema"
)

// An expansion is a function's skeleton with its helpers expanded. A call that remains is an operation.
type expansion struct {
	hash       uint32
	operations int
	// leftToFold counts those that an outlined build has beside them. The outliner folds only at its start, and
	// constants may meet later, as when the local between them goes.
	leftToFold int
	// These sum up the helpers, to tell whether two functions have the same sites.
	helperBytes, helperLocals int
}

func (b *build) expand(id ID) expansion {
	if b.expanded[id] != nil {
		return *b.expanded[id]
	}
	b.expanded[id] = new(expansion) // No true helper leads to itself, but a false one might.
	f := &b.Functions[id]
	sum := expansion{hash: f.Skeleton.Hash, operations: f.Skeleton.Operations}
	if b.isOutlined {
		sum.leftToFold = f.Skeleton.Folded
	}
	for callee, times := range f.callees {
		site := expansion{operations: 1}
		if b.isHelper[callee] {
			site = b.inline(callee)
		}
		sum.hash += uint32(times) * site.hash
		sum.operations += times * site.operations
		sum.leftToFold += times * site.leftToFold
		sum.helperBytes += times * site.helperBytes
		sum.helperLocals += times * site.helperLocals
	}
	*b.expanded[id] = sum
	return sum
}

// inline returns what one call of a helper stands for.
func (b *build) inline(id ID) expansion {
	e, s := b.expand(id), b.Functions[id].Skeleton
	s.Hash, s.Operations = e.hash, e.operations
	e.hash, e.operations = s.Inlined()
	e.helperBytes += s.Bytes
	e.helperLocals += s.Locals
	return e
}

// edit estimates the bytes by which a function was edited. It is 0 if only the outliner changed it.
func (builds *buildPair) edit(old, new *Function) int {
	p, before := old.Skeleton, builds[inOld].expand(old.ID)
	q, after := new.Skeleton, builds[inNew].expand(new.ID)
	hasSameSites := builds.areBothOutlined() && before.hash-p.Hash == after.hash-q.Hash &&
		before.helperBytes == after.helperBytes && before.helperLocals == after.helperLocals
	added := after.operations - before.operations
	switch {
	case added != 0 && added == before.leftToFold-after.leftToFold:
		return 0
	case hasSameSites && before == after:
		return q.Bytes - p.Bytes // of a constant, or of a branch
	case hasSameSites:
		return q.Bytes + q.Locals - (p.Bytes + p.Locals)
	}
	// Nothing tells a site's arguments from the code around it, so each operation gets the average size.
	return prorate(added, builds[inNew].bytes, builds[inNew].operations)
}

// areBothOutlined is false where outlining was just switched on or off, which respells constants and branches too.
func (builds *buildPair) areBothOutlined() bool {
	old, new := builds[inOld], builds[inNew]
	return old.isOutlined == new.isOutlined
}

// differInLocals reports whether two functions differ in size only as naming their locals anew would make them.
func differInLocals(f, g *Function) bool {
	p, q := f.Skeleton, g.Skeleton
	isRespelt := f.Bytes != g.Bytes && f.Fingerprint.Shape != g.Fingerprint.Shape
	return isRespelt && p.Hash == q.Hash && p.Bytes == q.Bytes
}

// Outlined reports whether either build is known to be outlined. Helpers then have no rows, a
// function's row has what its edit added, and all else that the outliner did is in the last row.
func (d *Diff) Outlined() bool { return d.outlined != nil }

func (d *Diff) isHelper(side int, f *Function) bool {
	return d.Outlined() && d.outlined[side].isHelper[f.ID]
}

// weightBefore returns an old function's size. If it has a partner in an outlined
// build, that is the size that it would have if the two were outlined alike.
func (d *Diff) weightBefore(old, new *Function) weight {
	if !d.Outlined() || old == nil || new == nil {
		return old.weight()
	}
	if edit := d.outlined.edit(old, new); edit != 0 {
		return weight{max(1, new.Bytes-edit), old.Gzip}
	}
	return new.weight()
}

// isOutliners reports whether a section's change counts as the outliner's.
func (d *Diff) isOutliners(section Change) bool {
	slots := func(r *Report) int { return slice.Sum(r.Modules, func(m Module) int { return len(m.Table) }) }
	switch {
	case !d.Outlined():
		return false
	case section.Kind == schema.CustomRow:
		// Helpers have names, unless a module is stripped.
		cameOrWent := func(c Change) bool { return c.Before == nil || c.After == nil }
		return section.Name == "name" && section.Old > 0 && section.New > 0 &&
			!slices.ContainsFunc(d.Functions, cameOrWent)
	case section.Name == ir.ElementSection.String():
		return slots(d.Old) == slots(d.New) // Renumbering gives indices other widths.
	}
	// These declare the helpers, and the globals that the outliner adds.
	return section.Name == ir.TypeSection.String() || section.Name == ir.FunctionSection.String() ||
		section.Name == ir.GlobalSection.String()
}
