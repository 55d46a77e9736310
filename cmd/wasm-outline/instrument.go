package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"wasm-outline/internal/display"
	"wasm-outline/internal/infile"
	"wasm-outline/internal/instrument"
	"wasm-outline/internal/site"
	"wasm-outline/ir/convert"
)

func newInstrumentCommand() *cobra.Command {
	var path string
	var quiet bool
	cmd := &cobra.Command{
		Use:   "instrument IN -o OUT",
		Short: "Add counters, to learn which code is hot",
		Long: `Add counters to a module. Run the result in place of the original, in any engine,
and then save its counts for --profile.

The result needs no new feature or import, and leaves memory alone. It has one
more export, ` + instrument.Export + `(i: i32) -> i32, which gives the i-th
32-bit word of the profile. Word 0 is the number of words; save them all,
little-endian. docs/profiles.md has the lines for JavaScript and C.`,
		Example: `  wasm-outline instrument app.wasm -o counting.wasm
  # run counting.wasm and save app.profile
  wasm-outline app.wasm -o small.wasm --profile app.profile`,
		Args: wantArgs("IN"),
		RunE: func(cmd *cobra.Command, args []string) error {
			// It may not replace its input, which the profile will be applied to.
			out := site.Output{Path: path, Binary: true}
			if path == "" {
				return errors.New("missing -o OUT, where the instrumented module goes")
			}
			if err := checkOutputs(args, out); err != nil {
				return err
			}
			module, err := infile.Module(args[0])
			if err != nil {
				return err
			}
			result, err := instrument.Module(cmd.Context(), module)
			if err != nil {
				return infile.Error(args[0], err)
			}
			out.Data = result.Module
			if infile.HasTextName(path) {
				if out.Data, _, err = convert.Text(cmd.Context(), out.Data); err != nil {
					return infile.Error(path, err)
				}
			}
			if err := writeOutputs(cmd.Context(), args, out); err != nil || quiet {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "counters: %s; %s gives a profile of %s bytes\n",
				display.Comma(result.Counters), instrument.Export, display.Comma(result.ProfileBytes))
			return nil
		},
	}
	cmd.Flags().StringVarP(&path, "output", "o", "",
		"write the instrumented module to `OUT`; as text if that ends in .wat")
	cmd.Flags().BoolVarP(&quiet, "quiet", "q", false, "print no summary")
	return cmd
}
