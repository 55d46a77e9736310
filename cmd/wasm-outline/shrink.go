package main

import (
	"github.com/spf13/cobra"
)

func newShrinkCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:  "wasm-outline IN -o OUT",
		Args: wantArgs("IN"),
		RunE: func(cmd *cobra.Command, args []string) error {
			data, err := readModule(args[0])
			if err != nil {
				return err
			}
			return writeOutputs(cmd.Context(), args, output{path: out, data: data, binary: true, replaces: args[0]})
		},
	}
	cmd.Flags().StringVarP(&out, "output", "o", "", "write the module to `FILE`")
	return cmd
}
