// Package slice has the operations on slices that the standard library's package slices lacks.
package slice

import (
	"cmp"
	"slices"
)

// Last returns a pointer to the last element, which must exist.
func Last[T any](s []T) *T { return &s[len(s)-1] }

// Pop removes the last element, which must exist, and returns it.
func Pop[S ~[]T, T any](s *S) T {
	last := *Last(*s)
	*s = (*s)[:len(*s)-1]
	return last
}

// Map returns what a function makes of each element. It is never nil, which JSON would write as null.
func Map[T, U any](s []T, of func(T) U) []U {
	made := make([]U, len(s))
	for i, x := range s {
		made[i] = of(x)
	}
	return made
}

// Filter returns a new slice with the elements that pass a test.
func Filter[T any](s []T, keep func(T) bool) (kept []T) {
	for _, x := range s {
		if keep(x) {
			kept = append(kept, x)
		}
	}
	return kept
}

// Sum adds up what a function makes of each element.
func Sum[T any, N int | int64 | uint64](s []T, of func(T) N) (total N) {
	for _, x := range s {
		total += of(x)
	}
	return total
}

// SortBy sorts s by ascending keys, and returns it. Elements with equal keys keep their order.
func SortBy[T any, K cmp.Ordered](s []T, key func(T) K) []T {
	slices.SortStableFunc(s, func(a, b T) int { return cmp.Compare(key(a), key(b)) })
	return s
}

// Distinct sorts s, and returns the start of it in which each value stands once.
func Distinct[T cmp.Ordered](s []T) []T {
	slices.Sort(s)
	return slices.Compact(s)
}
