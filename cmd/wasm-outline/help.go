package main

// The flags in --help, grouped by the job that they serve.

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var flagGroups = []struct{ title, names string }{
	{"Common flags", "output in-place out-dir target level objective profile previous strip-debug quiet"},
	{"What to outline", "renumber uncompressed fit keep symbols enable-multivalue disable-multivalue"},
	{"Firmware and contracts", "pack-data zero-filled-memory helper-cost max-helpers max-ram max-depth"},
	{"Debugging", "strip-dwarf input-source-map output-source-map output-source-map-url output-symbols debuginfo"},
	{"Checks and reports", "verify json function-map"},
}

// groupFlagsInHelp applies to the commands that outline. The others have few flags.
func groupFlagsInHelp(root *cobra.Command) {
	cobra.AddTemplateFunc("groupedFlags", groupedFlags)
	const plain = "Flags:\n{{.LocalFlags.FlagUsages | trimTrailingWhitespaces}}"
	grouped := `{{if .Flag "target"}}{{groupedFlags .LocalFlags}}{{else}}` + plain + "{{end}}"
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), plain, grouped, 1))
}

func groupedFlags(all *pflag.FlagSet) string {
	var sections []string
	var listed, rest pflag.FlagSet
	for _, group := range flagGroups {
		var flags pflag.FlagSet // It keeps the order in which they are added.
		for name := range strings.FieldsSeq(group.names) {
			if flag := all.Lookup(name); flag != nil {
				flags.AddFlag(flag)
				listed.AddFlag(flag)
			}
		}
		if flags.HasFlags() {
			sections = append(sections, group.title+":\n"+flags.FlagUsages())
		}
	}
	all.VisitAll(func(flag *pflag.Flag) {
		if listed.Lookup(flag.Name) == nil {
			rest.AddFlag(flag)
		}
	})
	return strings.TrimSpace(strings.Join(append(sections, "Other flags:\n"+rest.FlagUsages()), "\n"))
}
