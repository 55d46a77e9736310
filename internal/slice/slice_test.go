package slice

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestStack(t *testing.T) {
	s := []int{1, 2}
	*Last(s) = 3
	assert.Equal(t, 3, Pop(&s))
	assert.Equal(t, []int{1}, s)
}

func TestMapFilterAndSum(t *testing.T) {
	s := []int{1, 2, 3}
	assert.Equal(t, []string{"1", "2", "3"}, Map(s, strconv.Itoa))
	assert.NotNil(t, Map(nil, strconv.Itoa))
	assert.Equal(t, []int{1, 3}, Filter(s, func(n int) bool { return n%2 == 1 }))
	assert.Equal(t, 14, Sum(s, func(n int) int { return n * n }))
	assert.Equal(t, []int{1, 2, 3}, s)
}

func TestSorting(t *testing.T) {
	words := []string{"ccc", "b", "dd", "a"}
	assert.Equal(t, []string{"b", "a", "dd", "ccc"}, SortBy(words, func(s string) int { return len(s) }))
	assert.Equal(t, []int{1, 2, 3}, Distinct([]int{3, 1, 3, 2, 1}))
}
