package cost

// What an attempt is asked for.

// A Metric is a way to measure a file.
type Metric uint8

// The metrics.
const (
	Raw Metric = iota
	Gzip
	Brotli
)

// A Goal is all that sets the model, apart from the module. The user's options give
// the first one, and package search tries variations of it.
type Goal struct {
	Smallest bool
	// Exhaustive asks for every change that the rules allow, whatever it costs.
	Exhaustive bool
	Target     Target
	Objective  Metric
	Profiled   bool
	// Counted says that some profile has counts of blocks, and not just samples.
	Counted  bool
	Renumber bool
	// Helpers have several results if MultiValue is set, or if MultiValueIfUsed
	// is, the target allows them and the module has such a type.
	MultiValue, MultiValueIfUsed bool
	// Nil leaves each of these to the target.
	HelperCharge, MaxDepth *int
	// Nil is no bound.
	MaxHelpers, MaxRAM *int
	// RAMPercent is how much of a helper's or a global's RAM is charged as if it were bytes of the file.
	RAMPercent int
	// RanksByRAM puts first the helpers that gain most for their RAM.
	RanksByRAM bool
	// Uncompressed says that the module is stored as it is, whatever the target.
	Uncompressed bool

	// PackData compresses the data. TransformTables only makes it easier for the objective to compress.
	PackData, TransformTables bool
	ZeroFilledMemory          bool
	Previous                  Following

	// Only the search sets the rest.

	// Weight, unless it is nil, takes the place of the level's weight on speed.
	Weight  *int64
	Retreat Retreat
	// DataTakesNoRAM leaves all of MaxRAM to the code.
	DataTakesNoRAM bool
	// OnlyRawSize says that nothing but the raw size of the output will be looked at.
	OnlyRawSize bool
	// EstimatesTime asks for an estimate of the slowdown, at any weight.
	EstimatesTime bool
}

// Following says how closely to follow the previous release.
type Following uint8

// The ways to follow it.
const (
	IgnorePrevious Following = iota
	// KeepNames keeps the indices of functions, globals, types and locals.
	KeepNames
	// KeepSites also gives unchanged code the sites that it had, and no others.
	KeepSites
)

// A Retreat is a way to do less, for when the first attempt does not compress well enough.
type Retreat uint8

// The retreats.
const (
	NoRetreat Retreat = iota
	// FewerRepeats raises the charges once, and LongestRepeats twice.
	FewerRepeats
	LongestRepeats
	// OnlyRename allows no helper and no global.
	OnlyRename
	// SaveRawBytes takes back what a compressed objective gives up in raw size.
	SaveRawBytes
)

// ForDownload reports whether the goal is the default for the web, under which
// the compressed size may not grow.
func (g *Goal) ForDownload() bool {
	return !g.Smallest && !g.Exhaustive && !g.Profiled && g.Weight == nil && g.compressed()
}

func (g *Goal) compressed() bool {
	return targets[g.Target].compressed && !g.Uncompressed && !g.PackData
}

// Bounded reports whether the user bounds the helpers or their RAM.
func (g *Goal) Bounded() bool { return g.MaxHelpers != nil || g.MaxRAM != nil }

// RationsHelpers reports whether something beside their bytes limits the helpers.
func (g *Goal) RationsHelpers() bool {
	return g.Bounded() || g.HelperCharge != nil || g.MaxDepth != nil || g.Target.Interpreter()
}

// Allowance returns the most that the goal lets the passes add to a file.
func (g *Goal) Allowance() Resources {
	if g.Retreat == OnlyRename {
		return Resources{}
	}
	allowance := NoLimits()
	if g.MaxHelpers != nil {
		allowance.Funcs = max(*g.MaxHelpers, 0)
	}
	if g.MaxRAM != nil {
		allowance.RAM = max(*g.MaxRAM, 0)
	}
	if g.MaxDepth != nil && *g.MaxDepth <= 0 {
		allowance.Funcs = 0
	}
	return allowance
}
