package pack

import (
	"embed"
	"fmt"
	"slices"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/build"
	wat "wasm-outline/ir/text"
	"wasm-outline/ir/validate"
	"wasm-outline/outline/internal/cost"
)

// Each file of unpackers/ is a template: a module with one function, which calls nothing.
// Its imports are the holes. An imported global becomes a constant. An access to an
// imported memory becomes one to the real memory, with a base address added to its offset.
// Every loop and if has a label, by which the coder says how often it is entered.
//
//go:embed unpackers/*.wat
var unpackers embed.FS

// turns says, by label, how often the body of a loop or the first arm of an if begins.
type turns map[string]int64

// A step is one unpacker, as it is used.
type step struct {
	program string
	// values has each imported global, and the address of each memory but "memory".
	values map[string]int64
	// calls has the arguments for each run of a function that has parameters. If it has a
	// result, that is the next run's first argument, which is then not listed.
	calls [][]int64
	turns turns
}

// A body is code without its final end, and the types of its parameters, locals and results.
type body struct {
	params  int
	results []ir.ValType
	locals  []ir.ValType
	instrs  []ir.Instr
}

// An unpacker is the code for a packing.
type unpacker struct {
	programs []string // that it was linked from
	start    body
	// callees are the functions that start calls, by their indices here.
	callees      []body
	instructions int64
}

// link joins the steps into one start function. A step that runs several times becomes
// a function of its own.
func link(steps []step, img *image) (*unpacker, error) {
	u := new(unpacker)
	for _, s := range steps {
		b, instructions, err := s.load(img)
		if err != nil {
			return nil, fmt.Errorf("the unpacker %s: %w", s.program, err)
		}
		u.programs = append(u.programs, s.program)
		u.instructions += instructions
		drops := slices.Repeat([]ir.Instr{ir.New(ir.OpDrop, 0)}, len(b.results))
		isCalled := len(s.calls) > 1
		if isCalled {
			u.callees, b = append(u.callees, b), body{}
		}
		firstLocal := uint32(len(u.start.locals))
		var calls []ir.Instr
		for _, args := range s.calls {
			for i, arg := range args {
				calls = append(calls, build.I32(int32(arg)))
				if !isCalled {
					calls = append(calls, ir.New(ir.OpLocalSet, firstLocal+uint32(i)))
				}
			}
			if isCalled {
				calls = append(calls, ir.New(ir.OpCall, uint32(len(u.callees)-1)))
			}
		}
		u.instructions += int64(len(calls) + len(drops))
		u.start.instrs = append(u.start.instrs, calls...)
		for _, in := range b.instrs {
			if in.Op.IsLocal() {
				in = ir.New(in.Op, firstLocal+in.Index())
			}
			u.start.instrs = append(u.start.instrs, in)
		}
		u.start.instrs = append(u.start.instrs, drops...)
		u.start.locals = append(u.start.locals, b.locals...)
	}
	return u, nil
}

// load returns the step's code with its values in it, and the instructions that it runs.
func (s *step) load(img *image) (b body, instructions int64, err error) {
	source, err := unpackers.ReadFile("unpackers/" + s.program + ".wat")
	if err != nil {
		return b, 0, err
	}
	m, err := wat.Parse(source)
	if err != nil {
		return b, 0, err
	}
	names, err := binary.DecodeNames(m)
	if err != nil {
		return b, 0, err
	}
	f := &m.Funcs[0]
	b = body{params: len(m.FuncType(0).Params), results: m.FuncType(0).Results, locals: m.LocalTypes(f, nil)}
	flow := flow{labels: names.Labels[0], turns: s.turns, now: int64(max(len(s.calls), 1))}
	for _, in := range f.Instrs[:len(f.Instrs)-1] {
		in.Pos = 0
		before := len(b.instrs)
		switch {
		case in.Op == ir.OpGlobalGet:
			in = build.I32(int32(s.values[names.Globals[in.Index()]]))
		case in.Op.Info().Imm == ir.ImmMem:
			// Tables and streams lie anywhere, so no access claims to be aligned.
			arg := in.MemArg()
			base := uint64(s.values[names.Memories[arg.Memory]])
			in = ir.NewMem(in.Op, ir.MemArg{Memory: img.memory, Offset: base + arg.Offset})
			if img.is64 {
				b.widenAddress(in.Op.Info().In)
			}
		}
		b.instrs = append(b.instrs, in)
		instructions += flow.step(in.Op) * int64(len(b.instrs)-before)
	}
	return b, instructions, nil
}

// widenAddress makes an i64 of the first of the operands on the stack.
func (b *body) widenAddress(operands []ir.ValType) {
	widen := ir.New(ir.OpI64ExtendI32U, 0)
	if len(operands) == 1 {
		b.instrs = append(b.instrs, widen)
		return
	}
	b.locals = append(b.locals, operands[1])
	value := uint32(len(b.locals) - 1)
	b.instrs = append(b.instrs, ir.New(ir.OpLocalSet, value), widen, ir.New(ir.OpLocalGet, value))
}

// addTo is Layout.AddUnpacker.
func (u *unpacker) addTo(m *ir.Module) (funcs []uint32, err error) {
	m.Types, m.Funcs = slices.Clip(m.Types), slices.Clip(m.Funcs)
	env, err := validate.Declarations(m)
	if err != nil {
		return nil, err
	}
	builder := build.New(env)
	firstCallee := uint32(len(m.Funcs))
	for i, b := range append(slices.Clip(u.callees), u.start) {
		builder.Begin(b.locals[:b.params], nil, b.results)
		for _, t := range b.locals[b.params:] {
			builder.Local(t)
		}
		for _, in := range b.instrs {
			if in.Op == ir.OpCall {
				in = ir.New(ir.OpCall, firstCallee+in.Index())
			}
			builder.Add(in)
		}
		if i == len(u.callees) && m.Start != nil {
			builder.Index(ir.OpCall, *m.Start)
		}
		f := ir.Func{Type: m.AddFuncType(b.locals[:b.params], b.results)}
		if err := builder.Finish(&f); err != nil {
			return nil, fmt.Errorf("the unpacker %v: %w", u.programs, err)
		}
		funcs = append(funcs, uint32(len(m.Funcs)))
		m.Funcs = append(m.Funcs, f)
		if err := env.Refresh(); err != nil {
			return nil, err
		}
	}
	m.Start = new(funcs[len(funcs)-1])
	return funcs, nil
}

// codeBytes returns the bytes of its instructions.
func (u *unpacker) codeBytes() int {
	return slice.Sum(append(slices.Clip(u.callees), u.start), func(b body) int {
		return slice.Sum(b.instrs, func(in ir.Instr) int { return binary.InstrSize(nil, in) })
	})
}

// sectionBytes is the id, the size and the count of a new function or code section.
const sectionBytes = 3

// weigh adds the unpacker to a draft of the module, and returns what that costs.
func (u *unpacker) weigh(m *ir.Module) (bytes int, needs cost.Resources, err error) {
	declarationBytes := func() int {
		return len(binary.Encode(&ir.Module{Types: m.Types, RecGroups: m.RecGroups, Start: m.Start}))
	}
	if len(m.Funcs) == m.NumImported(ir.ExternFunc) {
		bytes = 2 * sectionBytes
	}
	oldTypes, oldBytes := len(m.Types), declarationBytes()
	funcs, err := u.addTo(m)
	bytes += declarationBytes() - oldBytes
	needs = cost.Types(len(m.Types) - oldTypes)
	for _, index := range funcs {
		bodyBytes := len(binary.AppendBody(nil, &m.Funcs[index]))
		bytes += binary.UintSize(m.Funcs[index].Type) + binary.UintSize(bodyBytes) + bodyBytes
		needs = needs.Plus(cost.Helper(len(m.FuncType(index).Params)))
	}
	return bytes, needs, err
}
