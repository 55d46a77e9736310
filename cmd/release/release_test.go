package main

// These tests release a checkout with a tiny program, which links in a moment.
// Those in integrations/test release the real one, install it and run it.

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var host = platform{runtime.GOOS, runtime.GOARCH}

func tinyCheckout(t *testing.T) string {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/checkout.txtar")
	require.NoError(t, err)
	root := t.TempDir()
	require.NoError(t, txtar.Write(archive, root))
	return root
}

func untar(t *testing.T, path string) map[string]file {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	decompressor, err := gzip.NewReader(bytes.NewReader(data))
	require.NoError(t, err)
	files := map[string]file{}
	for r := tar.NewReader(decompressor); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		require.NoError(t, err)
		data, err := io.ReadAll(r)
		require.NoError(t, err)
		files[header.Name] = file{header.Name, fs.FileMode(header.Mode), data}
	}
}

func TestRelease(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("reads a tar file, and Windows gets a zip file")
	}
	dist := t.TempDir()
	t.Chdir(tinyCheckout(t))
	require.NoError(t, releaseCheckout(dist, "v9.8.7", host.os+"/"+host.arch))
	t.Chdir(dist)

	folder := "wasm-outline-v9.8.7-" + host.os + "-" + host.arch
	names := []string{folder + ".tar.gz", "wasm-outline-9.8.7.tgz"}
	archive, npmPackage := untar(t, names[0]), untar(t, names[1])
	npmFolder := "package/" + host.npmFolder()
	program := archive[folder+"/wasm-outline"]

	t.Run("checksums", func(t *testing.T) {
		want := ""
		for _, name := range names {
			data, err := os.ReadFile(name)
			require.NoError(t, err)
			want += fmt.Sprintf("%x  %s\n", sha256.Sum256(data), name)
		}
		sums, err := os.ReadFile("SHA256SUMS")
		require.NoError(t, err)
		assert.Equal(t, want, string(sums))
	})

	t.Run("archive", func(t *testing.T) {
		var want []string
		for _, name := range []string{
			"wasm-outline", noticesName, "README.md", "docs/npm.md", "docs/sample/sample.wasm", "docs/sample/NOTICE",
		} {
			want = append(want, folder+"/"+name)
		}
		assert.ElementsMatch(t, want, slices.Collect(maps.Keys(archive)))
	})

	t.Run("program", func(t *testing.T) {
		require.NoError(t, os.WriteFile("program", program.data, program.mode))
		printed, err := exec.Command("./program").CombinedOutput()
		require.NoError(t, err)
		assert.Equal(t, "v9.8.7 no cgo\n", string(printed))
		if runtime.GOOS == "linux" {
			parsed, err := elf.NewFile(bytes.NewReader(program.data))
			require.NoError(t, err)
			assert.Nil(t, parsed.Section(".interp"), "the program is not static")
		}
	})

	t.Run("notices", func(t *testing.T) {
		notices := string(archive[folder+"/"+noticesName].data)
		for _, want := range []string{
			"The Go Authors", "example.com/linked v1.2.3: LICENSE",
			"Linked's terms", "Linked's notice", "Borrowed's terms",
		} {
			assert.Contains(t, notices, want)
		}
		assert.NotContains(t, notices, "Unlinked's terms")
		assert.NotContains(t, notices, "package linked")
		assert.Equal(t, notices, string(npmPackage[npmFolder+"/"+noticesName].data))
	})

	t.Run("npm", func(t *testing.T) {
		path := npmFolder + "/wasm-outline"
		assert.Equal(t, file{path, programMode, program.data}, npmPackage[path])

		packageJSON := string(npmPackage["package/package.json"].data)
		assert.JSONEq(t, `{"name": "wasm-outline", "version": "9.8.7",
			"exports": {"types": "./types/index.d.ts", "default": "./lib/index.js"}}`, packageJSON)
		assert.Regexp(t, `(?s)"types".*"default"`, packageJSON, "the conditions of exports have changed order")
		assert.Equal(t, programMode, npmPackage["package/bin/wasm-outline.js"].mode)
		assert.Equal(t, "The npm page\n", string(npmPackage["package/README.md"].data))
	})
}

func TestDependencyWithoutALicenceIsRefused(t *testing.T) {
	root := tinyCheckout(t)
	require.NoError(t, os.Remove(filepath.Join(root, "linked", "LICENSE")))
	require.NoError(t, os.Remove(filepath.Join(root, "linked", "NOTICE.txt")))
	_, err := release{root, "v1"}.notices(host)
	assert.ErrorContains(t, err, "example.com/linked v1.2.3 has no licence file")
}

func TestNPMVersion(t *testing.T) {
	for version, want := range map[string]string{
		"v1.2.3":                  "1.2.3",
		"1.2.3":                   "1.2.3",
		"v2":                      "2.0.0",
		"v1.2.3+linux":            "1.2.3",
		"v1.2.3-4-g0a1b2c3-dirty": "1.2.3-4-g0a1b2c3-dirty",
		"0a1b2c3":                 "0.0.0-build-0a1b2c3",
		"1234567":                 "0.0.0-build-1234567",
		"2027.01_b":               "0.0.0-build-2027-01-b",
	} {
		assert.Equal(t, want, release{version: version}.npmVersion(), version)
	}
}

func TestProgramsLieWhereNodeLooks(t *testing.T) {
	platforms, err := parsePlatforms(allPlatforms)
	require.NoError(t, err)
	var folders []string
	for _, p := range platforms {
		folders = append(folders, p.npmFolder())
	}
	assert.Equal(t, []string{
		"programs/linux-x64", "programs/linux-arm64",
		"programs/darwin-x64", "programs/darwin-arm64",
		"programs/win32-x64", "programs/win32-arm64",
	}, folders)
}

func TestZipHoldsItsFiles(t *testing.T) {
	files := []file{{"tool.exe", programMode, []byte("MZ")}, {"docs/a.md", plainMode, []byte("text")}}
	data, err := packZip("top", files)
	require.NoError(t, err)
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	require.NoError(t, err)
	for name, want := range map[string]string{"top/tool.exe": "MZ", "top/docs/a.md": "text"} {
		got, err := fs.ReadFile(archive, name)
		require.NoError(t, err)
		assert.Equal(t, want, string(got))
	}
}

func TestBadRequests(t *testing.T) {
	assert.ErrorContains(t, releaseCheckout(t.TempDir(), "release/1", "linux/amd64"), "must suit a file name")
	assert.ErrorContains(t, releaseCheckout(t.TempDir(), "v1", "linux"), "OS/ARCH")
}
