package previous

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDiffFindsNearlyAllThatEditsLeave(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 1))
		some := func(n int) (tokens []token) {
			for range n {
				tokens = append(tokens, token(random.IntN(8)))
			}
			return tokens
		}
		old := some(50 + random.IntN(5000))
		edited, inserted := slices.Clone(old), 0
		for range random.IntN(12) {
			at, added := random.IntN(len(edited)-4), some(random.IntN(40))
			edited, inserted = slices.Replace(edited, at, at+random.IntN(4), added...), inserted+len(added)
		}
		found, last := 0, int32(None)
		for i, j := range diff(edited, old) {
			if j != None {
				require.Equal(t, old[j], edited[i])
				require.Greater(t, j, last)
				found, last = found+1, j
			}
		}
		assert.GreaterOrEqual(t, found, (len(edited)-inserted)*99/100, "seed %d", seed)
	}
}

func TestSpansJoinOnlyWhereTheyMeet(t *testing.T) {
	assert.Equal(t, Span{1, 4}, Join([]Span{{}, {1, 1}, {1, 2}, {2, 4}, {4, 4}}))
	assert.False(t, Join([]Span{{1, 2}, {3, 4}}).IsOld(), "a token was deleted")
	assert.False(t, Join([]Span{{1, 2}, edited(), {2, 3}}).IsOld(), "a token was inserted")
}

func TestOnlyLongStretchesOfRewrittenCodeCountAsUnchanged(t *testing.T) {
	stretch := func(from, length int32) (same []int32) {
		for i := range length {
			same = append(same, from+i)
		}
		return same
	}
	none := func(length int) []int32 { return slices.Repeat([]int32{None}, length) }
	assert.Equal(t,
		slices.Concat(none(40), stretch(100, 200), none(30)),
		withoutScraps(slices.Concat(stretch(0, 20), none(20), stretch(100, 200), stretch(400, 30))))
	short := slices.Concat(stretch(0, 5), none(1), stretch(5, 5))
	assert.Equal(t, short, withoutScraps(slices.Clone(short)), "a short function has no long stretch")
}
