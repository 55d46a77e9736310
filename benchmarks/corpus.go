package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/natefinch/atomic"
	"golang.org/x/sync/errgroup"
)

// The corpus is a list of published modules, pinned by npm package and hash.
// Fetching fills the cache, and does again only what is missing:
//
//	node_modules/        the packages of js/package.json
//	corpus/NAME/         the module's npm package, unpacked
//	corpus/NAME.wasm     the module as published
//	corpus/NAME.oz.wasm  after wasm-opt -Oz: the input of every table
//
// Each entry appears by a rename once it is whole, so an interrupted fetch
// leaves nothing that a later one would trust.

//go:embed corpus.json
var corpusJSON []byte

// A module is one entry of corpus.json.
type module struct {
	Name     string
	Set      string // "main", over which means are taken, or "large"
	Language string
	NPM      string // package@version
	File     string // its path inside the package
	SHA256   string
}

func corpus() []module {
	var modules []module
	if err := json.Unmarshal(corpusJSON, &modules); err != nil {
		panic(err) // the list is compiled in
	}
	return modules
}

// ozFlags name each feature, because wasm-opt would introduce tail calls if
// it were given them all.
var ozFlags = []string{
	"-Oz", "--strip-debug",
	"--enable-bulk-memory", "--enable-sign-ext", "--enable-nontrapping-float-to-int",
	"--enable-mutable-globals", "--enable-simd", "--enable-multivalue",
	"--enable-reference-types", "--enable-threads", "--enable-exception-handling",
}

func (b *bench) packageDir(name string) string { return filepath.Join(b.cache, "corpus", name) }
func (b *bench) published(name string) string  { return b.packageDir(name) + ".wasm" }
func (b *bench) optimised(name string) string  { return b.packageDir(name) + ".oz.wasm" }

// fetchCommand downloads the whole corpus, but makes the -Oz inputs only of
// the chosen modules: the large ones take minutes.
func fetchCommand(ctx context.Context, b *bench) error {
	chosen, err := b.modules()
	if err != nil {
		return err
	}
	wanted := corpus()
	if len(b.only) > 0 {
		wanted = chosen
	}
	if err := b.download(ctx, wanted); err != nil {
		return err
	}
	return b.optimise(ctx, chosen)
}

// modules returns the corpus modules that the flags choose.
func (b *bench) modules() ([]module, error) {
	modules, err := choose(corpus(), b.only, moduleName)
	if len(b.only) == 0 {
		modules = slices.DeleteFunc(modules, b.leftOut)
	}
	return modules, err
}

func moduleName(m module) string { return m.Name }

// leftOut reports whether a module's -Oz input is too slow to make unasked.
func (b *bench) leftOut(m module) bool { return m.Set == "large" && !b.large }

// inputs returns the chosen modules, with their -Oz inputs in the cache.
func (b *bench) inputs(ctx context.Context) ([]module, error) {
	modules, err := b.modules()
	if err != nil {
		return nil, err
	}
	if err := b.download(ctx, modules); err != nil {
		return nil, err
	}
	return modules, b.optimise(ctx, modules)
}

// download puts the npm packages and the published modules in the cache.
func (b *bench) download(ctx context.Context, modules []module) error {
	if err := os.MkdirAll(filepath.Join(b.cache, "corpus"), 0o755); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	group.Go(func() error { return b.installPackages(ctx) })
	for _, m := range modules {
		group.Go(func() error { return b.downloadModule(ctx, m) })
	}
	return group.Wait()
}

// installPackages runs `npm ci` unless the cache was installed from this very
// lock file.
func (b *bench) installPackages(ctx context.Context) error {
	lock, err := os.ReadFile(b.script("package-lock.json"))
	if err != nil {
		return err
	}
	stamp := filepath.Join(b.cache, "node_modules", ".installed-from")
	if installed, err := os.ReadFile(stamp); err == nil && bytes.Equal(installed, lock) {
		return nil
	}
	log.Print("installing npm packages")
	for _, name := range []string{"package.json", "package-lock.json"} {
		if err := copyFile(filepath.Join(b.cache, name), b.script(name)); err != nil {
			return err
		}
	}
	if _, err := run(ctx, "npm", "ci", "--prefix", b.cache, "--ignore-scripts", "--no-audit", "--no-fund"); err != nil {
		return err
	}
	return os.WriteFile(stamp, lock, 0o644)
}

func (b *bench) downloadModule(ctx context.Context, m module) error {
	if exists(b.packageDir(m.Name)) && m.checkHash(b.published(m.Name)) == nil {
		return nil
	}
	log.Printf("fetching %s", m.NPM)
	staging, err := os.MkdirTemp(b.cache, "download-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)

	packed, err := run(ctx, "npm", "pack", m.NPM, "--pack-destination", staging, "--ignore-scripts", "--silent")
	if err != nil {
		return err
	}
	archive := filepath.Join(staging, strings.TrimSpace(packed.stdout))
	if _, err := run(ctx, "tar", "-xzf", archive, "-C", staging); err != nil {
		return err
	}
	unpacked := filepath.Join(staging, "package")
	if err := m.checkHash(filepath.Join(unpacked, m.File)); err != nil {
		return err
	}
	// What was made from another version of the module goes too.
	if err := errors.Join(os.RemoveAll(b.packageDir(m.Name)), os.RemoveAll(b.optimised(m.Name))); err != nil {
		return err
	}
	if err := os.Rename(unpacked, b.packageDir(m.Name)); err != nil {
		return err
	}
	return copyFile(b.published(m.Name), filepath.Join(b.packageDir(m.Name), m.File))
}

func (m module) checkHash(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if sum := sha256.Sum256(data); hex.EncodeToString(sum[:]) != m.SHA256 {
		return fmt.Errorf("%s of %s has SHA-256 %x, but corpus.json pins %s", m.File, m.NPM, sum, m.SHA256)
	}
	return nil
}

// optimise makes the -Oz inputs that are missing.
func (b *bench) optimise(ctx context.Context, modules []module) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	// The list is smallest first, and the longest job should not start last.
	for _, m := range slices.Backward(modules) {
		if !exists(b.optimised(m.Name)) {
			group.Go(func() error {
				log.Printf("wasm-opt -Oz %s", m.Name)
				return b.wasmOpt(ctx, b.published(m.Name), b.optimised(m.Name), ozFlags)
			})
		}
	}
	return group.Wait()
}

// wasmOpt runs the pinned wasm-opt, so that inputs are the same everywhere.
func (b *bench) wasmOpt(ctx context.Context, in, out string, flags []string) error {
	partial := fmt.Sprintf("%s.%d.partial", out, os.Getpid())
	defer os.Remove(partial)
	program := filepath.Join(b.cache, "node_modules", "binaryen", "bin", "wasm-opt")
	if _, err := run(ctx, "node", slices.Concat([]string{program, in, "-o", partial}, flags)...); err != nil {
		return err
	}
	return os.Rename(partial, out)
}

func copyFile(to, from string) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := atomic.WriteFile(to, file); err != nil {
		return err
	}
	return os.Chmod(to, 0o644)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
