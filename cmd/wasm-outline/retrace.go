package main

import (
	"cmp"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"wasm-outline/cmd/internal/retrace"
	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/infile"
)

func newRetraceCommand() *cobra.Command {
	var sourceMap string
	cmd := &cobra.Command{
		Use:   "retrace IN OUT",
		Short: "Turn a stack trace of the output into the input's",
		Long: `Read a stack trace of OUT on standard input, and write the one that IN, from which
OUT was made, would have given. The frames of helpers are folded away. The others
get IN's function indices, offsets and names, and its files and lines if it has any.

It reads the traces of V8, Firefox, Wasmtime and wazero, and leaves all other text
as it is. OUT may be stripped.`,
		Example: `  wasm-outline retrace app.wasm app.small.wasm < crash.txt
  node app.js 2>&1 | wasm-outline retrace app.wasm app.small.wasm`,
		Args: wantArgs("IN", "OUT"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if args[0] == stdio || args[1] == stdio || sourceMap == stdio {
				return errors.New("standard input is for the stack trace; name files for the rest")
			}
			retracer, err := newRetracer(cmd, args[0], args[1], sourceMap)
			if err != nil {
				return err
			}
			counts, err := retracer.Copy(cmd.OutOrStdout(), cmd.InOrStdin())
			if err != nil {
				return infile.Cause(err)
			}
			if counts.Orphaned > 0 {
				printLine(os.Stderr, "note: kept the frames of helpers whose callers the trace lacks: %d; "+
					"in V8, raise Error.stackTraceLimit", counts.Orphaned)
			} else if counts.Retraced == 0 {
				printLine(os.Stderr, "note: the text has no frame of %s", args[1])
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&sourceMap, "input-source-map", "",
		"read IN's source map from `FILE` (default: the one beside IN that it names)")
	return cmd
}

func newRetracer(cmd *cobra.Command, in, out, sourceMap string) (*retrace.Retracer, error) {
	before, err := infile.Module(in)
	if err != nil {
		return nil, err
	}
	after, err := infile.Module(out)
	if err != nil {
		return nil, err
	}
	var side debuginfo.Options
	mapLink, dwarfLink := infile.Links(before)
	sourceMap = cmp.Or(sourceMap, infile.FollowLink(in, mapLink))
	if side.SourceMap, err = readIfNamed(sourceMap); err != nil {
		return nil, err
	}
	if side.ExternalDWARF, err = readIfNamed(infile.FollowLink(in, dwarfLink)); err != nil {
		return nil, err
	}
	input, output := retrace.File{Name: in, Bytes: before}, retrace.File{Name: out, Bytes: after}
	retracer, err := retrace.New(cmd.Context(), input, output, side)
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
