package site

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTwinsFollowThePreviousRelease(t *testing.T) {
	twins := read(t, "testdata/twins")
	first := outlined(t, twins)
	for name, shipped := range map[string][]string{"both": {"app.wasm", "app.debug.wasm"}, "stripped": {"app.wasm"}} {
		t.Run(name, func(t *testing.T) {
			files := tree{"dist/app.wasm": twins["app.wasm"], "dist/app.debug.wasm": twins["app.debug.wasm"]}
			for _, path := range shipped {
				files["shipped/"+path] = first[path]
			}
			workIn(t, files)
			p, err := Open(t.Context(), Job{Paths: []string{"dist"}, Previous: "shipped"})
			require.NoError(t, err)
			require.NoError(t, p.ReadPrevious(t.Context()))
			require.NoError(t, p.Outline(t.Context()))
			require.Len(t, p.Modules, 2)
			for _, m := range p.Modules {
				assert.Equal(t, code(t, first["app.wasm"]), code(t, string(m.Result.Module)), m.In)
				assert.Empty(t, m.Notes)
				assert.Positive(t, m.Result.Update)
			}
			assert.Less(t, p.Modules[1].Result.Update, 100, "app.wasm has not changed")
		})
	}
}
