package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/testenv"
)

// markingTool stands in for wasm-outline. It copies its input, and adds an empty custom section. After
// --previous it adds one more than that file has, so a size tells how many versions lie behind it.
const markingTool = `#!/bin/sh
cp "$1" "$3" && printf '\0\1\0' >>"$3"
if [ "$4" = --json ]; then echo {} >"$5"; fi
if [ "$6 $7" = "-Oz --previous" ]; then tail -c +$(($(wc -c <"$1") + 1)) "$8" >>"$3"; fi
`

func needUpdateTools(t *testing.T) {
	testenv.Node(t)
	for _, tool := range []string{"sh", "wasm-validate", "zstd", "bsdiff", "pigz", "brotli"} {
		testenv.Tool(t, tool)
	}
	t.Setenv("WASM_OUTLINE_CACHE", t.TempDir())
}

func TestEachVersionIsGivenTheOutputBefore(t *testing.T) {
	needUpdateTools(t)
	var out strings.Builder
	b := newBench(t)
	b.out, b.tool = &out, filepath.Join(t.TempDir(), "tool")
	b.settings, b.timed = []setting{"-Oz", "--previous -Oz"}, true
	require.NoError(t, os.WriteFile(b.tool, []byte(markingTool), 0o755))
	var versions history
	for _, label := range []string{"a", "b", "c"} {
		padding := "\x00\x57\x56" + strings.Repeat(label, 86) // a custom section, for 97 bytes in all
		file, err := measureFile(writeTemp(t, []byte(preamble+padding)))
		require.NoError(t, err)
		versions = append(versions, version{file, label})
	}

	require.NoError(t, b.printUpdates(t.Context(), "chain", []history{versions}))
	assert.Contains(t, out.String(), "| Update | `--previous -Oz` |\n|:--|--:|\n| b | +3.0% / ")
	assert.Contains(t, out.String(), "\n| c | +6.0% / ")
	assert.Contains(t, out.String(), "\n| **Geometric mean** | **+4.5% / ")
	assert.Regexp(t, `time as a multiple(?s:.*)\| c \| [\d.]+× \|`, out.String())
}

func TestUnchangedModulesHaveTheInputsPatch(t *testing.T) {
	needUpdateTools(t)
	tool := filepath.Join(t.TempDir(), "tool")
	require.NoError(t, os.WriteFile(tool, []byte("#!/bin/sh\ncp \"$1\" \"$3\" && echo {} >\"$5\"\n"), 0o755))
	table := output(t, "updates", "-only", "firmware", "-tool", tool)
	assert.Regexp(t, `\| gateway \(Rust\) \| [1-9][\d,]+ / [1-9][\d,]+( \| 1.00× / 1.00×){2} \|`, table)
	assert.Contains(t, table, "| gateway (Rust) | +0.0% / +0.0% / +0.0% |")
}

func TestEachPublishedUpdateChangesItsModule(t *testing.T) {
	projects, err := (&bench{sets: []string{mainSet, heldOutSet}}).chosenProjects()
	require.NoError(t, err)
	updates := map[string]int{}
	for _, p := range projects {
		for i := 1; i < len(p.Releases); i++ {
			assert.NotEqual(t, p.Releases[i-1].SHA256, p.Releases[i].SHA256, p.Name)
			updates[p.tables()]++
		}
	}
	assert.Equal(t, map[string]int{mainSet: 8, heldOutSet: 5, "chain": 9}, updates)
}
