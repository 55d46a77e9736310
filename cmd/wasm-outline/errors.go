package main

// How an error reaches the user: as one printable line and an exit code.

import (
	"errors"

	"wasm-outline/ir"
	"wasm-outline/outline"
)

// The exit codes.
const (
	exitOK          = 0
	exitError       = 1
	exitBug         = 2 // as for a Go panic
	exitCheckFailed = 3
	exitInterrupted = 130 // what a shell reports for Ctrl-C
)

var errInterrupted = errors.New("interrupted; no file was written")

type checkError struct{ error }

func (e checkError) Unwrap() error { return e.error }

// checkFailed marks err as a check that ran and failed, such as a budget,
// which exits 3. It keeps nil.
func checkFailed(err error) error {
	if err == nil {
		return nil
	}
	return checkError{err}
}

func exitCode(err error) int {
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, errInterrupted):
		return exitInterrupted
	case errors.Is(err, outline.ErrInternal):
		return exitBug
	case errors.As(err, new(checkError)):
		return exitCheckFailed
	}
	return exitError
}

// message returns err as one line. File names and a module's own text end up
// in errors, so line breaks and terminal controls are escaped.
func message(err error) string {
	return ir.Printable(err.Error())
}
