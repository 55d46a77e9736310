package main

// The main job accepts the flags that a build already gives to wasm-opt, so
// that one variable can serve both. Most are not needed here: every feature is
// read without asking, and debug information is kept unless it is stripped.

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// anyFeature is the one flag that all of wasm-opt's feature flags stand for.
const anyFeature = "all-features"

func acceptWasmOptFlags(flags *pflag.FlagSet) {
	flags.BoolP("debuginfo", "g", false, "no effect, like wasm-opt's other --enable-* and --disable-* flags")
	flags.Bool(anyFeature, false, "")
	flags.Lookup(anyFeature).Hidden = true
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		verb, feature, _ := strings.Cut(name, "-")
		switch {
		case name == "mvp-features", name == "detect-features":
			return anyFeature
		case verb != "enable" && verb != "disable":
		case nearWords(feature, []string{"multivalue"}) == nil:
			// The one feature that matters here must not be ignored for a typing error.
			return anyFeature
		}
		return pflag.NormalizedName(name)
	})
}

// respell gives long names to wasm-opt's flags of one dash and several letters,
// of which -osm would otherwise be read as -o sm.
func respell(args []string) []string {
	long := map[string]string{
		"-ism": "--input-source-map", "-osm": "--output-source-map", "-osu": "--output-source-map-url",
		"-all": "--all-features", "-mvp": "--mvp-features",
	}
	args = slices.Clone(args)
	for i, arg := range args {
		if arg == "--" {
			break
		}
		if name, _, _ := strings.Cut(arg, "="); long[name] != "" {
			args[i] = long[name] + arg[len(name):]
		}
	}
	return args
}
