package main

// What is said about a wrong command line, with a suggestion where one is near.

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"wasm-outline/internal/fspath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// wantArgs accepts exactly the named arguments, as in wantArgs("OLD", "NEW").
func wantArgs(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if err := mistypedCommand(cmd, args); err != nil {
			return err
		}
		switch {
		case len(args) < len(names):
			return usageError(cmd, "missing %s", strings.Join(names[len(args):], " and "))
		case len(args) > len(names):
			return usageError(cmd, "unexpected argument %q", args[len(names)])
		}
		return nil
	}
}

func usageError(cmd *cobra.Command, format string, args ...any) error {
	problem := fmt.Sprintf(format, args...)
	return fmt.Errorf("%s; usage: %s (see %s --help)", problem, cmd.UseLine(), cmd.CommandPath())
}

// mistypedCommand looks at the main job's first argument, where a mistyped
// command would pass for the name of a file.
func mistypedCommand(cmd *cobra.Command, args []string) error {
	if cmd.HasParent() || len(args) == 0 || args[0] == stdio || args[0] == "" || strings.ContainsAny(args[0], `./\`) {
		return nil
	}
	if _, err := os.Stat(args[0]); err == nil && (len(args) == 1 || fspath.IsFolder(args[0])) {
		return nil
	}
	words := []string{"--version"}
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			words = append(words, sub.Name())
		}
	}
	if near := nearWords(args[0], words); near != nil {
		return fmt.Errorf("unknown command %q; did you mean %s?", args[0], strings.Join(near, " or "))
	}
	if _, err := os.Stat(args[0]); err != nil {
		return fmt.Errorf("%q is neither a command nor a file; see wasm-outline --help", args[0])
	}
	return nil
}

// flagError adds to an error in the flags what was probably meant.
func flagError(cmd *cobra.Command, err error) error {
	// The flags may be right, for the command that was meant.
	if err := mistypedCommand(cmd, cmd.Flags().Args()); err != nil {
		return err
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	typed, dashes := unknown.GetSpecifiedName(), "--"
	if short := unknown.GetSpecifiedShortnames(); short != "" {
		typed, _, _ = strings.Cut(short, "=")
		dashes = "-"
	}
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if !f.Hidden {
			names = append(names, f.Name)
		}
	})
	// One letter is another command's short flag, not the start of a long one.
	if near := nearWords(typed, names); near != nil && len(dashes+typed) > len("-o") {
		return fmt.Errorf("unknown flag %s%s; did you mean --%s?", dashes, typed, strings.Join(near, " or --"))
	}
	return fmt.Errorf("unknown flag %s%s; see %s --help", dashes, typed, cmd.CommandPath())
}

// nearWords returns the words that begin with the typed one or are nearest to
// it, if that is near enough. Cobra can tell, but only of commands.
func nearWords(typed string, words []string) []string {
	var parent cobra.Command
	for _, word := range words {
		parent.AddCommand(&cobra.Command{Use: word, Run: func(*cobra.Command, []string) {}})
	}
	for distance := range min(max(len(typed)/2, 1), 2) + 1 {
		parent.SuggestionsMinimumDistance = distance
		if near := parent.SuggestionsFor(typed); len(near) > 0 {
			return near
		}
	}
	return nil
}
