package lower

// Flattening runs the stack at compile time. Each value on it is an atom: a
// constant, or the local.get of a temporary that was set where the value was made.
//
//	local.get $x              local.get $x  local.set $t
//	i32.const 1
//	i32.add                   local.get $t  i32.const 1  i32.add  local.set $t
//	call $f                   local.get $t  call $f

import (
	"slices"

	"github.com/hashicorp/go-set/v3"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/walk"
)

// Flatten rewrites m into the flat form that [CheckFlat] describes. Dead code
// goes, and functions that are flat already stay as they are. It fails as
// [BlockParams] does.
func Flatten(m *ir.Module) error {
	p := &flatPass{free: map[ir.ValType][]uint32{}}
	return p.run(m, p)
}

type flatPass struct {
	rewriter
	atoms   []ir.Instr
	free    map[ir.ValType][]uint32 // temporaries that hold nothing
	skipped int                     // open constructs that began in dead code
	extra   []flatFrame             // beside frames
}

type flatFrame struct {
	floor int      // of atoms
	pads  []uint32 // the old label behind each landing pad, innermost first
}

func (p *flatPass) begin(w *walk.Walker, f *ir.Func) bool {
	if checkFlat(w, f) == nil {
		return false
	}
	clear(p.free)
	p.atoms = p.atoms[:0]
	p.skipped = 0
	p.extra = append(p.extra[:0], flatFrame{})
	// A branch cannot leave values for the function's own label, so a block stands in for it.
	anyBranch := func(ir.Opcode) bool { return true }
	if top := p.frame(0); len(top.results) > 0 && targets(&f.Code, anyBranch)[len(f.Instrs)-1] {
		p.Open(ir.OpBlock, nil, nil)
		top.level++
		top.wrapped = true
	}
	return true
}

func (p *flatPass) step(c *walk.Cursor) {
	switch in := c.Instr; {
	case p.skipped == 0 && in.Op.Has(ir.EffectDivides):
		p.divide(in, c.Dead)
	case p.skipped == 0 && in.Op.Closes():
		p.close(in, c.Dead)
	case c.Dead:
		if in.Op.Opens() {
			p.skipped++
		} else if in.Op.Closes() {
			p.skipped--
		}
	case in.Op.Opens():
		p.open(c)
	case in.Op.Has(ir.EffectBranch):
		p.branch(c)
	case isConstant(in.Op):
		in.Pos = 0
		p.atoms = append(p.atoms, p.Code().Adopt(c.Code, in))
	case in.Op == ir.OpDrop:
		p.drop(1)
	case in.Op == ir.OpLocalTee:
		p.Add(p.top(1)...)
		p.Index(ir.OpLocalSet, in.Index())
	default:
		p.apply(p.relabelled(c.Code, in), c.Operands)
	}
}

func (p *flatPass) top(n int) []ir.Instr {
	if p.Err() != nil { // out of locals, and only finishing the step
		p.atoms = append(p.atoms, make([]ir.Instr, n)...)
	}
	return p.atoms[len(p.atoms)-n:]
}

// drop pops atoms, and frees their temporaries.
func (p *flatPass) drop(n int) {
	for _, atom := range p.top(n) {
		if atom.Op == ir.OpLocalGet && p.Err() == nil {
			t := p.Types().Locals()[atom.Index()]
			p.free[t] = append(p.free[t], atom.Index())
		}
	}
	p.atoms = p.atoms[:len(p.atoms)-n]
}

// apply runs an instruction on the top atoms, which its results replace.
func (p *flatPass) apply(in ir.Instr, operands int) {
	p.Add(p.top(operands)...)
	p.drop(operands)
	p.Add(in)
	p.spill()
}

// derive is apply for one operand, which stays where it is.
func (p *flatPass) derive(in, operand ir.Instr) {
	p.Add(operand, in)
	p.spill()
}

// spill turns what is on the real stack into atoms.
func (p *flatPass) spill() {
	first := len(p.atoms)
	for _, t := range p.Types().Stack() {
		var local uint32
		if free := p.free[t]; len(free) > 0 {
			local, p.free[t] = free[len(free)-1], free[:len(free)-1]
		} else {
			local = p.Local(t)
		}
		p.atoms = append(p.atoms, ir.New(ir.OpLocalGet, local))
	}
	for _, atom := range slices.Backward(p.atoms[first:]) {
		p.Index(ir.OpLocalSet, atom.Index())
	}
}

// send copies the top atoms to registers, and receive makes atoms of registers.
func (p *flatPass) send(types []ir.ValType) {
	for i, atom := range p.top(len(types)) {
		p.Add(atom)
		p.Index(ir.OpLocalSet, p.register(i, types[i]))
	}
}

func (p *flatPass) receive(types []ir.ValType) {
	for i, t := range types {
		p.load(i, t)
		p.spill()
	}
}

// take pops one atom. It must be used before the next temporary is set.
func (p *flatPass) take() ir.Instr {
	atom := p.top(1)[0]
	p.drop(1)
	return atom
}

func (p *flatPass) open(c *walk.Cursor) {
	f := frame{op: c.Instr.Op}
	f.params, f.results = p.m.BlockSignature(c.Code.BlockType(c.Instr))
	var test []ir.Instr
	if f.op == ir.OpIf {
		test = append(test, p.take())
	}
	p.send(f.params)
	p.drop(len(f.params))
	p.Add(test...)
	clauses := catches(c)
	pads := p.openPads(clauses)
	p.Open(f.op, nil, nil, clauses...)
	p.enter(f)
	p.extra = append(p.extra, flatFrame{floor: len(p.atoms), pads: pads})
	p.receive(f.params)
}

// openPads gives each catch clause that has a payload a block to land in, all
// inside one more that the try_table leaves by. It relabels the clauses.
func (p *flatPass) openPads(clauses []ir.Catch) (pads []uint32) {
	for _, k := range clauses {
		if len(p.frame(k.Label).carries()) > 0 {
			pads = append(pads, k.Label)
		}
	}
	pads = slice.Distinct(pads)
	if len(pads) > 0 {
		p.Open(ir.OpBlock, nil, nil)
	}
	for _, label := range slices.Backward(pads) {
		p.Open(ir.OpBlock, nil, p.frame(label).carries())
	}
	for i, k := range clauses {
		if pad, found := slices.BinarySearch(pads, k.Label); found {
			clauses[i].Label = uint32(pad)
		} else {
			clauses[i].Label = p.label(k.Label)
		}
	}
	return pads
}

func (p *flatPass) closePads(pads []uint32) {
	if len(pads) == 0 {
		return
	}
	p.Index(ir.OpBr, uint32(len(pads)))
	for _, label := range pads {
		p.End()
		p.store(p.frame(label).carries())
		p.Index(ir.OpBr, p.label(label))
	}
	p.End()
}

// endBody sends on the results of the innermost body, and empties its stack.
func (p *flatPass) endBody(dead bool) {
	if !dead {
		p.send(p.frame(0).results)
	}
	p.drop(max(0, len(p.atoms)-slice.Last(p.extra).floor))
}

func (p *flatPass) divide(in ir.Instr, dead bool) {
	p.endBody(dead)
	p.frame(0).op = in.Op
	p.Add(in)
	if in.Op == ir.OpElse {
		p.receive(p.frame(0).params)
	} else {
		p.spill()
	}
}

func (p *flatPass) close(in ir.Instr, dead bool) {
	f := *p.frame(0)
	if len(p.frames) == 1 && !f.wrapped {
		if !dead {
			p.Add(p.atoms...)
		}
		return
	}
	if f.op == ir.OpIf && len(f.params) > 0 {
		p.divide(ir.Instr{Op: ir.OpElse}, dead)
		dead = false
	}
	p.endBody(dead)
	p.leave(in)
	p.closePads(slice.Pop(&p.extra).pads)
	p.receive(f.results)
	if len(p.frames) == 0 {
		p.Add(p.atoms...)
	}
}

func (p *flatPass) branch(c *walk.Cursor) {
	in := c.Instr
	if in.Op != ir.OpBr && in.Op != ir.OpBrIf && in.Op != ir.OpBrTable && in.Op != ir.OpBrOnNull {
		p.branchWithRef(c)
		return
	}
	var test []ir.Instr
	if in.Op != ir.OpBr {
		test = append(test, p.take())
	}
	// The labels of a br_table may differ in their types, and so in their registers.
	sent := set.New[register](0)
	for label := range c.Code.Labels(in) {
		types, fresh := p.frame(label).carries(), false
		for i, t := range types {
			fresh = sent.Insert(register{i, t}) || fresh
		}
		if fresh {
			p.send(types)
		}
	}
	p.Add(test...)
	p.apply(p.relabelled(c.Code, in), 0)
}

// branchWithRef spells out br_on_non_null, br_on_cast and br_on_cast_fail, which
// take their operand along, as a test and a plain branch.
func (p *flatPass) branchWithRef(c *walk.Cursor) {
	op, label, ref := c.Instr.Op, c.Instr.Index(), p.top(1)[0]
	test, cast := ir.New(ir.OpRefIsNull, 0), ir.Instr{}
	if op != ir.OpBrOnNonNull {
		k := c.Code.Cast(c.Instr)
		label = k.Label
		test = ir.New(ir.OpRefTest, uint32(k.To.Heap()))
		cast = ir.New(ir.OpRefCast, uint32(k.To.Heap()))
		if k.To.Nullable() {
			test.Op, cast.Op = ir.OpRefTestNull, ir.OpRefCastNull
		}
	}
	p.derive(test, ref)
	if op != ir.OpBrOnCast {
		p.apply(ir.New(ir.OpI32Eqz, 0), 1)
	}
	p.Add(p.take())
	p.Open(ir.OpIf, nil, nil)
	types := p.frame(label).carries()
	if op == ir.OpBrOnCast {
		p.atoms = p.atoms[:max(0, len(p.atoms)-1)]
		p.derive(cast, ref)
		p.send(types)
		p.drop(1)
		p.atoms = append(p.atoms, ref)
	} else {
		p.send(types)
	}
	p.Index(ir.OpBr, p.label(label))
	p.End()
	switch stack := c.Types.Stack(); {
	case op == ir.OpBrOnNonNull:
		p.drop(1)
	case op == ir.OpBrOnCastFail:
		p.apply(cast, 1)
	case !slice.Last(stack).Nullable():
		p.apply(ir.New(ir.OpRefAsNonNull, 0), 1)
	}
}
