package text_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/text"
)

func printed(t testing.TB, m *ir.Module, folded bool) []byte {
	t.Helper()
	var out bytes.Buffer
	require.NoError(t, text.Print(&out, m, text.Options{Folded: folded}))
	return out.Bytes()
}

func parsed(t testing.TB, src []byte) *ir.Module {
	t.Helper()
	m, err := text.Parse(src)
	require.NoError(t, err)
	return m
}

func decoded(t testing.TB, data []byte) *ir.Module {
	t.Helper()
	m, err := binary.Decode(t.Context(), data)
	require.NoError(t, err)
	return m
}

// canonical encodes m without the choices of encoding that text cannot tell.
func canonical(m *ir.Module) []byte {
	m.Present = 1 << ir.DataCountSection
	for i := range m.Funcs {
		var merged []ir.Locals
		for _, l := range m.Funcs[i].Locals {
			for range l.Count {
				merged = ir.AppendLocal(merged, l.Type)
			}
		}
		m.Funcs[i].Locals = merged
	}
	for i := range m.Elems {
		m.Elems[i].ExplicitTable = false
	}
	for i := range m.Datas {
		m.Datas[i].ExplicitMemory = false
	}
	return binary.Encode(m)
}

func requireSameModule(t testing.TB, want, got *ir.Module) {
	t.Helper()
	require.Len(t, got.Funcs, len(want.Funcs))
	for i := range want.Funcs {
		require.True(t, want.Funcs[i].Equal(&got.Funcs[i].Code), "function %d differs", i)
	}
	require.True(t, bytes.Equal(canonical(want), canonical(got)), "the modules differ outside their code")
}

// The large modules take a minute and gigabytes: WASM_OUTLINE_LARGE=1 adds them.
func TestCorpusRoundTrip(t *testing.T) {
	set := "main"
	if os.Getenv("WASM_OUTLINE_LARGE") != "" {
		set = ""
	}
	for _, name := range testenv.CorpusNames(t, set) {
		t.Run(name, func(t *testing.T) {
			m := decoded(t, testenv.Corpus(t, name))
			for _, folded := range []bool{false, true} {
				requireSameModule(t, m, parsed(t, printed(t, m, folded)))
			}
		})
	}
}

func wabt(t *testing.T, tool string, input []byte, args ...string) []byte {
	t.Helper()
	in, out := filepath.Join(t.TempDir(), "in"), filepath.Join(t.TempDir(), "out")
	require.NoError(t, os.WriteFile(in, input, 0o600))
	args = append(args, "--enable-exceptions", "--enable-threads", "--enable-annotations", in, "-o", out)
	messages, err := exec.CommandContext(t.Context(), testenv.Tool(t, tool), args...).CombinedOutput()
	require.NoError(t, err, "%.2000s", messages)
	output, err := os.ReadFile(out)
	require.NoError(t, err)
	return output
}

func TestAgreesWithWabt(t *testing.T) {
	for _, name := range []string{"rabin", "sax", "yoga", "mozjpeg"} {
		t.Run(name, func(t *testing.T) {
			m := decoded(t, testenv.Corpus(t, name))
			m.Customs = nil
			for _, folded := range []bool{false, true} {
				requireSameModule(t, m, decoded(t, wabt(t, "wat2wasm", printed(t, m, folded))))
			}
			for _, style := range [][]string{nil, {"--fold-exprs", "--generate-names", "--inline-imports"}} {
				got := parsed(t, wabt(t, "wasm2wat", binary.Encode(m), style...))
				got.Customs = nil
				requireSameModule(t, m, got)
			}
		})
	}
}
