package site

// Writing a plan, and files that are made without one.

import (
	"context"
	"slices"

	"wasm-outline/internal/fspath"
	"wasm-outline/internal/infile"
	"wasm-outline/internal/outfile"
)

// An Output is a file that its caller made, such as a report. It is compressed if its name says so.
type Output struct {
	Path   string // "-" is standard output; "" means that it was not asked for
	Data   []byte
	Binary bool // it never goes to a terminal
	// Replaces is the one input that it may overwrite, if any. Then that one's copies follow.
	Replaces string
}

// Write writes all the outputs or none, and overwrites no input. It returns notes for the user.
func Write(ctx context.Context, inputs []string, outputs ...Output) (notes []string, _ error) {
	p, err := planOutputs(ctx, outputs)
	if err != nil {
		return nil, err
	}
	return p.Notes, outfile.Write(ctx, inputs, p.outputs()...)
}

// Write writes the planned files, and the job's reports.
func (p *Plan) Write(ctx context.Context, reports ...Output) error {
	made, err := planOutputs(ctx, reports)
	if err != nil {
		return err
	}
	return outfile.Write(ctx, p.inputs(), p.withReports(made.outputs())...)
}

func planOutputs(ctx context.Context, outputs []Output) (_ *Plan, err error) {
	p := newPlan(Job{})
	for _, o := range outputs {
		f := file{to: o.Path, through: true, new: o.Data, binary: o.Binary}
		if fspath.Same(o.Path, o.Replaces) {
			if f.old, err = infile.Read(o.Path); err != nil {
				return nil, err
			}
			for _, home := range homes(o.Path) {
				f.from, f.to, f.through = home, home, false
				p.add(f)
			}
		} else if o.Path != "" {
			p.add(f)
		}
	}
	_, err = p.compressAll(ctx)
	p.account()
	return p, err
}

func (p *Plan) inputs() []string {
	inputs := slices.Clone(p.job.Inputs)
	for _, f := range p.files {
		inputs = append(inputs, f.from)
	}
	return inputs
}

func (p *Plan) outputs() (outputs []outfile.File) {
	for _, f := range p.files {
		if f.stays {
			continue
		}
		out := outfile.File{
			Path: f.to, Contents: outfile.Bytes(f.stored()), Binary: f.binary || f.newStored != nil,
			KeepTarget: !f.through, MakeFolders: p.job.OutDir != "",
		}
		if f.inPlace() {
			out.Replaces = f.from
		}
		if f.renamed != "" {
			out.Path, out.Moves = f.path(), out.Replaces
		}
		outputs = append(outputs, out)
	}
	return outputs
}

// withReports puts those first. The journal lies beside the last file, where the next job has to come upon it.
func (p *Plan) withReports(reports []outfile.File) []outfile.File {
	for i, report := range reports {
		reports[i].MakeFolders = p.job.OutDir != "" && fspath.IsWithin(report.Path, p.job.OutDir)
	}
	return append(reports, p.outputs()...)
}

// checkPlaces refuses outputs that plainly cannot be written, before the work of making them.
func (p *Plan) checkPlaces() error {
	var reports []outfile.File
	for _, path := range p.job.Reports {
		reports = append(reports, outfile.File{Path: path})
	}
	return outfile.Check(p.inputs(), p.withReports(reports)...)
}
