package cost

// The size of calls. A function index below 128 takes a byte, and one below 16,384
// two. The functions that may move compete for the short indices by how often
// they are named.

import (
	"cmp"
	"container/heap"
	"slices"

	"wasm-outline/ir/binary"
)

// OneByteIndices is the number of indices that take one byte.
const OneByteIndices = 1 << 7

// widthLimits returns the indices at which the encoding grows by a byte.
func widthLimits() [2]int { return [...]int{OneByteIndices, 1 << 14} }

// Identity returns the order of n things in which none moves.
func Identity(n int) []uint32 {
	order := make([]uint32, n)
	for i := range order {
		order[i] = uint32(i)
	}
	return order
}

// Rank returns the functions in an order that gives the shortest indices to the
// most used. Those before firstMovable stay. The rest of the order is cut into
// classes, whose indices are of one width, and each class is in ascending order.
func Rank(uses []int, firstMovable int) (order []uint32, classes [][]uint32) {
	order = Identity(len(uses))
	from := firstMovable
	slices.SortStableFunc(order[from:], func(a, b uint32) int { return cmp.Compare(uses[b], uses[a]) })
	limits := widthLimits()
	for _, limit := range append(limits[:], len(order)) {
		to := max(from, min(limit, len(order)))
		slices.Sort(order[from:to])
		classes = append(classes, order[from:to])
		from = to
	}
	return order, classes
}

// Indices foresees the size of calls, once the functions have been ranked.
type Indices struct {
	// CallSizes has the size of a call to each function that there is.
	CallSizes []uint8
	short     [2]shortIndices // for each of widthLimits
}

// shortIndices are those below one limit.
type shortIndices struct {
	room int          // for movable functions
	uses MinHeap[int] // of those that have them
}

// NewIndices takes how often each function is named.
func NewIndices(uses []int, firstMovable int) *Indices {
	x := &Indices{CallSizes: make([]uint8, len(uses))}
	for i, limit := range widthLimits() {
		x.short[i].room = limit - firstMovable
	}
	order, _ := Rank(uses, firstMovable)
	for position, index := range order {
		x.CallSizes[index] = uint8(1 + binary.UintSize(position))
		if position >= firstMovable {
			x.Add(uses[index])
		}
	}
	return x
}

// Clone returns a copy to which helpers can be added.
func (x *Indices) Clone() *Indices {
	c := *x
	for i := range c.short {
		c.short[i].uses = slices.Clone(x.short[i].uses)
	}
	return &c
}

// Call returns the size of a call to a new helper with so many sites, and the
// bytes that another function loses where the helper takes its short index.
func (x *Indices) Call(sites int) (size, displaced int) {
	size = 2
	for i := range x.short {
		switch s := &x.short[i]; {
		case len(s.uses) < s.room:
		case len(s.uses) > 0 && s.uses[0] < sites:
			displaced += s.uses[0]
		default:
			size++
		}
	}
	return size, displaced
}

// Add counts one more movable function.
func (x *Indices) Add(uses int) {
	for i := range x.short {
		if s := &x.short[i]; len(s.uses) < s.room {
			s.uses.Add(uses)
		} else if len(s.uses) > 0 && s.uses[0] < uses {
			s.uses[0] = uses
			heap.Fix(&s.uses, 0)
		}
	}
}

// A MinHeap is for package heap. Pop returns nothing, so read the top first.
type MinHeap[T ~int | ~uint64] []T

// Add is heap.Push without an allocation.
func (h *MinHeap[T]) Add(x T) {
	*h = append(*h, x)
	heap.Fix(h, len(*h)-1)
}

func (h MinHeap[T]) Len() int           { return len(h) }
func (h MinHeap[T]) Less(i, j int) bool { return h[i] < h[j] }
func (h MinHeap[T]) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *MinHeap[T]) Push(x any)        { *h = append(*h, x.(T)) }

func (h *MinHeap[T]) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
