package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wasm-outline/internal/slice"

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
//	results/             what memo.go keeps
//
// Each entry appears by a rename once it is whole, so an interrupted fetch
// leaves nothing that a later one would trust.

// Tests read corpus.json too. The held-out set has a file of its own, so that they never see it.
var (
	//go:embed corpus.json
	corpusJSON []byte
	//go:embed held-out.json
	heldOutJSON []byte
)

const (
	mainSet    = "main"
	largeSet   = "large" // timed beside the main set, and in no mean of sizes
	heldOutSet = "held-out"
)

// A module is one entry of either file.
type module struct {
	Name     string
	Set      string
	Language string
	NPM      string // package@version
	File     string // its path inside the package, which may hold it compressed, as FILE.br
	SHA256   string
	Features []string // that wasm-opt needs, beyond those of ozFlags
}

func corpus() []module {
	var all []module
	for _, list := range [][]byte{corpusJSON, heldOutJSON} {
		var modules []module
		if err := json.Unmarshal(list, &modules); err != nil {
			panic(err) // the list is compiled in
		}
		all = append(all, modules...)
	}
	return all
}

// ozFlags name each feature, because wasm-opt would introduce tail calls if
// it were given them all.
var ozFlags = []string{
	"-Oz", "--strip-debug",
	"--enable-bulk-memory", "--enable-sign-ext", "--enable-nontrapping-float-to-int",
	"--enable-mutable-globals", "--enable-simd", "--enable-multivalue",
	"--enable-reference-types", "--enable-threads", "--enable-exception-handling",
}

func (m module) ozFlags() []string {
	return slices.Concat(ozFlags, slice.Map(m.Features, func(feature string) string { return "--enable-" + feature }))
}

func (b *bench) packageDir(name string) string { return filepath.Join(b.cache, "corpus", name) }
func (b *bench) published(name string) string  { return b.packageDir(name) + ".wasm" }
func (b *bench) optimised(name string) string  { return b.packageDir(name) + ".oz.wasm" }

// A subject is a module that is in the cache.
type subject struct {
	module
	input wasmFile // what the tool is given
	// command is nil unless it is a WASI command.
	command *wasiCommand
}

// fetchCommand downloads the chosen modules. It makes the -Oz inputs of the
// large ones only on request, since they take minutes.
func (b *bench) fetchCommand(ctx context.Context) error {
	modules, err := b.chosen(corpus())
	if err != nil {
		return err
	}
	_, err = b.fetch(ctx, modules, func(m module) bool { return len(b.only) == 0 && b.leftOut(m) })
	return err
}

// chosen returns the modules that -only names, or else those of the sets that
// -set names. The large modules go with the main set.
func (b *bench) chosen(modules []module) ([]module, error) {
	if len(b.only) > 0 {
		return choose(modules, b.only, func(m module) string { return m.Name })
	}
	return slices.DeleteFunc(slices.Clone(modules), func(m module) bool {
		if m.Set == largeSet {
			return !slices.Contains(b.sets, mainSet)
		}
		return !slices.Contains(b.sets, m.Set)
	}), nil
}

// leftOut reports whether a module's -Oz input is too slow to make unasked.
func (b *bench) leftOut(m module) bool { return m.Set == largeSet && !b.large }

// inputs returns the chosen modules, with their -Oz inputs in the cache.
func (b *bench) inputs(ctx context.Context) ([]subject, error) {
	modules, err := b.chosen(corpus())
	if err != nil {
		return nil, err
	}
	if len(b.only) == 0 {
		modules = slices.DeleteFunc(modules, b.leftOut)
	}
	return b.fetch(ctx, modules, func(module) bool { return false })
}

// fetch puts modules in the cache, with the -Oz inputs of those that are not
// to be taken as published.
func (b *bench) fetch(ctx context.Context, modules []module, asPublished func(module) bool) ([]subject, error) {
	if err := b.download(ctx, modules); err != nil {
		return nil, err
	}
	return inParallel(ctx, modules, func(ctx context.Context, m module) (s subject, err error) {
		if asPublished(m) {
			input, err := measureFile(b.published(m.Name))
			return subject{module: m, input: input}, err
		}
		if !exists(b.optimised(m.Name)) {
			log.Printf("wasm-opt -Oz %s", m.Name)
			if err := b.wasmOpt(ctx, b.published(m.Name), b.optimised(m.Name), m.ozFlags()); err != nil {
				return s, err
			}
		}
		input, err := measureFile(b.optimised(m.Name))
		return subject{module: m, input: input}, err
	})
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
	path := filepath.Join(unpacked, m.File)
	if !exists(path) && exists(path+".br") {
		if _, err := run(ctx, "brotli", "--decompress", path+".br"); err != nil {
			return err
		}
	}
	if err := m.checkHash(path); err != nil {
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
	if sum := hashOf(data); sum != m.SHA256 {
		return fmt.Errorf("%s of %s has SHA-256 %s, but the corpus pins %s", m.File, m.NPM, sum, m.SHA256)
	}
	return nil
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
