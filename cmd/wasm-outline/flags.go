package main

// Kinds of flag that several commands share.

import (
	"strconv"
)

// A sizeFlag is a number of bytes, typed as in "64KiB" or "1.5 MB".
// Declare one with cmd.Flags().Var(&f, name, usage).
type sizeFlag struct {
	bytes int64
	set   bool
}

func (f *sizeFlag) Type() string { return "SIZE" }

func (f *sizeFlag) String() string {
	if !f.set {
		return ""
	}
	return strconv.FormatInt(f.bytes, 10)
}

func (f *sizeFlag) Set(s string) (err error) {
	f.bytes, err = strconv.ParseInt(s, 10, 64)
	f.set = err == nil
	return err
}
