package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"wasm-outline/internal/fspath"
	"wasm-outline/internal/infile"
	"wasm-outline/internal/outfile"
	"wasm-outline/internal/site"
	"wasm-outline/ir"
	"wasm-outline/ir/convert"
	"wasm-outline/outline"
)

type moduleFormat uint8

const (
	formatByName moduleFormat = iota
	formatText
	formatBinary
)

type convertFlags struct {
	convert.Options
	out   string
	to    moduleFormat
	quiet bool
}

func newConvertCommand() *cobra.Command {
	var f convertFlags
	cmd := &cobra.Command{
		Use:   "convert IN -o OUT",
		Short: "Convert between the text and binary formats",
		Long: `Write a module as text if OUT ends in .wat, and as binary if it ends in .wasm.
Any other OUT, such as - for standard output, gets the format that IN is not in.

Identifiers come from and go to the name section. Text has no byte offsets and
rewriting code moves them, so both leave out the sections that hold any, such as
DWARF, and say so.`,
		Example: `  wasm-outline convert app.wat -o app.wasm
  wasm-outline convert app.wasm --folded | less
  wasm-outline convert app.wasm --flatten -o flat.wasm`,
		Args: wantArgs("IN"),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.out, "output", "o", stdio, "write the module to `OUT`")
	addChoiceFlag(cmd, &f.to, "to", "", "the output's format, whatever its name", "auto", "text", "binary")
	flags.BoolVarP(&f.Folded, "folded", "f", false, "nest operands inside their instructions")
	flags.BoolVar(&f.Unchecked, "no-check", false, "print a binary module even if it is invalid")
	flags.BoolVar(&f.StripDebug, "strip-debug", false, "leave out names and all other debug information")
	flags.BoolVar(&f.FoldConstants, "fold-constants", false,
		"replace code that computes a constant by the constant, where that is shorter")
	flags.BoolVar(&f.LowerBlockParams, "lower-block-params", false,
		"pass the inputs of blocks, loops and ifs in locals")
	flags.BoolVar(&f.Flatten, "flatten", false, "make every operand a constant or a local.get")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "do not say which sections were left out")
	return cmd
}

func (f *convertFlags) writesText(fromText bool) bool {
	switch {
	case f.to != formatByName:
		return f.to == formatText
	case strings.EqualFold(filepath.Ext(f.out), ".wasm"):
		return false
	}
	return infile.HasTextName(f.out) || !fromText
}

func (f *convertFlags) run(cmd *cobra.Command, in string) error {
	if f.out == "" {
		return usageError(cmd, "OUT is empty")
	}
	data, err := infile.ReadChecked(in, infile.BeginsModule)
	if err != nil {
		return err
	}
	f.Text = f.writesText(infile.IsText(in, data))
	if !f.Text && (f.Folded || f.Unchecked) {
		return usageError(cmd, "--folded and --no-check are for text, and the output is binary")
	}
	if f.Unchecked && f.Any() {
		return usageError(cmd, "--no-check is for printing: only valid code can be rewritten")
	}
	out := site.Output{Path: f.out, Binary: !f.Text, Replaces: in}
	if err := checkOutputs([]string{in}, out); err != nil {
		return err
	}
	if data, err = infile.AsBinary(in, data); err != nil {
		return err
	}
	converted, err := convert.Module(cmd.Context(), data, f.Options)
	if errors.Is(err, convert.ErrNotFlat) {
		err = fmt.Errorf("%w: %w", outline.ErrInternal, err)
	}
	if err != nil {
		return infile.Error(in, err)
	}
	if err := writeConverted(cmd.Context(), in, out, converted); err != nil {
		return err
	}
	if len(converted.Dropped) > 0 && !f.quiet {
		dropped := ir.Printable(strings.Join(converted.Dropped, ", "))
		fmt.Fprintln(cmd.ErrOrStderr(), "note: left out what would no longer be true:", dropped)
	}
	return nil
}

// writeConverted streams a module to its file. Where it has to be compressed, or may
// have compressed copies, it is held in memory first.
func writeConverted(ctx context.Context, in string, out site.Output, converted *convert.Output) (err error) {
	if out.Binary || infile.CompressionOf(out.Path) != infile.Uncompressed || fspath.Same(out.Path, in) {
		if out.Data, err = converted.Bytes(ctx); err != nil {
			return cannotWrite(out.Path, err)
		}
		return writeOutputs(ctx, []string{in}, out)
	}
	return writing(ctx, func(ctx context.Context) error {
		contents := func(w io.Writer) error { return converted.Write(ctx, w) }
		return outfile.Write(ctx, []string{in}, outfile.File{Path: out.Path, Contents: contents})
	})
}
