package main

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// releaseVersion is set by the release command's linker flags.
var releaseVersion string

// maxJobs is far more than helps, and keeps a slip of the finger from starting
// a million threads.
const maxJobs = 256

// newRootCommand returns the main job, with the other commands under it.
// Each has a Short, a Long and an Example, and returns its errors unprinted.
func newRootCommand() *cobra.Command {
	root := newShrinkCommand()
	root.AddCommand(
		newSizeCommand(),
		newDiffCommand(),
		newExplainCommand(),
		newInstrumentCommand(),
		newProfileCommand(),
		newVerifyCommand(),
		newRetraceCommand(),
		newConvertCommand(),
		newWastCommand(),
	)
	addCompletionCommand(root)
	groupFlagsInHelp(root)

	root.Version = version()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(flagError)

	var jobs countFlag
	root.PersistentFlags().VarP(&jobs, "jobs", "j", "use at most N processors (default all); the output is the same")
	root.PersistentPreRun = func(*cobra.Command, []string) {
		if n := jobs.value; n != nil && *n > 0 {
			runtime.GOMAXPROCS(min(*n, maxJobs))
		}
	}
	return root
}

// version is the release's, or else what the Go tool made of the checkout.
func version() string {
	if releaseVersion != "" {
		return releaseVersion
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// addCompletionCommand adds cobra's own, which would let an unknown shell pass
// as a success.
func addCompletionCommand(root *cobra.Command) {
	root.InitDefaultCompletionCmd("completion")
	cmd, _, err := root.Find([]string{"completion"})
	cobra.CheckErr(err)
	cmd.Short = "Print a script that lets a shell complete commands and flags"
	cmd.Example = `  source <(wasm-outline completion bash)
  wasm-outline completion fish > ~/.config/fish/completions/wasm-outline.fish`
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
}
