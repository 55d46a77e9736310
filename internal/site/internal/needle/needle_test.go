package needle

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestReplaceAgreesWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	letters := func(n int) (s string) {
		for range n {
			s += string("ab"[random.IntN(2)])
		}
		return s
	}
	for range 200 {
		set, text := Set{}, letters(random.IntN(200))
		for range 40 {
			set[letters(startBytes+random.IntN(3))] = strings.ToUpper(letters(random.IntN(3)))
		}
		var pairs []string
		for _, needle := range slices.SortedFunc(maps.Keys(set), func(a, b string) int { return len(b) - len(a) }) {
			pairs = append(pairs, needle, cmp.Or(set[needle], needle))
		}
		require.Equal(t, strings.NewReplacer(pairs...).Replace(text), string(set.Finder().Replace([]byte(text))))
	}
}
