package infile

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"wasm-outline/ir"
)

func TestHugeFileIsRefusedUnread(t *testing.T) {
	path := filepath.Join(t.TempDir(), "app.wasm")
	require.NoError(t, os.WriteFile(path, nil, 0o666))
	require.NoError(t, os.Truncate(path, ir.MaxModuleBytes+1))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := Module(path)
	runtime.ReadMemStats(&after)
	assert.EqualError(t, err, path+": larger than the limit of 1,073,741,824 bytes")
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))
}

func TestPipeIsReadUpToTheLimit(t *testing.T) {
	const limit = 300_000
	const held = limit / heldFraction
	for _, n := range []int{
		0, 1, headSize - 1, headSize, headSize + 1, held - 1, held, held + 1, limit, limit + 1, 10 * limit,
	} {
		sent := bytes.Repeat([]byte("0123456"), n/7+1)[:n]
		r, w, err := os.Pipe()
		require.NoError(t, err)
		go func() {
			_, _ = w.Write(sent) // fails where the reader gives up
			w.Close()
		}()
		f := File{stored: r}
		require.NoError(t, f.readHead(r))
		got, err := f.ReadAll(limit)
		r.Close()
		if n > limit {
			assert.ErrorContains(t, err, "larger than the limit")
		} else if assert.NoError(t, err) {
			assert.True(t, bytes.Equal(sent, got), "%d bytes came out as %d others", n, len(got))
		}
	}
}

func TestPipeThatIsNoModuleIsRefusedByItsHead(t *testing.T) {
	r, w, err := os.Pipe()
	require.NoError(t, err)
	defer r.Close()
	defer w.Close() // only now does the pipe end
	go func() { _, _ = w.Write(bytes.Repeat([]byte("y\n"), headSize)) }()
	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	os.Stdin = r
	_, err = Module("-")
	assert.ErrorContains(t, err, "it is a text file")
}

func TestTextAsWindowsSavesIt(t *testing.T) {
	want, err := AsBinary("a.wat", []byte("(module\n  (func (export \"é\")))\n"))
	require.NoError(t, err)
	require.True(t, IsBinary(want))

	crlf := []byte(";; é\r\n(module\r\n  (func (export \"é\")))\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(crlf)
	require.NoError(t, err)
	for _, saved := range [][]byte{crlf, append([]byte("\ufeff"), crlf...), utf16} {
		for _, path := range []string{"a.wat", "-"} {
			got, err := AsBinary(path, saved)
			require.NoError(t, err)
			assert.Equal(t, want, got)
		}
	}
}

func TestLimitHoldsForWhatIsDecompressed(t *testing.T) {
	const limit = 32_000
	decompress := func(c Compression, packed []byte) ([]byte, error) {
		path := filepath.Join(t.TempDir(), map[Compression]string{Gzip: "a", Brotli: "a.br", Zstd: "a"}[c])
		require.NoError(t, os.WriteFile(path, packed, 0o666))
		f, err := Open(path)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		return f.ReadAll(limit)
	}
	for _, c := range []Compression{Gzip, Brotli, Zstd} {
		for _, n := range []int{1, limit / heldFraction, limit/heldFraction + 1, limit, limit + 1, 10 * limit} {
			plain := bytes.Repeat([]byte("0123456"), n/7+1)[:n]
			packed, err := c.Encode(t.Context(), plain)
			require.NoError(t, err)
			got, err := decompress(c, packed)
			if n > limit {
				assert.ErrorContains(t, err, "once decompressed, it is larger than the limit")
				continue
			}
			require.NoError(t, err)
			assert.Equal(t, string(plain), string(got))
			_, err = decompress(c, packed[:len(packed)-1])
			assert.ErrorContains(t, err, "cut short", "%s, %d bytes", c, n)
		}
	}
}

func TestATinyCompressedFileMayHoldLittle(t *testing.T) {
	read := func(size int) error {
		data, err := Zstd.Encode(t.Context(), make([]byte, size))
		require.NoError(t, err)
		path := filepath.Join(t.TempDir(), "a.wasm.zst")
		require.NoError(t, os.WriteFile(path, data, 0o600))
		_, err = Read(path)
		return err
	}
	assert.NoError(t, read(ir.MaxFreeExpansion))
	assert.ErrorContains(t, read(4*ir.MaxFreeExpansion), "for a compressed file of its size")
}
