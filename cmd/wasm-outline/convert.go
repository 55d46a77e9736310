package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/infile"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/text"
	"wasm-outline/ir/validate"
)

type moduleFormat uint8

const (
	formatByName moduleFormat = iota
	formatText
	formatBinary
)

type convertFlags struct {
	out               string
	to                moduleFormat
	folded, noCheck   bool
	stripDebug, quiet bool
	rewrites          codeRewrites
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
	flags.BoolVarP(&f.folded, "folded", "f", false, "nest operands inside their instructions")
	flags.BoolVar(&f.noCheck, "no-check", false, "print a binary module even if it is invalid")
	flags.BoolVar(&f.stripDebug, "strip-debug", false, "leave out names and all other debug information")
	flags.BoolVar(&f.rewrites.foldConstants, "fold-constants", false, "replace code that computes a constant by the constant, where that is shorter")
	flags.BoolVar(&f.rewrites.blockParams, "lower-block-params", false, "pass the inputs of blocks, loops and ifs in locals")
	flags.BoolVar(&f.rewrites.flatten, "flatten", false, "make every operand a constant or a local.get")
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
	toText := f.writesText(infile.IsText(in, data))
	if !toText && (f.folded || f.noCheck) {
		return usageError(cmd, "--folded and --no-check are for text, and the output is binary")
	}
	if f.noCheck && f.rewrites.any() {
		return usageError(cmd, "--no-check is for printing: only valid code can be rewritten")
	}
	out := output{path: f.out, binary: !toText, replaces: in}
	if err := checkOutputs([]string{in}, out); err != nil {
		return err
	}
	if data, err = infile.AsBinary(in, data); err != nil {
		return err
	}
	m, dropped, err := f.prepare(cmd.Context(), data, toText)
	if err != nil {
		return infile.Error(in, err)
	}
	switch {
	case toText:
		err = writeText(cmd.Context(), in, out, m, text.Options{Folded: f.folded})
	case f.changesBinary():
		out.data = binary.Encode(m)
		err = writeOutputs(cmd.Context(), []string{in}, out)
	default:
		out.data = data
		err = writeOutputs(cmd.Context(), []string{in}, out)
	}
	if err != nil {
		return err
	}
	if len(dropped) > 0 && !f.quiet {
		fmt.Fprintln(cmd.ErrOrStderr(), "note: left out what would no longer be true:", ir.Printable(strings.Join(dropped, ", ")))
	}
	return nil
}

func (f *convertFlags) changesBinary() bool { return f.rewrites.any() || f.stripDebug }

// prepare returns the module to write, and the names of the sections that it dropped unasked.
func (f *convertFlags) prepare(ctx context.Context, data []byte, toText bool) (_ *ir.Module, dropped []string, _ error) {
	m, err := binary.Decode(ctx, data)
	if err == nil && !f.noCheck {
		err = validate.Module(ctx, m)
	}
	if err != nil {
		return nil, nil, err
	}
	if !toText && !f.changesBinary() {
		return m, nil, nil
	}
	m.Customs = slices.DeleteFunc(m.Customs, func(c ir.Custom) bool {
		if f.stripDebug && debuginfo.IsDebug(c.Name) {
			return true
		}
		// Text holds branch hints as annotations.
		stale := describesBytes(c.Name) && (c.Name != binary.BranchHintSection || f.rewrites.any() || !toText && moves(m))
		if stale {
			dropped = append(dropped, c.Name)
		}
		return stale
	})
	return m, dropped, f.rewrites.apply(m)
}

// describesBytes reports whether a custom section is true only of the very bytes that it came with.
func describesBytes(name string) bool {
	switch {
	case name == "name", name == "__wasm_bindgen_unstable":
		return false
	case name == "build_id", name == "go:buildid", strings.HasPrefix(name, "metadata.code."), strings.HasPrefix(name, "binaryen."):
		return true
	}
	return debuginfo.IsDebug(name) || debuginfo.Refusal(name) != nil
}

// moves reports whether encoding a decoded module shortens any of its functions.
func moves(m *ir.Module) bool {
	var body []byte
	return slices.ContainsFunc(m.Funcs, func(f ir.Func) bool {
		body = binary.AppendBody(body[:0], &f)
		return !f.Imported() && len(body) != int(f.Span.End-f.Body)
	})
}
