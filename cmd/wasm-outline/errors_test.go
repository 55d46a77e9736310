package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"wasm-outline/outline"
)

func TestAnInternalErrorExitsAsABug(t *testing.T) {
	assert.Equal(t, 2, exitCode(fmt.Errorf("app.wasm: %w", outline.ErrInternal)))
}
