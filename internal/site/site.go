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
	"wasm-outline/outline"
)

// A Job says which modules to outline, and where they go. With neither Out nor
// OutDir, each is replaced.
type Job struct {
	Paths  []string // modules, and folders to search
	Out    string   // the output, where Paths is one module
	OutDir string   // a folder in which the outputs get their paths below the folders given

	// Options hold for each module. Progress is told of the whole job.
	Options outline.Options
	Side    SideFiles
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
	entries []infile.Entry            // all files under the paths
	byReal  map[string][]infile.Entry // those, by where they lead
	files   []*file                   // in the order of writing
	planned *set.Set[route]
	linkers linkers
}

func newPlan(job Job) *Plan {
	return &Plan{
		job: job, Renamed: map[string]string{},
		byReal: map[string][]infile.Entry{}, planned: set.New[route](0), linkers: linkers{},
	}
}

// Open undoes any earlier job that was killed, and reads the modules.
func Open(job Job) (*Plan, error) {
	p := newPlan(job)
	if err := p.walk(); err != nil {
		return nil, err
	}
	for _, e := range infile.Modules(p.entries) {
		if err := p.open(e); err != nil {
			return nil, err
		}
	}
	p.dropExternalDWARF()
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
		if p.job.OutDir == "" && (e.Root == "" || outfile.IsHidden(e.Name)) {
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
	for _, m := range p.Modules {
		if err := p.planModule(m); err != nil {
			return err
		}
	}
	if err := p.checkPlaces(); err != nil {
		return err
	}
	if err := p.spareRecorded(ctx); err != nil {
		return err
	}
	if err := p.outlineAll(ctx); err != nil {
		return err
	}
	if err := p.follow(ctx); err != nil {
		return err
	}
	p.account()
	return nil
}
