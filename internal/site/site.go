// Package site outlines modules where they lie, and keeps true the files that
// belong with them: side files, compressed copies, and the pages, scripts and
// manifests that record their digests and names.
//
// It plans, checks and then writes. [Open] finds the modules. [Plan.Outline] works
// out every file that will change, and refuses if a folder would be left with a
// record of something that is gone. [Plan.Write] writes all files or none.
package site

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/go-set/v3"

	"wasm-outline/internal/fspath"
	"wasm-outline/internal/infile"
	"wasm-outline/internal/outfile"
)

// A Job says which modules to outline, and where they go. With neither Out nor
// OutDir, each is replaced.
type Job struct {
	Paths  []string // modules, and folders to search
	Out    string   // the output, where Paths is one module
	OutDir string   // a folder in which the outputs get their paths below the folders given
	Side   SideFiles
	// Previous is the module or the folder that was shipped last, for Plan.ReadPrevious.
	Previous string
	// Inputs are files that the caller has read, and Reports those that it will pass to Plan.Write.
	Inputs, Reports []string
}

// A Plan is the files that a job will write.
type Plan struct {
	Modules []*Module

	// Outline sets these.
	Mended  []string          // the files that are written only because they record another
	Renamed map[string]string // the new path for each old one
	Notes   []string

	job     Job
	named   []string                  // the job's Inputs, before the plan adds to them
	entries []infile.Entry            // all files under the paths
	byReal  map[string][]infile.Entry // those, by where they lead
	files   []*file                   // in the order of writing
	planned *set.Set[[2]string]       // their routes
	claims  map[string]claims         // by folder
}

func newPlan(job Job) *Plan {
	return &Plan{
		job: job, named: slices.Clone(job.Inputs), Renamed: map[string]string{},
		byReal: map[string][]infile.Entry{}, planned: set.New[[2]string](0), claims: map[string]claims{},
	}
}

func (p *Plan) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(p.Notes, note) {
		p.Notes = append(p.Notes, note)
	}
}

// Open undoes any earlier job that was killed, and reads the modules.
func Open(ctx context.Context, job Job) (*Plan, error) {
	p := newPlan(job)
	if err := p.walk(); err != nil {
		return nil, err
	}
	var scripts []infile.Entry
	for _, e := range slices.DeleteFunc(infile.Modules(p.entries, true), p.isShipped) {
		isNamed := func(path string) bool { return fspath.Same(path, e.Path) }
		if infile.HasScriptName(e.Path) && !slices.ContainsFunc(job.Paths, isNamed) {
			scripts = append(scripts, e)
		} else if err := p.open(e); err != nil {
			return nil, err
		}
	}
	if err := p.noteScripts(ctx, scripts); err != nil {
		return nil, err
	}
	// A module's external DWARF looks like a module too.
	dwarf := set.FromFunc(p.Modules, func(m *Module) string { return fspath.Real(m.dwarf) })
	p.Modules = slices.DeleteFunc(p.Modules, func(m *Module) bool { return dwarf.Contains(fspath.Real(m.In)) })
	switch {
	case len(p.Modules) > 0:
		return p, nil
	case len(p.Notes) > 0:
		return nil, fmt.Errorf("nothing to outline, since %s", p.Notes[0])
	}
	return nil, infile.Error(strings.Join(job.Paths, ", "), infile.ErrNoModules)
}

// walk lists the files under the job's paths, but for those that an earlier job wrote to OutDir.
func (p *Plan) walk() (err error) {
	if p.entries, err = infile.Walk(p.job.Paths...); err != nil {
		return err
	}
	for _, e := range p.entries {
		if e.Root == "" || outfile.IsHidden(e.Name) {
			if err := outfile.Recover(e.Real); err != nil {
				return err
			}
		}
	}
	if slices.ContainsFunc(p.entries, func(e infile.Entry) bool { return outfile.IsHidden(e.Name) }) {
		p.entries, err = infile.Walk(p.job.Paths...)
	}
	p.entries = slices.DeleteFunc(p.entries, func(e infile.Entry) bool {
		out := p.job.OutDir
		isOutput := out != "" && e.Root != "" && fspath.IsWithin(e.Path, out) && !fspath.IsWithin(e.Root, out)
		return isOutput || outfile.IsHidden(e.Name)
	})
	for _, e := range p.entries {
		p.byReal[e.Real] = append(p.byReal[e.Real], e)
	}
	return err
}

// destination returns where a file's successor goes. It is "" where that would,
// by a link, change a file that was not given.
func (p *Plan) destination(e infile.Entry) string {
	to := e.Path
	if p.job.Out != "" {
		to = p.job.Out
	} else if p.job.OutDir != "" {
		to = fspath.In(p.job.OutDir, filepath.FromSlash(e.Name))
	}
	isGiven := func(path string) bool { return fspath.IsWithin(e.Real, path) }
	if e.Linked && !slices.ContainsFunc(p.job.Paths, isGiven) && fspath.Same(e.Path, to) {
		return ""
	}
	return to
}

// Outline makes the plan, and checks it. It writes nothing.
func (p *Plan) Outline(ctx context.Context) error {
	// Reports go first: the journal lies beside the last file, where the next job has to come upon it.
	for _, path := range p.job.Reports {
		p.add(file{to: path, through: true, made: []byte{}, new: []byte{}})
	}
	for _, m := range p.Modules {
		if err := p.planModule(m); err != nil {
			return err
		}
	}
	for _, step := range []func(context.Context) error{p.checkPlaces, p.spareRecorded, p.outlineAll, p.follow} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	p.account()
	return nil
}

// checkPlaces refuses outputs that plainly cannot be written, before the work of making them.
func (p *Plan) checkPlaces(context.Context) error {
	inputs, outputs := p.transfer()
	return outfile.Check(inputs, outputs...)
}

// Write writes the planned files, and the contents for each of the job's reports.
func (p *Plan) Write(ctx context.Context, reports ...[]byte) error {
	for i, report := range reports {
		p.files[i].new = report
	}
	if _, err := p.compressAll(ctx); err != nil {
		return err
	}
	inputs, outputs := p.transfer()
	return outfile.Write(ctx, inputs, outputs...)
}

// An Output is a file that is made without outlining. It is compressed if its name says so.
type Output struct {
	Path   string // "-" is standard output
	Data   []byte
	Binary bool // it never goes to a terminal
	// Replaces is the one input that it may overwrite, if any. Then that one's copies follow.
	Replaces string
}

// Write writes all the outputs or none, and overwrites no other input. It returns notes for the user.
func Write(ctx context.Context, inputs []string, outputs ...Output) (notes []string, err error) {
	p := newPlan(Job{Inputs: inputs})
	for _, o := range outputs {
		f := file{to: o.Path, through: true, new: o.Data, binary: o.Binary}
		if fspath.Same(o.Path, o.Replaces) {
			f.from, f.to, f.through = fspath.Target(o.Path), fspath.Target(o.Path), false
			if f.old, err = infile.Read(o.Path); err != nil {
				return nil, err
			}
		}
		p.add(f)
	}
	p.account()
	return p.Notes, p.Write(ctx)
}
