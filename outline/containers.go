package outline

// The queue and the set that the choice works with.

import "container/heap"

// An entry orders repeats by score, and then by their place in the suffix array.
type entry uint64

func newEntry(rank int32, repeat int) entry { return entry(rank)<<32 | entry(^uint32(repeat)) }

func (e entry) repeat() int { return int(^uint32(e)) }

// A queue is a heap of which most, the first scores, is a sorted list.
type queue struct {
	first []entry // ascending
	again minHeap[entry]
}

// top returns the best entry, or 0.
func (q *queue) top() (e entry) {
	if len(q.first) > 0 {
		e = q.first[len(q.first)-1]
	}
	if len(q.again) > 0 {
		e = max(e, ^q.again[0])
	}
	return e
}

func (q *queue) pop() entry {
	e := q.top()
	if len(q.again) > 0 && e == ^q.again[0] {
		heap.Pop(&q.again)
	} else {
		q.first = q.first[:len(q.first)-1]
	}
	return e
}

func (q *queue) push(e entry) { heap.Push(&q.again, ^e) }

// A minHeap is for package heap.
type minHeap[T ~int | ~uint64] []T

func (h minHeap[T]) Len() int           { return len(h) }
func (h minHeap[T]) Less(i, j int) bool { return h[i] < h[j] }
func (h minHeap[T]) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *minHeap[T]) Push(x any)        { *h = append(*h, x.(T)) }
func (h *minHeap[T]) Pop() any          { *h = (*h)[:len(*h)-1]; return nil }

type bitset []uint64

// span returns the bits of word i that lie in [from, to).
func span(i, from, to int32) uint64 {
	return ^uint64(0) << max(from-64*i, 0) & (^uint64(0) >> max(64*i+64-to, 0))
}

func (b bitset) any(from, to int32) bool {
	for i := from / 64; 64*i < to; i++ {
		if b[i]&span(i, from, to) != 0 {
			return true
		}
	}
	return false
}

func (b bitset) set(from, to int32) {
	for i := from / 64; 64*i < to; i++ {
		b[i] |= span(i, from, to)
	}
}
