package outline_test

// A size to fit, and bounds on helpers and RAM, as properties over real firmware.

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/outline"
)

func TestALooserBoundNeverGivesALargerFile(t *testing.T) {
	t.Parallel()
	rules, node := fault(t, "rules.wasm"), fault(t, "node.wasm")
	for _, c := range []struct {
		module []byte
		opts   outline.Options
	}{
		{rules, outline.Options{Target: outline.Embedded}},
		{node, outline.Options{Level: outline.Smallest}},
		{node, outline.Options{Target: outline.Embedded, PackData: true}},
	} {
		byRAM, byHelpers := c.opts, c.opts
		sizeByRAM, sizeByHelpers := len(c.module), len(c.module)
		for n, ram := range []int{0, 40, 96, 128, 200, 256, 300, 512, 700, 1024, 2000, 5000} {
			byRAM.MaxRAM = &ram
			r := run(t, c.module, byRAM)
			assert.LessOrEqual(t, r.RAM, ram)
			assert.LessOrEqual(t, r.After.File, sizeByRAM, "%d bytes of RAM, %+v", ram, c.opts)
			sizeByRAM = r.After.File
			if !c.opts.PackData {
				byHelpers.MaxHelpers = new(n * n)
				size := run(t, c.module, byHelpers).After.File
				assert.LessOrEqual(t, size, sizeByHelpers, "%d helpers, %+v", n*n, c.opts)
				sizeByHelpers = size
			}
		}
	}
}

func TestNoBoundFindsAFasterFit(t *testing.T) {
	t.Parallel()
	node := fault(t, "node.wasm")
	for _, opts := range []outline.Options{
		{Target: outline.Embedded, Fit: 32 << 10, PackData: true},
		{Target: outline.Embedded, Fit: 34_700},
		{Fit: 34_000},
	} {
		free := run(t, node, opts)
		assert.LessOrEqual(t, free.After.File, opts.Fit)
		assert.Positive(t, free.Slowdown)
		assert.Less(t, free.Slowdown, 3.0, "%+v", opts)
		byRAM, byHelpers := opts, opts
		byRAM.MaxRAM, byHelpers.MaxHelpers = new(2000), new(12)
		for _, bounded := range []outline.Options{byRAM, byHelpers} {
			assert.GreaterOrEqual(t, math.Round(run(t, node, bounded).Slowdown), math.Round(free.Slowdown), "%+v", opts)
		}
	}
}

func TestFitSaysWhenItSpendsRAMOnSpeed(t *testing.T) {
	t.Parallel()
	for fit, wantNote := range map[int]bool{37_000: false, 33_500: true} {
		r := run(t, fault(t, "node.wasm"), outline.Options{Target: outline.Embedded, Fit: fit})
		assert.Equal(t, wantNote, strings.Contains(strings.Join(r.Notes, "\n"), "more RAM"), fit)
	}
}

func TestAFailureToFitNamesTheBoundToRaise(t *testing.T) {
	t.Parallel()
	node := fault(t, "node.wasm")
	opts := outline.Options{Target: outline.Embedded, Fit: 34_000, MaxRAM: new(256), MaxHelpers: new(100)}
	_, err := outline.Run(t.Context(), node, opts)
	var fit *outline.FitError
	require.ErrorAs(t, err, &fit)
	require.NotNil(t, fit.Raised)
	assert.Equal(t, outline.Remedy{MaxRAM: new(2048), Size: fit.Raised.Size}, *fit.Raised)
	opts.MaxRAM = fit.Raised.MaxRAM
	assert.Equal(t, fit.Raised.Size, run(t, node, opts).After.File)
}
