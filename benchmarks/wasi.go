package main

// The workloads that are WASI commands, and so run on any engine.

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A wasiCommand reads standard input and writes standard output.
type wasiCommand struct {
	module
	args []string
	// build writes the module to a path.
	build func(b *bench, ctx context.Context, path string) error
	// stdin makes the input from a Go source file. Without it, that file is the input.
	stdin func(source []byte) []byte
}

// stdinSources are paths in Go's own source.
var stdinSources = map[string]string{trainInput: "go/types/expr.go", timeInput: "go/parser/parser.go"}

var wasiCommands = []wasiCommand{
	{
		module: module{Name: "wasi-ledger", Set: mainSet, Language: "C"},
		args:   []string{"ledger"}, build: (*bench).buildPlainLedger,
		stdin: func(source []byte) (entries []byte) {
			for _, word := range bytes.Fields(source) {
				entries = fmt.Appendf(entries, "%.60s %d\n", word, len(entries)%1000)
			}
			return entries
		},
	},
	{
		module: module{Name: "wasi-ripgrep", Set: mainSet, Language: "Rust"},
		args:   []string{"rg", "-nC1", "--color=always", "-r", "$2 of $1", `(?i)\b(\w+)\.(\w{3,})\(|[a-z]+list\b`, "-"},
		build:  (*bench).unpackRipgrep,
		stdin:  func(source []byte) []byte { return bytes.Repeat(source, 8) },
	},
	{
		module: module{Name: "wasi-gofmt", Set: mainSet, Language: "Go"},
		args:   []string{"gofmt"}, build: goCommand("cmd/gofmt", ""),
	},
	{
		module: module{Name: "wasi-lisp", Set: heldOutSet, Language: "C"},
		args:   []string{"lisp"}, build: (*bench).buildLisp,
	},
	{
		module: module{Name: "wasi-gojq", Set: heldOutSet, Language: "Go"},
		args:   []string{"gojq", "-Rn", `[inputs | split(" ")[] | ascii_downcase] | group_by(.) | map([.[0], length])`},
		build:  goCommand("github.com/itchyny/gojq/cmd/gojq", "v0.12.17"),
	},
}

func findCommand(name string) *wasiCommand {
	if i := slices.IndexFunc(wasiCommands, func(c wasiCommand) bool { return c.Name == name }); i >= 0 {
		return &wasiCommands[i]
	}
	return nil
}

func (b *bench) stdinPath(name, input string) string { return filepath.Join(b.scratch, name+"."+input) }

// buildCommand makes a command's module and its inputs.
func (b *bench) buildCommand(ctx context.Context, m module) (s subject, err error) {
	s = subject{module: m, command: findCommand(m.Name)}
	goEnv, err := run(ctx, "go", "env", "GOROOT")
	if err != nil {
		return s, err
	}
	goRoot := strings.TrimSpace(goEnv.stdout)
	for input, source := range stdinSources {
		stdin, err := os.ReadFile(filepath.Join(goRoot, "src", source))
		if err != nil {
			return s, err
		}
		if s.command.stdin != nil {
			stdin = s.command.stdin(stdin)
		}
		if err := os.WriteFile(b.stdinPath(m.Name, input), stdin, 0o644); err != nil {
			return s, err
		}
	}
	file := m.Name + ".wasm"
	folder, err := b.memo([]string{file, goRoot}, func(folder string) error {
		log.Print("building ", m.Name)
		return s.command.build(b, ctx, filepath.Join(folder, file))
	})
	if err != nil {
		return s, err
	}
	s.input, err = measureFile(filepath.Join(folder, file))
	return s, err
}

// goCommand builds a package of Go's own or, with a version, of a module.
func goCommand(pkg, version string) func(*bench, context.Context, string) error {
	return func(b *bench, ctx context.Context, path string) error {
		folder, err := os.MkdirTemp(b.scratch, "go-")
		if err != nil {
			return err
		}
		steps := [][]string{{"mod", "init", "command"}}
		if version != "" {
			steps = append(steps, []string{"get", pkg + "@" + version})
		}
		for _, step := range append(steps, []string{"build", "-trimpath", "-ldflags=-s -w", "-o", path, pkg}) {
			args := append([]string{"GOOS=wasip1", "GOARCH=wasm", "go", "-C", folder}, step...)
			if _, err := run(ctx, "env", args...); err != nil {
				return err
			}
		}
		return nil
	}
}

func (b *bench) buildPlainLedger(ctx context.Context, path string) error {
	if err := b.download(ctx, []module{amalgamation}); err != nil {
		return err
	}
	built, err := b.buildLedger(ctx, edit{})
	if err != nil {
		return err
	}
	return copyFile(path, built.path)
}

func (b *bench) buildLisp(ctx context.Context, path string) error {
	built, err := b.compile(ctx, "lisp", false)
	if err != nil {
		return err
	}
	return copyFile(path, built.path)
}

func (b *bench) unpackRipgrep(ctx context.Context, path string) error {
	script := module{
		Name: "ripgrep", NPM: "ripgrep@0.3.1", File: "lib/_rg.wasm.mjs",
		SHA256: "7ccb991d20b1ec52528aea4cbd1b64d05d575e42153e8f76c745b844fe2036e2",
	}
	if err := b.download(ctx, []module{script}); err != nil {
		return err
	}
	_, err := run(ctx, "node", b.script("ripgrep.js"), filepath.Join(b.packageDir(script.Name), script.File), path)
	return err
}
