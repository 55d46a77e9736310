package outline

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFailedCheckIsAnInternalError(t *testing.T) {
	module, err := os.ReadFile("../docs/sample/sample.wasm")
	require.NoError(t, err)
	file, err := open(t.Context(), module, Options{})
	require.NoError(t, err)
	d, err := file.attempt(t.Context(), file.opts.goal())
	require.NoError(t, err)
	d.modules[0].witness.Respelt = file.modules[0].Identity().Respelt
	assert.ErrorIs(t, d.Check(t.Context()), ErrInternal)
}
