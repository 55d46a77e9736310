package main

import (
	"cmp"
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"wasm-outline/cmd/internal/retrace"
	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/infile"
)

func newRetraceCommand() *cobra.Command {
	var sourceMap, symbols string
	cmd := &cobra.Command{
		Use:   "retrace [IN] OUT",
		Short: "Turn a stack trace of the output into the input's",
		Long: `Read a stack trace of OUT on standard input, and write the one that IN, from which
OUT was made, would have given. The frames of helpers are folded away. The others
get IN's function indices, offsets and names, and its files and lines if it has any.

It reads the traces of V8, Deno, Firefox, Safari, Wasmtime, Wasmer, WAMR and wazero,
and leaves all other text as it is. OUT may be stripped. If you kept only its symbols,
leave IN out: the helpers are still folded away, but indices and offsets stay OUT's.`,
		Example: `  wasm-outline retrace app.wasm app.small.wasm < crash.txt
  node app.js 2>&1 | wasm-outline retrace app.wasm app.small.wasm
  wasm-outline retrace app.small.wasm --symbols app.js.symbols < crash.txt`,
		Args: func(cmd *cobra.Command, args []string) error {
			if symbols != "" && len(args) == 1 {
				return nil
			}
			return wantArgs("IN", "OUT")(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if slices.Contains(args, stdio) || sourceMap == stdio || symbols == stdio {
				return errors.New("standard input is for the stack trace; name files for the rest")
			}
			retracer, err := newRetracer(cmd, args, sourceMap, symbols)
			if err != nil {
				return err
			}
			if retracer.HasStaleMap {
				printLine(os.Stderr, "note: left out the source map: %v", debuginfo.ErrStale)
			}
			counts, err := retracer.Copy(cmd.OutOrStdout(), cmd.InOrStdin())
			if err != nil {
				return infile.Cause(err)
			}
			if counts.Orphaned > 0 {
				printLine(os.Stderr, "note: kept the frames of helpers whose callers the trace lacks: %d; "+
					"in V8, raise Error.stackTraceLimit", counts.Orphaned)
			} else if counts.Retraced == 0 {
				printLine(os.Stderr, "note: the text has no frame of %s", args[len(args)-1])
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&sourceMap, "input-source-map", "",
		"read IN's source map from `FILE` (default: the one beside IN that it names)")
	cmd.Flags().StringVar(&symbols, "symbols", "",
		"take names from `FILE`: an unstripped twin, an Emscripten symbol map or a source map")
	return cmd
}

// newRetracer reads the modules, which are IN and OUT or only OUT, and what lies beside the first.
func newRetracer(cmd *cobra.Command, modules []string, sourceMap, symbolsPath string) (_ *retrace.Retracer, err error) {
	var files [2]retrace.File
	for i, path := range modules {
		file := &files[len(files)-len(modules)+i]
		if file.Bytes, err = infile.Module(path); err != nil {
			return nil, err
		}
		file.Name = path
	}
	symbols := retrace.File{Name: symbolsPath}
	if symbolsPath != "" {
		if symbols.Bytes, err = infile.Binary(symbolsPath); err != nil {
			return nil, err
		}
	}
	var side debuginfo.Options
	first := files[len(files)-len(modules)]
	mapLink, dwarfLink := infile.Links(first.Bytes)
	sourceMap = cmp.Or(sourceMap, infile.FollowLink(first.Name, mapLink))
	if side.SourceMap, err = readIfNamed(sourceMap); err != nil {
		return nil, err
	}
	if side.ExternalDWARF, err = readIfNamed(infile.FollowLink(first.Name, dwarfLink)); err != nil {
		return nil, err
	}
	retracer, err := retrace.New(cmd.Context(), files[0], files[1], symbols, side)
	if errors.Is(err, debuginfo.ErrSourceMap) && sourceMap != "" {
		err = infile.Error(sourceMap, errors.Unwrap(err))
	}
	return retracer, err
}

func readIfNamed(path string) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	return infile.Read(path)
}
