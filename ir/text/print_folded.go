package text

// Functions, printed folded.
//
// Any forest whose post-order is the code unfolds to that code, so folding is a
// matter of taste: an instruction takes as its operands the trees just before
// it, for as long as they give values that it uses. The plan is two tables, from
// which one pass in stack order prints the forest: at each instruction, open
// the trees that begin there, outermost first.

import (
	"wasm-outline/internal/scratch"
	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/validate"
	"wasm-outline/ir/walk"
)

// A folder plans one function at a time. A tree is known by the index of its
// root, and a construct by that of its opening instruction.
type folder struct {
	walker    *walk.Walker
	outermost []int32 // by instruction: the largest tree that begins there
	first     []int32 // by root: its first operand, or itself
	trees     []tree  // the finished ones, and one without values for each open construct
	open      []int   // where in trees the open constructs are
}

type tree struct {
	root, start int32
	values      int
}

// newFolder returns nil for a module whose code cannot be typed.
func newFolder(m *ir.Module) *folder {
	env, err := validate.Declarations(m)
	if err != nil {
		return nil
	}
	return &folder{walker: walk.New(env)}
}

// plan reports whether f is valid, and so has been planned.
func (d *folder) plan(f *ir.Func) bool {
	n := len(f.Instrs)
	d.outermost, d.first = scratch.Resize(d.outermost, n), scratch.Resize(d.first, n)
	d.trees, d.open = d.trees[:0], d.open[:0]
	return d.walker.Func(f, func(c *walk.Cursor) {
		i, op := int32(c.Index), c.Instr.Op
		d.outermost[i], d.first[i] = i, i
		pushes := len(c.Types.Stack()) - c.Types.Low()
		switch {
		case c.Types.Done():
		case op.Opens():
			if op != ir.OpIf {
				c.Operands = 0
			}
			d.add(i, c.Operands, 0)
			d.open = append(d.open, len(d.trees)-1)
		case op.Has(ir.EffectDivides):
			d.trees = d.trees[:*slice.Last(d.open)+1]
		case op.Closes():
			at := slice.Pop(&d.open)
			d.trees = d.trees[:at+1]
			d.trees[at].values = pushes
		default:
			d.add(i, c.Operands, pushes)
		}
	}) == nil
}

func (d *folder) add(root int32, pops, pushes int) {
	t := tree{root, root, pushes}
	for len(d.trees) > 0 {
		last := *slice.Last(d.trees)
		pops -= last.values
		if last.values == 0 || pops < 0 {
			break
		}
		d.first[root] = last.root
		t.start = last.start
		slice.Pop(&d.trees)
	}
	d.outermost[t.start] = root
	d.trees = append(d.trees, t)
}

func (p *printer) folded() {
	instrs, d := p.code.Instrs, p.folder
	for i, in := range instrs[:max(0, len(instrs)-1)] {
		if in.Op.Has(ir.EffectEndsArm) {
			p.foldedStructure(in, i)
			continue
		}
		for root := int(d.outermost[i]); ; root = int(d.first[root]) {
			if root == i && int(d.first[i]) != i {
				break // opened before its operands
			}
			p.line("")
			p.hint(root)
			p.str("(")
			p.instr(instrs[root], root)
			p.depth++
			if root == i {
				break
			}
		}
		if !in.Op.Opens() {
			p.closeList()
			continue
		}
		p.scope = append(p.scope, i)
		switch in.Op {
		case ir.OpIf:
			p.line("(then")
			p.depth++
		case ir.OpTry:
			p.line("(do")
			p.depth++
		}
	}
}

func (p *printer) foldedStructure(in ir.Instr, i int) {
	if op := p.code.Instrs[*slice.Last(p.scope)].Op; op == ir.OpIf || op == ir.OpTry {
		p.closeList() // the arm
	}
	if in.Op.Closes() {
		slice.Pop(&p.scope)
	}
	if in.Op != ir.OpEnd {
		p.line("(")
		p.instr(in, i)
		p.depth++
	}
	if in.Op == ir.OpDelegate {
		p.closeList()
	}
	if in.Op.Closes() {
		p.closeList()
	}
}

func (p *printer) closeList() {
	p.str(")")
	p.depth--
}
