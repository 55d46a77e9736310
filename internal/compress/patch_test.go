package compress

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPatchCostsWhatChanged(t *testing.T) {
	const added = 2000
	for _, size := range []int{0, 3, leastForBest - 1, 1 << 20} {
		noise := make([]byte, size+added)
		_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
		previous := noise[:size]
		// The halves change places, so the last match reaches back over both files.
		data := slices.Concat(previous[size/2:], noise[size:], previous[:size/2])
		patch := Patch(previous, data)
		assert.Greater(t, patch, added, size)
		assert.Less(t, patch, added+300, size)
	}
}
