package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// newRootCommand returns the main job, with the other commands under it.
// Each has a Short, a Long and an Example, and returns its errors unprinted.
func newRootCommand() *cobra.Command {
	root := newShrinkCommand()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.AddCommand(
	// One line for each command.
	)
	return root
}

// wantArgs accepts exactly the named arguments, as in wantArgs("OLD", "NEW").
func wantArgs(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return fmt.Errorf("missing %s; usage: %s", strings.Join(names[len(args):], " and "), cmd.UseLine())
		case len(args) > len(names):
			return fmt.Errorf("unexpected argument %q; usage: %s", args[len(names)], cmd.UseLine())
		}
		return nil
	}
}
