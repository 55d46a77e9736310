package main

// The flags that choose outline.Options, for every command that outlines.

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"wasm-outline/internal/component"
	"wasm-outline/internal/infile"
	"wasm-outline/internal/site"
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
	symbols, previous                string
}

func (f *outlineFlags) addTo(cmd *cobra.Command) {
	flags, o := cmd.Flags(), &f.opts
	addChoiceFlag(cmd, &o.Level, "level", "O", "-Os: small, and about as fast as before; -Oz: smallest", "s", "z")
	addChoiceFlag(cmd, &o.Objective, "objective", "", "the size to minimise", "raw", "gzip", "brotli")
	flags.BoolVar(&o.Uncompressed, "uncompressed", false, "the module is stored as it is: let its compressed size grow")
	flags.Var(&f.fit, "fit", "reach this file size at the least cost in speed, or exit 3")
	flags.StringArrayVar(&f.profiles, "profile", nil, "leave alone the code that is hot in `FILE`; may be repeated")
	flags.StringVar(&f.previous, "previous", "", "make the update from `PATH`, which was shipped last, small")
	flags.BoolVar(&o.Renumber, "renumber", false, "give the most-called functions the shortest indices")
	flags.BoolFunc("enable-multivalue", "let helpers have several results (default: if the input does)",
		f.setMultiValue(outline.Enabled))
	flags.BoolFunc("disable-multivalue", "keep helpers to one result", f.setMultiValue(outline.Disabled))
	flags.StringArrayVar(&o.Keep, "keep", nil, "leave alone the functions with this `GLOB|INDEX`; may be repeated")
	flags.StringVar(&f.symbols, "symbols", "", "take names from `FILE`: an unstripped twin or an Emscripten symbol map")

	addChoiceFlag(cmd, &o.Target, "target", "", "where the module will run; web gives the least download",
		targetNames()...)
	flags.BoolVar(&o.PackData, "pack-data", false, "store the data compressed, and unpack it at the start")
	flags.BoolVar(&o.ZeroFilledMemory, "zero-filled-memory", false, "memory starts at zero: drop zeros from data")
	flags.Var(&f.helperCost, "helper-cost", "charge N bytes for each helper, beyond its own")
	flags.Var(&f.maxHelpers, "max-helpers", "make at most N helpers")
	flags.Var(&f.maxRAM, "max-ram", "add at most this much to an interpreter's RAM")
	flags.Var(&f.maxDepth, "max-depth", "nest helpers at most N deep")

	flags.BoolVar(&o.Debug.StripDebug, "strip-debug", false, "drop names, DWARF and the link to a source map")
	flags.BoolVar(&o.Debug.StripDWARF, "strip-dwarf", false, "drop DWARF, and keep names")
}

// targetNames returns the word for each outline.Target.
func targetNames() []string {
	return []string{"compiler", "embedded", "wasm4", "contract", "web", "js"}
}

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

// forFirmware reports whether the user has shown an interest in RAM and stack.
func (f *outlineFlags) forFirmware() bool {
	return f.opts.Target == outline.Embedded ||
		cmp.Or(f.maxRAM.value, f.helperCost.value, f.maxHelpers.value, f.maxDepth.value) != nil
}

// options returns the options for a module that was read from path.
func (f *outlineFlags) options(path string, module []byte) (outline.Options, error) {
	o := f.opts.Implied()
	o.HelperCost, o.MaxHelpers = f.helperCost.value, f.maxHelpers.value
	o.MaxDepth, o.MaxRAM = f.maxDepth.value, f.maxRAM.value
	if fit := f.fit.value; fit != nil {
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
	m, err := binary.Skim(module)
	if component.Is(module) {
		err = errors.New("--symbols names the functions of one module, and this is a component")
	}
	if err != nil {
		return infile.Error(path, err)
	}
	data, err := infile.Binary(f.symbols)
	if err != nil {
		return err
	}
	symbols, err := size.ReadSymbols(data)
	if err != nil {
		return infile.Error(f.symbols, err)
	}
	o.Symbols = symbols.Funcs
	if !infile.IsBinary(data) {
		o.Debug.SymbolMap = data
	}
	return infile.Error(f.symbols, symbols.Check(m))
}

// outlineError puts the outliner's errors in terms of flags, and tells the failed checks among them.
func outlineError(err error) error {
	switch fit, unfit := errors.AsType[*outline.FitError](err); {
	case unfit:
		return checkFailed(fmt.Errorf("%w%s%s", err, remedyAdvice(fit.Remedy), remedyAdvice(fit.Raised)))
	case errors.As(err, new(*outline.VerifyError)):
		return checkFailed(err)
	case errors.Is(err, site.ErrNoSourceMap):
		return fmt.Errorf("%w; name one with --input-source-map", err)
	case errors.Is(err, site.ErrWhoseSymbols):
		return fmt.Errorf("%w; give it with --symbols, or name it after its module", err)
	}
	return patternError("--keep", err)
}

// patternError names the flag whose pattern matched nothing. Other errors stay as they are.
func patternError(flag string, err error) error {
	miss, ok := errors.AsType[*outline.NoMatchError](err)
	if !ok {
		return err
	}
	text := strings.Replace(err.Error(), miss.Error(), flag+" "+miss.Error(), 1) // after the file's name
	if miss.Stripped && !miss.OnlyImports {
		text += "; a stripped module needs --symbols"
	}
	return errors.New(text)
}

func remedyAdvice(r *outline.Remedy) string {
	if r == nil {
		return ""
	}
	var flags []string
	switches := map[string]bool{"--renumber": r.Renumber, "--pack-data": r.PackData, "--strip-debug": r.StripDebug}
	for flag, on := range switches {
		if on {
			flags = append(flags, flag)
		}
	}
	bounds := map[string]*int{"--max-helpers": r.MaxHelpers, "--max-ram": r.MaxRAM, "--max-depth": r.MaxDepth}
	for flag, bound := range bounds {
		if bound != nil {
			flags = append(flags, fmt.Sprint(flag, " ", *bound))
		}
	}
	slices.Sort(flags)
	return fmt.Sprintf("; with %s it fits, at %d", strings.Join(flags, " "), r.Size)
}
