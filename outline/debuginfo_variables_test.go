package outline_test

import (
	"flag"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"wasm-outline/internal/debuginfo/debugtest"
	"wasm-outline/internal/testing/gen"
	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir/binary"
	"wasm-outline/outline"
)

var variableSeeds = flag.Uint64("variable-seeds", 12, "how many generated programs have their variables checked")

// A compiler's variables end where their values stop mattering, or soon after.
// These never end, and their programs branch, loop and throw in all ways.
func TestVariablesOfGeneratedPrograms(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "llvm-dwarfdump")
	allKept, all := 0, 0
	for seed := range *variableSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			module := debugtest.WithEveryLocal(t, binary.Encode(gen.Module(seed, gen.All)))
			opts := outline.Options{Exhaustive: true, Renumber: seed%2 == 0, MultiValue: outline.Permission(seed % 3)}
			kept, total := traceOutlining(t, module, opts).SameVariables(t)
			allKept, all = allKept+kept, all+total
		})
	}
	assert.Greater(t, allKept, 500, "of %d", all)
}

func checkVariables(t *testing.T, c *debugtest.Change) (kept, total int) {
	t.Helper()
	return c.SameVariables(t)
}
