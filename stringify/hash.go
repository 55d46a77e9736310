package stringify

import (
	"context"
	"math"
	"slices"

	"wasm-outline/internal/parallel"
	"wasm-outline/ir"
	"wasm-outline/ir/validate"
)

// Code is the code of some functions, end to end, as one symbol for each
// instruction. A place is an index into it.
type Code struct {
	// Funcs are the functions, and Starts the place where each begins, with one
	// more entry for the end.
	Funcs  []uint32
	Starts []int32
	// Symbols are equal exactly where the instructions are of one Kind. That of
	// an opening instruction stands for the whole construct. Their values are
	// arbitrary, and may differ from run to run.
	Symbols []uint32

	// Text is the string, in the StringifyWalker's order. Its symbols count up from 0
	// as they first occur, so it is the same on every run. Separators count down
	// from the largest uint32 and occur once each; fixed code is a separator too.
	Text []uint32
	// Places has the place of each symbol of Text, and -1 for a separator.
	Places []int32

	table  *kindTable
	kinds  []Kind
	kindOf []uint32 // by symbol
}

// Kind describes a symbol.
func (c *Code) Kind(symbol uint32) *Kind { return &c.kinds[c.kindOf[symbol]] }

// Options returns those with which c was made.
func (c *Code) Options() Options { return c.table.Options }

// Find returns the index into Funcs of the function that holds a place.
func (c *Code) Find(place int32) int {
	i, _ := slices.BinarySearch(c.Starts, place+1)
	return i - 1
}

// A Pin reports whether the instruction at an index of a function must stay there.
// It is not asked about accesses to locals, and is called from several goroutines.
type Pin func(function uint32, index int, in ir.Instr) bool

// Options say what may move, and what is of one Kind.
type Options struct {
	Pinned Pin // or nil
	// AnyOffsets leaves the offset and the alignment out of the kind of an access to a 32-bit memory,
	// unless it is atomic.
	AnyOffsets bool
	// AnyWrites lets writes to locals without a default move.
	AnyWrites bool
}

// Hash gives symbols to some functions of env's module. It validates them on the
// way, in parallel. Dead code is Fixed, and so is whatever the options say.
func (o Options) Hash(ctx context.Context, env *validate.Env, funcs []uint32) (*Code, error) {
	table := &kindTable{
		env: env, Options: o, ids: map[kindKey]uint32{}, words: map[string]uint64{}, kinds: []Kind{Fixed: {}},
	}
	return table.hash(ctx, funcs, (*classifier).classify)
}

// A classifyFunc stores the kind of each instruction of a function.
type classifyFunc func(c *classifier, index uint32, kinds []uint32) error

func (t *kindTable) hash(ctx context.Context, funcs []uint32, classify classifyFunc) (*Code, error) {
	m := t.env.Module
	c := &Code{table: t, Funcs: funcs, Starts: make([]int32, len(funcs)+1)}
	textStarts := make([]int32, len(funcs)+1)
	for i, f := range funcs {
		code := &m.Funcs[f].Code
		c.Starts[i+1] = c.Starts[i] + int32(len(code.Instrs))
		textStarts[i+1] = textStarts[i] + textLength(code)
	}
	c.Symbols = make([]uint32, c.Starts[len(funcs)])
	c.Text = make([]uint32, textStarts[len(funcs)])
	c.Places = make([]int32, len(c.Text))

	err := parallel.For(ctx, len(funcs), func() func(int) error {
		kinds := &classifier{module: m, table: t, checker: t.env.NewChecker()}
		layout := newLayout(c)
		return func(i int) error {
			layout.function(&m.Funcs[funcs[i]].Code, c.Starts[i], textStarts[i])
			return classify(kinds, funcs[i], c.Symbols[c.Starts[i]:])
		}
	})
	if err != nil {
		return nil, err
	}
	c.kinds = t.kinds
	c.nameConstructs()
	c.numberText()
	return c, nil
}

// textLength counts a function's symbols. It has one more than it has
// instructions, and so has each construct.
func textLength(code *ir.Code) int32 {
	n := len(code.Instrs) + 1
	for i := range code.Instrs {
		if code.Instrs[i].Op.Opens() {
			n++
		}
	}
	return int32(n)
}

// A layout writes down the walker's steps: the place of each in Places, and in
// Text which separator it is, or notSeparator.
type layout struct {
	walker      StringifyWalker
	start, next int32
}

const notSeparator = uint32(End + 1)

func newLayout(c *Code) *layout {
	l := new(layout)
	step := func(what uint32, index int) {
		c.Text[l.next] = what
		c.Places[l.next] = l.start + int32(index)
		l.next++
	}
	l.walker.Instr = func(index int) { step(notSeparator, index) }
	l.walker.Separator = func(why Separator, index int) { step(uint32(why), index) }
	return l
}

func (l *layout) function(code *ir.Code, start, textStart int32) {
	l.start, l.next = start, textStart
	l.walker.Walk(code)
}

// nameConstructs fills Text with symbols. The walker visits a construct's bodies
// after the construct, so going backwards names the inner constructs first. One
// with a fixed part is fixed.
func (c *Code) nameConstructs() {
	constructs := constructTable{text: c.Text}
	c.kindOf = make([]uint32, len(c.kinds))
	for kind := range c.kindOf {
		c.kindOf[kind] = uint32(kind)
	}
	var end int32 // of the current construct's bodies
	for i := int32(len(c.Text)) - 1; i >= 0; i-- {
		what, place := c.Text[i], c.Places[i]
		if what != uint32(FuncStart) {
			c.Text[i] = c.Symbols[place]
		}
		if what == notSeparator {
			continue
		}
		c.Places[i] = -1
		switch Separator(what) {
		case End:
			end = i + 1
		case Block, Loop, If, Try:
			c.Symbols[place] = c.constructSymbol(&constructs, textRange{i, end})
		}
	}
}

func (c *Code) constructSymbol(constructs *constructTable, r textRange) uint32 {
	parts := constructs.parts(r)
	if slices.Contains(parts, Fixed) {
		return Fixed
	}
	symbol := uint32(len(c.kinds)) + constructs.intern(r)
	if int(symbol) == len(c.kindOf) {
		c.kindOf = append(c.kindOf, parts[0])
	}
	return symbol
}

// numberText gives the symbols and separators of Text their final numbers.
func (c *Code) numberText() {
	numbers := make([]uint32, len(c.kindOf)) // by symbol: 1 + its number in the text
	var used, separator uint32 = 0, math.MaxUint32
	for i, symbol := range c.Text {
		if symbol == Fixed || c.Places[i] < 0 {
			c.Text[i], c.Places[i] = separator, -1
			separator--
			continue
		}
		if numbers[symbol] == 0 {
			used++
			numbers[symbol] = used
		}
		c.Text[i] = numbers[symbol] - 1
	}
}
