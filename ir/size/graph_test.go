package size

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// reached returns the nodes that 0 leads to without passing one of them.
func reached(edges [][]edge, without int32) []bool {
	seen := make([]bool, len(edges))
	for work := []int32{0}; len(work) > 0; work = work[1:] {
		if node := work[0]; node != without && !seen[node] {
			seen[node] = true
			for _, e := range edges[node] {
				work = append(work, e.to)
			}
		}
	}
	return seen
}

func TestDominatorsAreThoseOfTheDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		n := 2 + random.Int32N(30)
		edges := make([][]edge, n)
		for range random.Int32N(3 * n) {
			from := random.Int32N(n)
			edges[from] = append(edges[from], edge{to: random.Int32N(n)})
		}
		order, idom := dominators(edges, 0)
		for d, removed := range order {
			still := reached(edges, removed)
			for v, node := range order {
				above := int32(v)
				for above > int32(d) {
					above = idom[above]
				}
				require.Equal(t, !still[node], above == int32(d), "does %d dominate %d in %v?", removed, node, edges)
			}
		}
	}
}

func TestDominatorsOfALongChain(t *testing.T) {
	edges := make([][]edge, 500_000)
	for i := range edges[1:] {
		edges[i] = []edge{{to: int32(i + 1)}, {to: int32(i / 2)}}
	}
	_, idom := dominators(edges, 0)
	assert.Equal(t, int32(len(edges)-2), idom[len(edges)-1])
}

const references = `
	(import "env" "log" (func $log))
	(memory 1)
	(table $used 1 funcref) (table $unused 1 funcref) (table $shown (export "table") 1 funcref)
	(elem (table $used) (i32.const 0) func $indirect)
	(elem (table $unused) (i32.const 0) func $forgotten)
	(elem (table $shown) (i32.const 0) func $callback)
	(elem $later func $passive)
	(elem declare func $taken $declared)
	(global $holder funcref (ref.func $held))
	(data $blob "0123456789")
	(start $init)
	(func $init (memory.init $blob (i32.const 0) (i32.const 0) (i32.const 10)))
	(func $main (export "run") call $left call $right (drop (ref.func $taken)) (drop (global.get $holder)))
	(func $left call $shared call $own)
	(func $right call $shared (call_indirect $used (memory.size)))
	(func $shared call $log)
	(func $own call $own (table.init $used $later (i32.const 0) (i32.const 0) (i32.const 1)))
	(func $indirect) (func $forgotten) (func $callback) (func $passive) (func $taken) (func $declared) (func $held)
	(func $dead call $deadToo call $shared) (func $deadToo call $dead)`

func TestRetainedSize(t *testing.T) {
	r := analyzeText(t, references)
	bytes := func(list ...string) (total int) {
		for _, name := range list {
			total += function(t, r, name).Bytes
		}
		return total
	}
	assert.Equal(t, bytes("left", "own", "passive"), function(t, r, "left").Retained)
	assert.Equal(t, bytes("right"), function(t, r, "right").Retained, "own uses the table too")
	assert.Equal(t, bytes("main", "left", "right", "shared", "own", "passive", "indirect", "taken", "held"),
		function(t, r, "main").Retained)
	assert.Equal(t, bytes("init")+12, function(t, r, "init").Retained)
	assert.Equal(t, function(t, r, "main").ID, function(t, r, "shared").Dominator)
	assert.ElementsMatch(t, []string{"forgotten", "declared", "dead", "deadToo"},
		names(slices.DeleteFunc(r.Largest(), (*Function).Reachable)))
}

func TestWhy(t *testing.T) {
	r := analyzeText(t, references)
	for name, want := range map[string][]string{
		"env.log":  {"main: export run", "left: call", "shared: call", "env.log: call"},
		"indirect": {"main: export run", "right: call", "indirect: table 0"},
		"passive":  {"main: export run", "left: call", "own: call", "passive: element segment 3"},
		"taken":    {"main: export run", "taken: ref.func"},
		"held":     {"main: export run", "held: global 0"},
		"callback": {"callback: exported table 2"},
		"init":     {"init: start"},
		"dead":     nil,
	} {
		var got []string
		for _, f := range r.Why(function(t, r, name)) {
			got = append(got, f.Name+": "+f.Via)
		}
		assert.Equal(t, want, got)
	}
}

func TestFind(t *testing.T) {
	r := analyzeText(t, `(func $_ZN2ns3addEii (export "plus") nop) (func $_ZN2ns3addEff)
		(func $_ZN4core3fmt5write17h0123456789abcdefE) (func)`)
	overloads := []string{"ns::add(int, int)", "ns::add(float, float)"}
	for name, want := range map[string][]string{
		"ns::add(int, int)": overloads[:1], "_ZN2ns3addEii": overloads[:1], "plus": overloads[:1], "0": overloads[:1],
		"func[0]": overloads[:1],
		"ns::add": overloads, "add": overloads, "func[3]": {"func[3]"},
		"fmt::write": {"core::fmt::write"}, "core::fmt::write::h0123456789abcdef": {"core::fmt::write"},
	} {
		found, err := r.Find(name)
		require.NoError(t, err)
		assert.Equal(t, want, names(found), name)
	}
	_, err := r.Find("WRIT")
	assert.EqualError(t, err, `no function is named "WRIT"; the name is part of "core::fmt::write"`)
}
