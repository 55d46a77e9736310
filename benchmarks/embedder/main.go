// Embedder takes part in a trial of a WASI command, on an engine that compiles ahead of time.
//
//	embedder wasmtime|wazero REQUEST
package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/bytecodealliance/wasmtime-go/v48"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
)

// A request has what is needed of the type in ../workload.go.
type request struct {
	Module, Stdin, Scratch, URL string
	Args                        []string
}

// A job runs the command in a new instance, and returns its standard output.
type job func() ([]byte, error)

// Each engine keeps what it has compiled in the scratch folder, for later trials.
var engines = map[string]func(r request, module []byte) (job, error){"wasmtime": inWasmtime, "wazero": inWazero}

func main() {
	log.SetFlags(0)
	var r request
	if len(os.Args) != 3 || engines[os.Args[1]] == nil || json.Unmarshal([]byte(os.Args[2]), &r) != nil {
		log.Fatal("usage: embedder wasmtime|wazero REQUEST")
	}
	runtime.LockOSThread() // one thread's time is measured
	debug.SetGCPercent(-1) // so that each pass finds the heap as the one before did
	module, err := os.ReadFile(r.Module)
	if err != nil {
		log.Fatal(err)
	}
	run, err := engines[os.Args[1]](r, module)
	for err == nil {
		err = pass(r, run)
	}
	log.Fatal(err)
}

// pass returns when the next one is due.
func pass(r request, run job) error {
	runtime.GC()
	output, err := run()
	if err != nil {
		return err
	}
	digest := sha256.Sum256(output)
	reply, err := http.Post(r.URL+"/pass", "text/plain", strings.NewReader(hex.EncodeToString(digest[:])))
	if err != nil {
		return err
	}
	return reply.Body.Close()
}

func inWazero(r request, module []byte) (job, error) {
	ctx := context.Background()
	cache, err := wazero.NewCompilationCacheWithDir(r.Scratch)
	if err != nil {
		return nil, err
	}
	engine := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigCompiler().WithCompilationCache(cache))
	wasi_snapshot_preview1.MustInstantiate(ctx, engine)
	compiled, compileErr := engine.CompileModule(ctx, module)
	stdin, err := os.ReadFile(r.Stdin)
	return func() ([]byte, error) {
		var stdout bytes.Buffer
		config := wazero.NewModuleConfig().WithArgs(r.Args...).WithStdin(bytes.NewReader(stdin)).WithStdout(&stdout)
		instance, err := engine.InstantiateModule(ctx, compiled, config.WithStderr(os.Stderr))
		if err != nil {
			return nil, err
		}
		return stdout.Bytes(), instance.Close(ctx)
	}, errors.Join(compileErr, err)
}

func inWasmtime(r request, module []byte) (job, error) {
	engine := wasmtime.NewEngine()
	compiled, err := compileOnce(engine, module, r.Scratch)
	linker := wasmtime.NewLinker(engine)
	stdout := filepath.Join(r.Scratch, filepath.Base(r.URL)+".out")
	return func() ([]byte, error) {
		store, wasi := wasmtime.NewStore(engine), wasmtime.NewWasiConfig()
		defer store.Close()
		wasi.SetArgv(r.Args)
		wasi.InheritStderr()
		if err := errors.Join(wasi.SetStdinFile(r.Stdin), wasi.SetStdoutFile(stdout)); err != nil {
			return nil, err
		}
		store.SetWasi(wasi)
		instance, err := linker.Instantiate(store, compiled)
		if err != nil {
			return nil, err
		}
		if _, err := instance.GetFunc(store, "_start").Call(store); err != nil && !isSuccess(err) {
			return nil, err
		}
		return os.ReadFile(stdout)
	}, errors.Join(err, linker.DefineWasi())
}

func isSuccess(err error) bool {
	exit, ok := errors.AsType[*wasmtime.Error](err)
	if !ok {
		return false
	}
	status, exited := exit.ExitStatus()
	return exited && status == 0
}

func compileOnce(engine *wasmtime.Engine, module []byte, folder string) (*wasmtime.Module, error) {
	hash := sha256.Sum256(module)
	path := filepath.Join(folder, hex.EncodeToString(hash[:])+".cwasm")
	if native, err := os.ReadFile(path); err == nil {
		return wasmtime.NewModuleDeserialize(engine, native)
	}
	compiled, err := wasmtime.NewModule(engine, module)
	if err != nil {
		return nil, err
	}
	native, err := compiled.Serialize()
	if err != nil {
		return nil, err
	}
	return compiled, os.WriteFile(path, native, 0o644)
}
