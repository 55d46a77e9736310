package outline

// What else would make a file fit.

import (
	"context"

	"wasm-outline/outline/internal/cost"
)

// fitError describes a size that is out of reach, given the smallest that was reached.
func (f *inputFile) fitError(ctx context.Context, smallest int) error {
	e := &FitError{Wanted: f.opts.Fit, Smallest: smallest}
	stripping := f.opts
	stripping.Debug.StripDebug = true
	stripped, err := open(ctx, f.bytes, stripping)
	if err != nil {
		return err
	}
	s := remedySearch{ctx: ctx, file: f, stripped: stripped}
	flags := Remedy{Renumber: true, StripDebug: true, PackData: f.opts.Objective == Raw}
	e.Remedy = s.least(flags)

	bounds := flags
	for i, bound := range bounds.bounds() {
		if *f.opts.bounds()[i] != nil {
			*bound = new(noBound)
		}
	}
	if bounds != flags {
		if r := s.least(bounds); r != nil && (r.MaxHelpers != nil || r.MaxRAM != nil || r.MaxDepth != nil) {
			e.Raised = r
		}
	}
	if s.err != nil {
		return s.err
	}
	return e
}

// noBound is a bound that no module reaches.
const noBound = 1 << 30

func (r *Remedy) bounds() [3]**int  { return [...]**int{&r.MaxDepth, &r.MaxHelpers, &r.MaxRAM} }
func (o *Options) bounds() [3]**int { return [...]**int{&o.MaxDepth, &o.MaxHelpers, &o.MaxRAM} }

type remedySearch struct {
	ctx            context.Context
	file, stripped *inputFile
	err            error // the first; nothing reaches after it
}

// least takes from a remedy all that it can do without. It returns nil if even the whole does not reach the size.
func (s *remedySearch) least(r Remedy) *Remedy {
	if !s.reaches(r) {
		return nil
	}
	for _, flag := range []*bool{&r.StripDebug, &r.PackData, &r.Renumber} {
		if *flag {
			*flag = false
			*flag = !s.reaches(r)
		}
	}
	for i, bound := range r.bounds() {
		if *bound == nil {
			continue
		}
		*bound = nil
		for n := **s.file.opts.bounds()[i]; s.err == nil && n < noBound && !s.reaches(r); {
			n = max(2*n, 1)
			*bound = new(n)
		}
	}
	file, goal := s.with(r)
	best, err := file.newSearch().Fit(s.ctx, goal, file.opts.Fit)
	if err != nil {
		s.err = err
		return nil
	}
	r.Size = best.Size(goal.Objective)
	return &r
}

func (s *remedySearch) reaches(r Remedy) (reached bool) {
	file, goal := s.with(r)
	if failedAlready := file == s.file && goal == file.opts.goal(); s.err == nil && !failedAlready {
		reached, s.err = file.newSearch().Reaches(s.ctx, goal, file.opts.Fit)
	}
	return reached
}

func (s *remedySearch) with(r Remedy) (*inputFile, cost.Goal) {
	opts := s.file.opts
	opts.Renumber, opts.PackData = opts.Renumber || r.Renumber, opts.PackData || r.PackData
	for i, bound := range r.bounds() {
		if *bound != nil {
			*opts.bounds()[i] = *bound
		}
	}
	if r.StripDebug {
		return s.stripped, opts.goal()
	}
	return s.file, opts.goal()
}
