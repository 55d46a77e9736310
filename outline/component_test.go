package outline_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/component"
	"wasm-outline/internal/debuginfo/debugtest"
	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/text"
	"wasm-outline/outline"
)

func TestARealComponentRunsTheSameAndIsSmaller(t *testing.T) {
	t.Parallel()
	node, jco := testenv.Node(t), filepath.Join(testenv.NodeModules(t, "@bytecodealliance/jco"), ".bin", "jco")
	core := debugtest.Decode(t, compileC(t, "program.c", "-Os", "-g")).File(t)
	made := filepath.Join(t.TempDir(), "component.wasm")
	debugtest.Run(t, "", node, jco, "new", core, "--wasi-command", "-o", made)
	before := debugtest.Read(t, made)

	r, err := outline.Run(t.Context(), before, outline.Options{Level: outline.Smallest})
	require.NoError(t, err)
	assert.Less(t, len(r.Module), len(before))
	assert.Less(t, r.After.Code, r.Before.Code*9/10)
	assert.NotEmpty(t, r.Parts[0].Helpers, "the program")
	assert.NotEmpty(t, r.Parts[1].Helpers, "the adapter")
	assert.NotNil(t, debugtest.Decode(t, r.Parts[0].Module).Custom(".debug_info"))

	want := debugtest.Run(t, "", node, jco, "run", made)
	assert.Regexp(t, `^\d+ \d+\.\d\d\n$`, want)
	assert.Equal(t, want, debugtest.Run(t, "", node, jco, "run", debugtest.Build{Bytes: r.Module}.File(t)))
}

func TestOnlyAComponentsModulesChange(t *testing.T) {
	const body = `(i64.store (i32.const 1000) (i64.mul (i64.load (i32.const 2000)) (i64.const 123456789)))`
	m, err := text.Parse([]byte(`(memory 1) (func ` + body + body + body + body + `)`))
	require.NoError(t, err)
	core, opts := binary.Encode(m), outline.Options{Level: outline.Smallest}
	alone, err := outline.Run(t.Context(), core, opts)
	require.NoError(t, err)
	require.Less(t, len(alone.Module), len(core))

	// The module, a custom section, and a component that holds the module again.
	wrap := func(module []byte) []byte {
		inner := binary.AppendBytes([]byte("\x00asm\x0d\x00\x01\x00\x01"), module)
		return binary.AppendBytes([]byte(string(inner)+"\x00\x83\x00\x01xy\x04"), inner)
	}
	require.True(t, component.Is(wrap(core)))
	r, err := outline.Run(t.Context(), wrap(core), opts)
	require.NoError(t, err)
	assert.Equal(t, wrap(alone.Module), r.Module)
	assert.Len(t, r.Parts, 2)
}
