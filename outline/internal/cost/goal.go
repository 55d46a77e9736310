package cost

// From what the user asks for to the model's numbers.

import (
	"wasm-outline/internal/tuning"
	"wasm-outline/ir"
)

// A Metric is a way to measure a file.
type Metric uint8

// The metrics.
const (
	Raw Metric = iota
	Gzip
	Brotli
)

// A Goal is the part of the user's options that sets the model.
type Goal struct {
	Smallest, Exhaustive bool
	Target               Target
	Objective            Metric
	Profiled             bool
	Renumber             bool
	// Helpers have several results if MultiValue is set, or if MultiValueIfUsed
	// is, the target allows them and the module has such a type.
	MultiValue, MultiValueIfUsed bool
	// Nil leaves each of these to the target.
	HelperCharge, MaxDepth *int
	// Rationed says that the user bounds the helpers or their RAM.
	Rationed bool
	// Fit says that there is a size to reach.
	Fit bool

	// Uncompressed says that the module is stored as it is, whatever the target.
	Uncompressed bool

	PackData, ZeroFilledMemory bool
}

// ForDownload reports whether the goal is the default for the web, under which
// the compressed size may not grow.
func (g *Goal) ForDownload() bool {
	return !g.Smallest && !g.Exhaustive && !g.Profiled && g.compressed()
}

func (g *Goal) compressed() bool {
	return targets[g.Target].compressed && !g.Uncompressed && !g.PackData
}

// RationsHelpers reports whether something beside their bytes limits the helpers.
func (g *Goal) RationsHelpers() bool {
	return g.Rationed || g.HelperCharge != nil || g.MaxDepth != nil || g.Target.Interpreter()
}

// New returns the model for a module, which may be skimmed. It leaves Allowance empty.
func New(goal Goal, tuned tuning.Parameters, module *ir.Module) Model {
	target := &targets[goal.Target]
	m := Model{
		CallCost: target.callCost, SpillCost: target.spillCost, ExitCost: target.exitCost,
		MaxDepth: target.maxDepth, MaxResults: 1, Renumber: goal.Renumber,
		Naming: namingFor(&goal, &tuned), goal: goal, tuned: tuned, codeBytes: module.CodeSize(),
	}
	if goal.MaxDepth != nil {
		m.MaxDepth = *goal.MaxDepth
	}
	if goal.MultiValue || goal.MultiValueIfUsed && target.multiValue && usesMultiValue(module) {
		m.MaxResults = multiResults
	}
	if goal.Smallest || goal.Exhaustive {
		m.IgnoreSpeed()
	} else {
		m.mindSpeed()
	}
	if goal.Exhaustive {
		m.Exhaustive, m.Rounds = true, plainRounds(3)
	}
	return m
}

// Goal returns what the model was made for.
func (m *Model) Goal() Goal { return m.goal }

// The distances at which the compressors find a match.
const (
	gzipWindow   = 32 << 10
	brotliWindow = 4 << 20
)

func namingFor(goal *Goal, tuned *tuning.Parameters) (n Naming) {
	target := &targets[goal.Target]
	switch {
	case goal.Objective == Gzip:
		n = Naming{Sweeps: gzipSweeps, Spare: tuned.Spare, Window: gzipWindow}
	case goal.Objective == Brotli:
		n = Naming{Sweeps: brotliSweeps, Spare: tuned.Spare, Window: brotliWindow}
	case goal.Exhaustive:
		n = Naming{Sweeps: 2, Spare: tuned.Spare, Window: brotliWindow}
	case goal.compressed() && !goal.Smallest:
		n = Naming{Sweeps: 1, Spare: tuned.Spare, Window: brotliWindow}
	}
	n.SpareHeatPercent = tuned.SpareHeatPercent
	if goal.Objective != Raw {
		n.SpareHeatPercent = tuned.ObjectiveSpareHeatPercent
	}
	if !target.compressed || goal.Rationed {
		n.Spare = 0
	}
	return n
}

// meteredWeight is the weight with a profile, where each instruction costs its full
// price: no engine inlines a helper, or hides a call behind other work. It keeps the
// added work under 1% even if every site only just pays. Code that the profile never
// saw still has a share of the estimated heat, so it is treated about as without one.
const meteredWeight = 640

// With these sweeps a run takes under five times as long as the brotli command at its best
// level.
const gzipSweeps, brotliSweeps = 32, 28

// AtDefaultLevel makes m the model that its goal gives at the default level.
func (m *Model) AtDefaultLevel() {
	m.goal.Smallest = false
	m.Naming = namingFor(&m.goal, &m.tuned)
	m.mindSpeed()
}

func (m *Model) mindSpeed() {
	tuned := &m.tuned
	m.Weight, m.Rounds, m.Charges = int64(tuned.Weight), plainRounds(2), Charges{}
	if m.goal.Profiled {
		m.Weight, m.Rounds = int64(tuned.ProfiledWeight), lightRounds()
	} else if m.goal.ForDownload() {
		m.Charges, m.ZerosPercent = downloadCharges(tuned), tuned.ZerosPercent
	}
	m.Charges.PerHelper += m.codeBytes / tuned.CodePerCharge
	m.Recursion = KeepShortCycles
	if m.goal.Profiled && !targets[m.goal.Target].optimises {
		m.Weight = meteredWeight
	}
	m.applyGoal()
}

// IgnoreSpeed makes m the model of -Oz.
func (m *Model) IgnoreSpeed() {
	m.Weight, m.Rounds, m.Charges = 0, thoroughRounds(), Charges{}
	m.Recursion, m.ZerosPercent = MoveAnyCall, 0
	smallest := m.goal
	smallest.Smallest = true
	m.Naming = namingFor(&smallest, &m.tuned)
	m.applyGoal()
}

// applyGoal sets what holds at every level.
func (m *Model) applyGoal() {
	if m.goal.Objective != Raw {
		m.preferCompressed(m.goal.Objective)
	}
	if m.goal.Target.Interpreter() {
		m.Recursion, m.Rounds = KeepAllCycles, plainRounds(3)
		if !m.goal.Rationed { // or else the allowance takes the place of the charges
			m.Charges.PerHelper = max(m.Charges.PerHelper, HelperRAM)
			m.Charges.Global = max(m.Charges.Global, GlobalRAM)
		}
	}
	if m.goal.HelperCharge != nil {
		m.Charges.PerHelper = min(*m.goal.HelperCharge, ir.MaxModuleBytes)
	}
}

// preferCompressed charges as if only a compressed size counted. Few helpers
// pay then, so each may cost more time, and two rounds find them all.
func (m *Model) preferCompressed(by Metric) {
	own := m.Charges.PerHelper
	m.Charges, m.Rounds = objectiveCharges(&m.tuned, by), plainRounds(2)
	// In a small module the compressor has fewer matches to lose.
	const codePerCharge = 200
	m.Charges.PerHelper = max(min(m.Charges.PerHelper, m.tuned.HelperCharge+m.codeBytes/codePerCharge), own)
	m.Weight = min(m.Weight, int64(m.tuned.ObjectiveWeight))
	if !m.goal.PackData {
		m.ZerosPercent = objectiveZeros
	}
	m.AnyIndex = m.Renumber
}

// The percentages of the raw saving that may go to zeros, where the compressed size is the
// objective and where it would have grown. Go's linker leaves enough gaps to use them up.
const objectiveZeros, retreatZeros = 90, 50

// Retreat raises the charges by some steps, for code on which they were too low.
func (m *Model) Retreat(steps int) {
	const factor = 4
	c := &m.Charges
	for range steps {
		c.PerSite, c.PerHelper, c.Global = factor*c.PerSite/2, factor*c.PerHelper, factor*factor*c.Global
		c.BodyPercent, c.LeftoverPercent = factor*c.BodyPercent/2, factor*c.LeftoverPercent
	}
	m.Naming.Spare, m.ZerosPercent = 0, retreatZeros
}

// SaveRawBytes takes back what a compressed objective gives up in raw size.
func (m *Model) SaveRawBytes() { m.Charges, m.AnyIndex = downloadCharges(&m.tuned), false }

// OnlyRename allows no helper and no global.
func (m *Model) OnlyRename() { m.Allowance, m.Naming.Spare, m.AnyIndex = Resources{}, 0, false }

// IgnoreRAM drops the charges for RAM that the user did not ask for.
func (m *Model) IgnoreRAM() {
	if m.goal.HelperCharge == nil {
		m.Charges.PerHelper = 0
	}
	m.Charges.Global = 0
}

// SetWeight changes the weight on speed, and takes enough rounds to make the most of it.
func (m *Model) SetWeight(weight int64) {
	m.Weight = weight
	if !m.goal.Target.Interpreter() {
		m.Rounds = thoroughRounds()
		if weight > 0 {
			m.Rounds = lightRounds()
		}
	}
}

// SetRent sets the rent. That does the work of the early rounds which ask less of a helper.
func (m *Model) SetRent(rent Rent) {
	m.Rent = rent
	const typicalParams, fewestRounds = 3, 3
	charge := rent.For(Helper(typicalParams)).WholeBytes()
	for len(m.Rounds) > fewestRounds && m.Rounds[fewestRounds].HelperCharge < charge {
		m.Rounds = m.Rounds[1:]
	}
}

// usesMultiValue reports whether an engine needs multi-value to load m: one
// without it refuses a type with several results even where nothing uses it.
func usesMultiValue(m *ir.Module) bool {
	for i := range m.Types {
		if len(m.Types[i].Results) > 1 {
			return true
		}
	}
	return false
}
