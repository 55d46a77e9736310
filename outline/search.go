package outline

import "context"

func (j *job) search(ctx context.Context) (*Result, error) {
	go j.gzip()
	o, err := j.attempt(ctx, newModel(&j.opts, j.input))
	if err != nil {
		return nil, err
	}
	if o.After.Code >= o.Before.Code && j.opts.Level != Exhaustive {
		if o, err = j.unchanged(ctx); err != nil {
			return nil, err
		}
	}
	if err := j.check(ctx, o); err != nil {
		return nil, err
	}
	o.Before.Gzip = j.gzip()
	return &o.Result, nil
}

func runComponent(ctx context.Context, file []byte, opts Options) (*Result, error) { return nil, nil }
func (p *program) inline(ctx context.Context) error                                { return nil }
func (f *finder) refuse(sites []int32, w *window, by Filter)                       {}

type Filter uint8

const (
	BranchFilter Filter = iota + 1
	LocalSetFilter
)
