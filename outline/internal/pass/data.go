package pass

// Data is planned before the code changes, so that an unpacker has first call on the
// allowance. The unpacker is added last, so that no pass has to know of it.

import (
	"context"

	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/host"
	"wasm-outline/outline/internal/pack"
	"wasm-outline/outline/internal/unit"
)

// downloadSegmentCharge is about the shortest run of zeros that costs gzip as much
// as the header which would replace it.
const downloadSegmentCharge = 256

// Data is what the passes do with a module's data.
type Data struct {
	// Layout is nil while the segments are the input's.
	Layout *pack.Layout
	// NotPacked says why they are not packed, if that was asked for.
	NotPacked string
	// WantsRAM says that the best layout has an unpacker or new segments.
	WantsRAM bool
}

// plan rewrites the data segments, and reserves what an unpacker needs.
func (d *Data) plan(ctx context.Context, u *unit.Unit) error {
	opts := dataOptions(u)
	plan, err := u.Input.DataPlan(ctx, u.Module, opts)
	if err != nil {
		return err
	}
	budget := dataBudget(u)
	layout, notPacked, err := plan.Choose(u.Module, budget)
	d.WantsRAM = layout != nil && layout.Needs.RAM > 0
	// The unpacker is no helper, so of the user's bounds only that on RAM holds for it.
	budget.Room.RAM = u.Allowance.RAM
	if u.Model.Goal.DataTakesNoRAM {
		budget.Room.RAM = 0
	}
	isShort := d.WantsRAM && layout.Needs.RAM > budget.Room.RAM
	if isShort {
		layout, notPacked, err = plan.Choose(u.Module, budget)
	}
	if u.Model.Goal.PackData || u.Model.Goal.TransformTables {
		d.NotPacked = notPacked
	}
	if layout != nil {
		u.Spend(cost.Resources{RAM: layout.Needs.RAM})
		u.Allowance = u.Allowance.Min(u.Input.Room.Minus(layout.Needs))
		d.useLayout(u, layout, opts)
	}
	if isShort && !u.Model.Goal.DataTakesNoRAM {
		// What is left over does not grow with the bound. If the code used it, a looser bound could give a larger file.
		u.Allowance.RAM = 0
	}
	return err
}

func dataBudget(u *unit.Unit) pack.Budget {
	// A contract pays for each segment, and some chains limit their number.
	budget := pack.Budget{Room: u.Input.Room, NoNewSegments: isContract(u)}
	if goal := &u.Model.Goal; goal.Target.Interpreter() || goal.Bounded() {
		budget.NewSegmentCharge = cost.SegmentRAM
	}
	return budget
}

func isContract(u *unit.Unit) bool {
	return u.Model.Goal.Target == cost.Contract || u.Input.Host != nil && u.Input.Host.Contract
}

func (d *Data) useLayout(u *unit.Unit, layout *pack.Layout, opts pack.Options) {
	d.Layout = layout
	d.Layout.SetData(u.Module)
	// What the check may assume comes from the options, and not from the plan.
	data := &u.Witness.Data
	data.Rewritten, data.ZeroFilled = true, opts.ZeroFilledMemory || opts.HostNamed
	data.Reused = opts.ReusedMemory
	if opts.Host != nil && opts.Host.Memory != nil {
		data.Registers = opts.Host.Memory.Registers
	}
}

func dataOptions(u *unit.Unit) pack.Options {
	goal := &u.Model.Goal
	opts := pack.Options{
		Pack: goal.PackData, Coder: pack.Quick, EndsOnly: goal.Objective != cost.Raw,
		ZeroFilledMemory: goal.ZeroFilledMemory, Host: u.Input.Host, Limits: u.Input.Limits, Previous: u.Previous(),
	}
	// Either flag is the user's word that the device gives the module a fresh memory.
	opts.ReusedMemory = goal.Target.Interpreter() && !goal.ZeroFilledMemory && !goal.PackData
	if goal.ForDownload() {
		opts.SegmentCharge = downloadSegmentCharge
	}
	switch {
	case goal.Objective != cost.Raw:
		// A host that is recognised is no browser, and may charge for a start function or run it late.
		opts.Pack, opts.Coder = goal.TransformTables || goal.Target == cost.Web && opts.Host == nil, pack.Gzip
		opts.Pack = opts.Pack && !goal.OnlyRawSize // tables keep their size
		if goal.Objective == cost.Brotli {
			opts.Coder = pack.Brotli
		}
	case isContract(u):
	case goal.Target == cost.WASM4:
		opts.Coder = pack.Smallest
		if opts.Host == nil || opts.Host.Memory != nil {
			opts.Host, opts.HostNamed = host.WASM4(), true
		}
	case goal.Target == cost.Compiler && goal.Smallest && goal.PackData:
		opts.Coder = pack.Smallest
	}
	return opts
}

// addUnpacker adds the functions that unpack the data, if that was packed.
func (d *Data) addUnpacker(_ context.Context, u *unit.Unit) error {
	if d.Layout == nil {
		return nil
	}
	funcs, err := d.Layout.AddUnpacker(u.Module)
	if err != nil {
		return err
	}
	for range funcs {
		u.Funcs = append(u.Funcs, unit.Function{Kept: true})
	}
	u.Witness.Data.Unpackers = funcs
	return u.Env.Refresh()
}
