package component_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/component"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

const header = "\x00asm\x0d\x00\x01\x00"

func section(id byte, payload ...string) string {
	return string(binary.AppendBytes([]byte{id}, strings.Join(payload, "")))
}

// sample has three modules, between sections that only look as if they held some.
func sample(a, b, c string) []byte {
	const padded = "\x07\x82\x80\x80\x80\x00\x01\x00"
	return []byte(header + section(0, "\x01x", section(1, "no")) + section(1, a) + padded + section(4, header) +
		section(4, header, section(4, header, section(1, b)), section(99, "future")) + section(1, c) + padded)
}

func TestModules(t *testing.T) {
	data := sample("first", "second", "third")
	modules, err := component.Modules(data)
	require.NoError(t, err)
	var got []string
	for _, m := range modules {
		got = append(got, fmt.Sprintf("%v: %s", m, m.Bytes))
		assert.True(t, bytes.HasPrefix(data[m.Offset:], m.Bytes))
	}
	want := []string{"module 0: first", "component 1, component 0, module 0: second", "module 1: third"}
	assert.Equal(t, want, got)
}

func TestRewriteCorrectsEverySize(t *testing.T) {
	// The sizes of the modules and of their parents cross the width of a byte.
	for before := 90; before < 140; before += 3 {
		for after := 90; after < 140; after += 5 {
			old, now := strings.Repeat("x", before), strings.Repeat("y", after)
			replace := func(component.Module) ([]byte, error) { return []byte(now), nil }
			got, err := component.Rewrite(sample(old, old, old), replace)
			require.NoError(t, err)
			require.Equal(t, sample(now, now, now), got)
		}
	}
}

func TestErrors(t *testing.T) {
	deep := header
	for range ir.MaxComponentDepth + 1 {
		deep = header + section(4, deep)
	}
	// Nested components share the limit on sections.
	half := header + strings.Repeat(section(7), ir.MaxSections/2)
	for input, cause := range map[string]string{
		header + strings.Repeat(section(1), ir.MaxCoreModules+1): "the limit of 10000 core modules",

		half + section(4, half):         "more than the limit of 100000 sections",
		"\x00asm\x01\x00\x00\x00":       "offset 0x0: not a component",
		header + section(4, "12345678"): "offset 0xa: not a component",
		header + "\x01\x05ab":           "offset 0x9: unexpected end",
		deep:                            "nested deeper",
		header + section(4, header, section(0, "\x09signature")): "sign afterwards",

		string(sample("a", "bad", "c")): "component 1, component 0, module 0 (at offset 0x3b): bad",
	} {
		_, err := component.Rewrite([]byte(input), func(m component.Module) ([]byte, error) {
			if string(m.Bytes) == "bad" {
				return nil, errors.New("bad")
			}
			return m.Bytes, nil
		})
		assert.ErrorContains(t, err, cause)
	}
}

func FuzzRewrite(f *testing.F) {
	f.Add(sample("a", "b", "c"))
	f.Add([]byte(header + "\x01\x81\x00a"))
	f.Fuzz(func(t *testing.T, data []byte) {
		same, err := component.Rewrite(data, func(m component.Module) ([]byte, error) { return m.Bytes, nil })
		if err != nil {
			return
		}
		require.Equal(t, data, same)
		var want, got [][]byte
		grown, err := component.Rewrite(data, func(m component.Module) ([]byte, error) {
			want = append(want, slices.Concat(m.Bytes, make([]byte, 120)))
			return want[len(want)-1], nil
		})
		require.NoError(t, err)
		modules, err := component.Modules(grown)
		require.NoError(t, err)
		for _, m := range modules {
			got = append(got, m.Bytes)
		}
		require.Equal(t, want, got)
	})
}

func ExampleModules() {
	const core = "\x00asm\x01\x00\x00\x00"
	modules, _ := component.Modules([]byte("\x00asm\x0d\x00\x01\x00" + "\x01\x08" + core))
	for _, m := range modules {
		fmt.Printf("%v has %d bytes at offset %d\n", m, len(m.Bytes), m.Offset)
	}
	// Output: module 0 has 8 bytes at offset 10
}
