package verify

import (
	"errors"
	"fmt"
	"strings"

	"wasm-outline/internal/slice"
	"wasm-outline/ir/interp"
)

// A Report is the outcome of Compare.
type Report struct {
	// Compared counts the calls that ended on both sides, and Trapped those of
	// them that ended in a trap.
	Compared, Trapped int
	// Evidence counts the compared calls that say something of the code in which
	// the modules differ. One that traps before that code has any effect does not.
	Evidence int
	// Unfinished counts the calls that reached a limit, and OneSided those of
	// them that did so on one side only, even with far more fuel and stack.
	Unfinished, OneSided int

	// Exports are the exported functions, Changed the functions of the first
	// module that differ in the second, and Helpers those that only the second has.
	Exports, Changed, Helpers Share

	// Notes say what could not be compared.
	Notes []string
	// Difference is the first that was found, or nil.
	Difference *Difference

	untested bool // some core module differs, and no call is evidence about it
}

// A Share says how many of some functions ran in a call that was compared.
type Share struct {
	Ran, Total int
}

func (s *Share) count(ran bool) {
	s.Total++
	if ran {
		s.Ran++
	}
}

// ErrInconclusive is in the error of a report without any call that is evidence.
var ErrInconclusive = errors.New("inconclusive: no call got far enough to compare")

// Err returns the *Difference, or ErrInconclusive, or nil where the modules agreed.
func (r *Report) Err() error {
	switch {
	case r.Difference != nil:
		return r.Difference
	case r.Evidence > 0 && !r.untested:
		return nil
	case r.Evidence > 0:
		return fmt.Errorf("%w the changed code of one of the core modules", ErrInconclusive)
	case r.Trapped > 0 && r.Trapped == r.Compared:
		return fmt.Errorf("%w: all %d trapped before any changed code had an effect", ErrInconclusive, r.Trapped)
	case r.Compared > 0:
		return fmt.Errorf("%w: in none of %d did the changed code have an effect", ErrInconclusive, r.Compared)
	case len(r.Notes) > 0:
		return fmt.Errorf("%w: %s", ErrInconclusive, strings.Join(r.Notes, "; "))
	case r.Unfinished > 0:
		return fmt.Errorf("%w: all %d ran out of fuel, stack or memory", ErrInconclusive, r.Unfinished)
	}
	return fmt.Errorf("%w: there is no start function, exported function or changed function to call", ErrInconclusive)
}

// A Difference is something that two modules do unalike.
type Difference struct {
	Module string    // which core module of a component; else empty
	What   string    // such as "result 0" or "memory 0 at 0x400"
	Names  [2]string // of the modules
	Found  [2]string // in each of them

	// Calls, made in order on new instances, show the difference at the last.
	// There are none where the modules differ before any call.
	Calls []Call
}

func (d *Difference) Error() string {
	text := fmt.Sprintf("%s differs: %s in %s, %s in %s", d.What, d.Found[0], d.Names[0], d.Found[1], d.Names[1])
	if len(d.Calls) > 0 {
		text += fmt.Sprintf(", after %s", *slice.Last(d.Calls))
	}
	if d.Module != "" {
		text = d.Module + ": " + text
	}
	return text
}

func differ(a, b any, what string, args ...any) *Difference {
	return &Difference{What: fmt.Sprintf(what, args...), Found: [2]string{fmt.Sprint(a), fmt.Sprint(b)}}
}

// A Call is a call of a function in both modules.
type Call struct {
	Export *string   // nil where it is called directly
	Funcs  [2]uint32 // its index in each module
	Name   string    // from the name section, if any
	Args   []interp.Value
	// Setup says what else it rests on: bytes in memory, and those answers of imports that are not zero.
	Setup []string
}

// String returns the call of an export as the specification's scripts write it.
func (c Call) String() string {
	var b strings.Builder
	if c.Export != nil {
		fmt.Fprintf(&b, "(invoke %q", *c.Export)
	} else {
		fmt.Fprintf(&b, "(call %d", c.Funcs[0])
		if c.Name != "" {
			fmt.Fprintf(&b, " (;%s;)", c.Name)
		}
		if c.Funcs[1] != c.Funcs[0] {
			fmt.Fprintf(&b, " (;now %d;)", c.Funcs[1])
		}
	}
	for _, v := range c.Args {
		fmt.Fprint(&b, " ", v)
	}
	return b.String() + ")"
}
