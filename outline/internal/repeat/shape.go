package repeat

// Sites with equal symbols can still differ in shape: in how far back the same local
// was last used, in a branch's target, or in a constant.
//
// Where constants differ there are two ways on: each value's sites by themselves,
// or all together with the constant as an operand. A few times on each path the
// search takes both, on a copy.

import (
	"slices"

	"wasm-outline/ir"
)

// A site's key for an instruction is a constantKey, a distance back within the window, or one of these.
const (
	outsideKey    = 0 // a local that the window has not met, or the exit
	secondExitKey = 1<<31 - 1
)

// isOperand reports whether a key of a read could be a parameter of its own.
func isOperand(key uint64) bool { return key&(constantBit<<32) != 0 || key == outsideKey }

// sameShape reports whether the sites agree in what the next instruction refers
// to. If not, it leaves a key for each in the splitter.
func (f *finder) sameShape(sites []int32, w *window, op ir.Opcode) bool {
	branches := canExit(op)
	if !branches && !op.IsLocal() {
		return true
	}
	keys := slices.Grow(f.split.keys[:0], len(sites))[:len(sites)]
	x, at, differences := f.code, w.length, uint64(0)
	for i, s := range sites {
		key := uint64(x.back[s+at])
		switch {
		case key&constantBit != 0:
			key = uint64(x.constant(s + at))
		case key <= uint64(at):
		case branches && x.exitFilter(w, s) != Accepted:
			key = secondExitKey
		default:
			key = outsideKey
		}
		keys[i] = key
		differences |= key ^ keys[0]
	}
	f.split.keys = keys
	return differences == 0 && keys[0] != secondExitKey
}

// operands sums up the classes of sites that could share a parameter.
type operands struct {
	sites, classes int
	// repeated says that some constant has several sites, and so may pay by itself.
	repeated bool
}

func (f *finder) countOperands(classes []class, sites []int32, w *window) (o operands) {
	// An operand at the very start could as well come from the stack.
	if w.length == 0 || f.code.kindAt(sites[0]+w.length).Op != ir.OpLocalGet {
		return o
	}
	for _, c := range classes {
		if isOperand(c.key) {
			o.sites += int(c.size)
			o.classes++
			o.repeated = o.repeated || c.size > 1 && c.key != outsideKey
		}
	}
	return o
}

func (f *finder) splitByShape(sites []int32, w *window, forked forks) {
	split := &f.split
	mark := len(split.classes)
	split.classify()
	o := f.countOperands(split.classes[mark:], sites, w)
	fork := o.classes > 1 && o.repeated && forked.n < maxForks
	var together []int32
	if fork {
		together = f.copyOperandSites(sites, w, o.sites)
	} else if o.classes > 1 {
		split.merge(mark, outsideKey, isOperand)
	}
	split.permute(mark, sites)
	end := len(split.classes)

	if fork {
		f.fork(together, w, forked)
	}
	for i := mark; i < end; i++ {
		c := split.classes[i]
		switch part := sites[:c.size]; {
		case c.key == secondExitKey:
			f.refuse(part, w, SecondExit)
		case c.key != outsideKey || !fork:
			f.descend(part, w, forked, c.key == outsideKey && o.classes > 1)
		}
		sites = sites[c.size:]
	}
	split.classes = split.classes[:mark]
}

// spareRoom returns an empty slice with room for n sites.
func (f *finder) spareRoom(n int) []int32 {
	const leastRoom = 1 << 14
	if len(f.spare) < n {
		f.spare = make([]int32, max(n, leastRoom))
	}
	return f.spare[:0:n]
}

// copyOperandSites copies to the spare room those of the n sites with operands for keys that may still pay.
func (f *finder) copyOperandSites(sites []int32, w *window, n int) []int32 {
	together := f.spareRoom(n)
	operands := f.planner.costOfOperands(w.arguments(), w.displaced.count())
	for i, key := range f.split.keys {
		if isOperand(key) && f.code.promised(sites[i], operands) > 0 {
			together = append(together, sites[i])
		}
	}
	return together
}

// fork goes on with a copy of some sites, and their next instruction as an operand.
func (f *finder) fork(together []int32, w *window, forked forks) {
	spare, found := f.spare, len(f.found)
	f.spare = spare[len(together):]
	forked.offsets[forked.n] = w.length
	forked.n++
	f.descend(together, w, forked, true)
	if len(f.found) == found {
		f.spare = spare // nothing refers to the copy
	}
}
