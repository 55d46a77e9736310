package outline

import (
	"context"
	"errors"
	"fmt"
)

// ErrInternal is in the chain of each error that is a bug in this package, and no fault of the input.
var ErrInternal = errors.New("internal error")

// internalError marks an error as one, unless the context has ended and so caused it.
func internalError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("%w: %w", ErrInternal, err)
}

// A FitError says that Options.Fit is out of reach.
type FitError struct {
	Wanted, Smallest int
	// Remedy has options that were tried too, and with which the file would fit.
	// It is nil if none would do.
	Remedy *Remedy
	// Raised is the like, but raises at least one bound.
	Raised *Remedy
}

// A Remedy says which options to turn on, and what size they reach.
type Remedy struct {
	Renumber, PackData, StripDebug bool
	// These are the bounds to raise, each to at most twice what it takes. Nil leaves one as it is.
	MaxHelpers, MaxRAM, MaxDepth *int
	Size                         int
}

func (e *FitError) Error() string {
	return fmt.Sprintf("cannot fit %d bytes: the smallest size reached is %d", e.Wanted, e.Smallest)
}

// A NoMatchError says that a pattern stands for no defined function.
type NoMatchError struct {
	Pattern string
	// OnlyImports says that it matches imports, which have no code.
	OnlyImports bool
	// Stripped says that no function has a name, but for exports.
	Stripped bool
}

func (e *NoMatchError) Error() string {
	if e.OnlyImports {
		return fmt.Sprintf("%q matches only imported functions, which have no code", e.Pattern)
	}
	return fmt.Sprintf("%q matches no function's index, name or export", e.Pattern)
}

// A VerifyError says that Options.Verify found a difference, or could not tell.
type VerifyError struct {
	Cause error
}

func (e *VerifyError) Error() string { return "verify: " + e.Cause.Error() }

func (e *VerifyError) Unwrap() error { return e.Cause }
