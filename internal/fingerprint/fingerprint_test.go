package fingerprint

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

// The values of both fingerprints are held by the stored files in the test data
// of ir/size and outline/profile.

func TestJoin(t *testing.T) {
	var got []string
	Join([]Entry[int]{{9, 2}, {0, 3}, {5, 0}, {9, 1}}, []Entry[int]{{7, 0}, {9, 4}, {0, 5}},
		func(old, new []Entry[int]) {
			got = append(got, fmt.Sprint(old, new))
		})
	assert.Equal(t, []string{"[{0 3}] [{0 5}]", "[{9 1} {9 2}] [{9 4}]"}, got)
}
