package main

// The flags that choose outline.Options, for every command that outlines.

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"wasm-outline/internal/component"
	"wasm-outline/internal/infile"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/size"
	"wasm-outline/outline"
	"wasm-outline/outline/profile"
)

// outlineFlags are the flags that decide what is outlined.
type outlineFlags struct {
	opts outline.Options // the part that flags set directly

	helperCost, maxHelpers, maxDepth countFlag
	maxRAM, fit                      sizeFlag
	profiles                         []string
	symbols                          string
}

// addTo declares the flags, in the order in which help lists them.
func (f *outlineFlags) addTo(cmd *cobra.Command) {
	flags, o := cmd.Flags(), &f.opts
	flags.SortFlags = false
	addChoiceFlag(cmd, &o.Level, "level", "O", "-Os: small, and about as fast as before; -Oz: smallest", "s", "z")
	addChoiceFlag(cmd, &o.Objective, "objective", "", "the size to minimise", "raw", "gzip", "brotli")
	flags.BoolVar(&o.Uncompressed, "uncompressed", false, "the module is stored as it is: let its compressed size grow")
	flags.Var(&f.fit, "fit", "reach this file size at the least cost in speed, or exit 3")
	flags.StringArrayVar(&f.profiles, "profile", nil, "leave alone the code that is hot in `FILE`; may be repeated")
	flags.BoolVar(&o.Renumber, "renumber", false, "give the most-called functions the shortest indices")
	flags.BoolFunc("enable-multivalue", "let helpers have several results (default: if the input does)", f.setMultiValue(outline.Enabled))
	flags.BoolFunc("disable-multivalue", "keep helpers to one result", f.setMultiValue(outline.Disabled))
	flags.StringArrayVar(&o.Keep, "keep", nil, "leave alone the functions with this `GLOB|INDEX`; may be repeated")
	flags.StringVar(&f.symbols, "symbols", "", "take names from `FILE`: an unstripped twin or an Emscripten symbol map")

	addChoiceFlag(cmd, &o.Target, "target", "", "the kind of engine that will run the module", targetNames()...)
	flags.BoolVar(&o.PackData, "pack-data", false, "store the data compressed, and unpack it at the start")
	flags.BoolVar(&o.ZeroFilledMemory, "zero-filled-memory", false, "take it that an imported memory starts at zero")
	flags.Var(&f.helperCost, "helper-cost", "charge N bytes for each helper, beyond its own")
	flags.Var(&f.maxHelpers, "max-helpers", "make at most N helpers")
	flags.Var(&f.maxRAM, "max-ram", "add at most this much to an interpreter's RAM")
	flags.Var(&f.maxDepth, "max-depth", "nest helpers at most N deep")

	flags.BoolVar(&o.Debug.StripDebug, "strip-debug", false, "drop names, DWARF and the link to a source map")
	flags.BoolVar(&o.Debug.StripDWARF, "strip-dwarf", false, "drop DWARF, and keep names")
}

// targetNames returns the word for each outline.Target.
func targetNames() []string { return []string{"compiler", "embedded", "wasm4", "contract"} }

// setMultiValue lets the last of the two flags win, as in wasm-opt.
func (f *outlineFlags) setMultiValue(p outline.Permission) func(string) error {
	return func(value string) error {
		if on, _ := strconv.ParseBool(value); !on {
			return errors.New("it takes no value; use --enable-multivalue or --disable-multivalue")
		}
		f.opts.MultiValue = p
		return nil
	}
}

// files returns the paths that options reads.
func (f *outlineFlags) files() []string {
	return append(slices.Clone(f.profiles), f.symbols)
}

// forFirmware reports whether the user has shown an interest in RAM and stack.
func (f *outlineFlags) forFirmware() bool {
	return f.opts.Target == outline.Embedded || f.maxRAM.set ||
		f.helperCost.value != nil || f.maxHelpers.value != nil || f.maxDepth.value != nil
}

// options returns the options for a module that was read from path.
func (f *outlineFlags) options(path string, module []byte) (outline.Options, error) {
	o := f.opts
	o.HelperCost, o.MaxHelpers, o.MaxDepth, o.MaxRAM = f.helperCost.value, f.maxHelpers.value, f.maxDepth.value, f.maxRAM.bound()
	if fit := f.fit.bound(); fit != nil {
		o.Fit = *fit
		if o.Fit == 0 {
			return o, errors.New("--fit needs a size above 0")
		}
	}
	for _, file := range f.profiles {
		data, err := infile.Read(file)
		if err != nil {
			return o, err
		}
		p, err := profile.Read(data)
		if err != nil {
			return o, infile.Error(file, err)
		}
		p.Name = infile.Name(file)
		o.Profiles = append(o.Profiles, p)
	}
	return o, f.readSymbols(&o, path, module)
}

func (f *outlineFlags) readSymbols(o *outline.Options, path string, module []byte) error {
	if f.symbols == "" {
		return nil
	}
	if component.Is(module) {
		return infile.Error(path, errors.New("--symbols names the functions of one module, and this is a component"))
	}
	m, err := binary.Skim(module)
	if err != nil {
		return infile.Error(path, err)
	}
	data, err := infile.Symbols(f.symbols)
	if err != nil {
		return err
	}
	symbols, err := size.ReadSymbols(data)
	if err == nil {
		err = symbols.Check(m)
	}
	if err != nil {
		return infile.Error(f.symbols, err)
	}
	o.Symbols = symbols.Funcs
	if !infile.IsBinary(data) {
		o.Debug.SymbolMap = data
	}
	return nil
}

// outlineError puts the outliner's errors in terms of flags, and tells the failed checks among them.
func outlineError(err error) error {
	if fit, ok := errors.AsType[*outline.FitError](err); ok {
		return checkFailed(fmt.Errorf("%w%s", err, remedyAdvice(fit.Remedy)))
	}
	if errors.As(err, new(*outline.VerifyError)) {
		return checkFailed(err)
	}
	return patternError("--keep", err)
}

// patternError names the flag whose pattern matched nothing. Other errors stay as they are.
func patternError(flag string, err error) error {
	miss, ok := errors.AsType[*outline.NoMatchError](err)
	switch {
	case !ok:
		return err
	case miss.Stripped && !miss.OnlyImports:
		return fmt.Errorf("%s %w; a stripped module needs --symbols", flag, err)
	}
	return fmt.Errorf("%s %w", flag, err)
}

func remedyAdvice(r *outline.Remedy) string {
	if r == nil {
		return ""
	}
	var flags []string
	if r.Renumber {
		flags = append(flags, "--renumber")
	}
	if r.PackData {
		flags = append(flags, "--pack-data")
	}
	if r.StripDebug {
		flags = append(flags, "--strip-debug")
	}
	return fmt.Sprintf("; with %s it fits, at %d", strings.Join(flags, " "), r.Size)
}
