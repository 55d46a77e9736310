package main

// The flags that set budgets: --max-size, --max-growth and --metric.

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"wasm-outline/ir/size"
)

// budgetFlags gathers budgets and metrics in the order of the command line.
//
// A budget that names no metric takes that of --metric, wherever it stands. If
// --metric has several values, each applies to the budgets that follow it.
type budgetFlags struct {
	budgets []size.Budget
	metrics []metricChoice
}

// A metricChoice is one --metric.
type metricChoice struct {
	metric size.Metric
	first  int // how many budgets came before it
}

func (f *budgetFlags) addTo(cmd *cobra.Command) {
	words := []string{"raw", "gzip", "brotli", "code"} // in the order of size.Metric
	cmd.Flags().Var(metricFlag{f, words}, "metric", "the size that budgets apply to, unless they name another")
	complete := cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("metric", complete))
	cmd.Flags().Var(budgetFlag{f, false}, "max-size",
		"exit 3 if the total, or a metric, section, group or pattern of files, is larger; may be repeated")
}

// settle gives each budget its metric.
func (f *budgetFlags) settle() error {
	sameMetric := func(a, b metricChoice) bool { return a.metric == b.metric }
	choices := slices.CompactFunc(slices.Clone(f.metrics), sameMetric)
	if len(choices) == 0 {
		return nil
	}
	several := len(choices) > 1
	errUnclear := errors.New("with several values of --metric, each must stand before its budgets; " +
		"or let each budget name its own, as in --max-size gzip=60KB")
	if several && slices.ContainsFunc(f.budgets[:choices[0].first], lacksMetric) {
		return errUnclear
	}
	choices[0].first = 0
	for i, choice := range choices {
		governed := f.budgets[choice.first:]
		if i+1 < len(choices) {
			governed = f.budgets[choice.first:choices[i+1].first]
		}
		if several && !slices.ContainsFunc(governed, lacksMetric) {
			return errUnclear
		}
		for k := range governed {
			if lacksMetric(governed[k]) {
				governed[k].Metric = choice.metric
			}
		}
	}
	return nil
}

func lacksMetric(b size.Budget) bool { return !b.NamesMetric() && b.Part == "" }

// chose reports whether --metric was given with this value.
func (f *budgetFlags) chose(m size.Metric) bool {
	return slices.ContainsFunc(f.metrics, func(c metricChoice) bool { return c.metric == m })
}

// needs reports whether --metric or a budget names this metric.
func (f *budgetFlags) needs(m size.Metric) bool {
	return f.chose(m) || slices.ContainsFunc(f.budgets, func(b size.Budget) bool { return b.Metric == m })
}

// A budgetFlag adds a budget each time that it is given.
type budgetFlag struct {
	to     *budgetFlags
	growth bool
}

func (f budgetFlag) Type() string { return "[WHAT=]SIZE" }

func (f budgetFlag) String() string { return "" }

func (f budgetFlag) Set(s string) error {
	b, err := size.ParseBudget(s, f.growth)
	f.to.budgets = append(f.to.budgets, b)
	return err
}

// A metricFlag adds a metricChoice each time that it is given.
type metricFlag struct {
	to    *budgetFlags
	words []string
}

func (f metricFlag) Type() string { return strings.Join(f.words, "|") }

func (f metricFlag) String() string { return size.RawMetric.String() }

func (f metricFlag) Set(s string) error {
	choice := metricChoice{first: len(f.to.budgets)}
	err := choiceFlag[size.Metric]{&choice.metric, f.words}.Set(s)
	f.to.metrics = append(f.to.metrics, choice)
	return err
}
