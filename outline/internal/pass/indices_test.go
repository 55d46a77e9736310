package pass

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/previous"
)

func TestOneMoreThingMovesFewOthers(t *testing.T) {
	const n, first = 700, 300
	uses, hash := make([]int, n+1), func(thing uint32) uint64 { return uint64(thing % 650) } // some are equal
	for i := range uses {
		uses[i] = i * 7919 % 50
	}
	old := cost.Identity(n)
	scatter(old, first, uses, hash)
	assert.ElementsMatch(t, cost.Identity(n), old)
	// The first index moves where the input gains a function.
	for _, c := range []struct{ things, first int }{{n + 1, first}, {n, first + 1}} {
		things, moved := cost.Identity(c.things), 0
		scatter(things, c.first, uses, hash)
		for i, thing := range old {
			if c.first+slices.Index(things, thing) != first+i {
				moved++
			}
		}
		assert.Less(t, moved, n/30, "%+v", c)
	}
}

func TestThingsKeepTheirPlacesAndOthersFillTheGaps(t *testing.T) {
	things := []uint32{0, 1, 2, 3, 4}
	keepPlaces(things, 10, previous.Votes{
		{New: 3, Old: 10}: 1, {New: 0, Old: 13}: 5, {New: 1, Old: 13}: 2, {New: 2, Old: 15}: 1, {New: 4, Old: 9}: 1,
	})
	assert.Equal(t, []uint32{3, 1, 2, 0, 4}, things)
}
