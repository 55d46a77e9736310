package main

// The main job's command line.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"wasm-outline/internal/fspath"
	"wasm-outline/internal/infile"
	"wasm-outline/internal/site"

	"github.com/spf13/cobra"
)

// A shrinkJob is the command line of the main job.
type shrinkJob struct {
	outlining outlineFlags
	site.Job
	json, functionMap string
	inPlace, quiet    bool
}

func newShrinkCommand() *cobra.Command {
	job := new(shrinkJob)
	cmd := &cobra.Command{
		Use:   "wasm-outline IN -o OUT",
		Short: "Make a WebAssembly module smaller by moving repeated code into new functions",
		Long: `wasm-outline makes a linked WebAssembly module or component smaller by moving
repeated code into new functions, called helpers. Every run checks that the
output behaves as the input does, before it writes.

Run it after wasm-opt, wasm-bindgen and Asyncify, and before metering, hashing,
signing and compression. IN may be binary or text, OUT may be IN, and - is
standard input or output. A name that ends in .gz, .br or .zst is compressed.

With --in-place or --out-dir it takes several files, or folders to search. In a
folder it also updates the digests, hashed names and compressed copies of what
it changes. If anything fails, nothing is written. A script or page that is
named has the modules in its strings outlined.

It exits 0 on success, 1 on an error, 2 on a bug and 3 when a check fails.`,
		Example: `  # Smaller, and about as fast as before
  wasm-outline app.wasm -o app.small.wasm

  # Every module of a web build, for the least download
  wasm-outline dist --in-place --target web

  # The next release, as a small update to the last
  wasm-outline dist --in-place --target web --previous shipped

  # As small as it gets, in place
  wasm-outline app.wasm -o app.wasm -Oz --renumber

  # Nearly as small, with the hot code left alone
  wasm-outline app.wasm -o app.small.wasm --profile app.cpuprofile

  # Firmware for an interpreter, which has to fit its flash slot
  wasm-outline fw.wasm -o fw.small.wasm --target embedded --fit 64KiB

  # In a pipe
  wasm-opt -Oz app.wasm -o - | wasm-outline - -o - --objective gzip | gzip -9 > app.wasm.gz`,
		Args:    job.checkArgs,
		PreRunE: func(*cobra.Command, []string) error { return job.checkSideFlags() },
		RunE: func(cmd *cobra.Command, paths []string) error {
			return outlineError(writeError(job.run(cmd, paths)))
		},
		// Cobra offers the commands; files are wanted beside them.
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault),
	}
	flags := cmd.Flags()
	flags.StringVarP(&job.Out, "output", "o", "", "write the module to `OUT`; as text if that ends in .wat")
	flags.BoolVar(&job.inPlace, "in-place", false, "replace each module under the paths given")
	flags.StringVar(&job.OutDir, "out-dir", "", "write each module under the paths given to `DIR`")
	job.outlining.addTo(cmd)
	flags.StringVar(&job.Side.SourceMap, "input-source-map", "",
		"read the source map from `FILE` (default: the one beside IN that it names)")
	flags.StringVar(&job.Side.OutSourceMap, "output-source-map", "", "write the source map to `FILE` (default OUT.map)")
	flags.StringVar(&job.Side.SourceMapURL, "output-source-map-url", "", "the `URL` by which OUT names its source map")
	flags.StringVar(&job.Side.OutSymbols, "output-symbols", "",
		"write the symbol map of --symbols to `FILE` (default with --renumber: OUT.symbols)")
	flags.BoolVar(&job.outlining.opts.Verify, "verify", false,
		"also run both modules in the interpreter, and exit 3 unless they agree")
	flags.StringVar(&job.functionMap, "function-map", "",
		"write each function's new index and each helper's sites to `FILE`")
	flags.StringVar(&job.json, "json", "", "write the summary to `FILE` as JSON")
	flags.BoolVarP(&job.quiet, "quiet", "q", false, "print nothing but errors")
	acceptWasmOptFlags(flags)
	return cmd
}

func (j *shrinkJob) takesMany() bool { return j.inPlace || j.OutDir != "" }

func (j *shrinkJob) checkArgs(cmd *cobra.Command, args []string) error {
	pipe := slices.IndexFunc(args, func(path string) bool { return fspath.IsStream(path) && !fspath.IsFolder(path) })
	switch {
	case j.inPlace && j.OutDir != "", j.takesMany() && j.Out != "":
		return errors.New("give only one of -o, --in-place and --out-dir")
	case j.OutDir == stdio, j.OutDir == "" && cmd.Flags().Changed("out-dir"):
		return errors.New("--out-dir needs the name of a folder")
	case j.takesMany() && len(args) == 0:
		return errors.New("missing the files or folders to outline")
	case j.takesMany() && pipe >= 0:
		return fmt.Errorf("%s has no name to be written under; use -o", infile.Name(args[pipe]))
	case j.takesMany():
		return nil
	case len(args) > 0 && fspath.IsFolder(args[0]):
		return infile.Error(args[0], errors.New("it is a folder; use --in-place or --out-dir DIR"))
	case len(args) > 1 && fspath.IsFile(args[0]) && fspath.IsFile(args[1]):
		return usageError(cmd, "unexpected argument %q; several files need --in-place or --out-dir DIR", args[1])
	}
	if err := wantArgs("IN")(cmd, args); err != nil {
		return err
	}
	if j.Out == "" {
		return usageError(cmd, "missing -o OUT, --in-place or --out-dir DIR")
	}
	return nil
}

// checkSideFlags refuses those that contradict each other, whatever the module.
func (j *shrinkJob) checkSideFlags() error {
	switch side := j.Side; {
	case side.AskForMap() && j.outlining.opts.Debug.StripDebug:
		return errors.New("--strip-debug drops the source map; leave out either it or the source map flags")
	case side.AskForMap() && side.OutSourceMap == "" && fspath.IsStream(j.Out):
		return fmt.Errorf("the source map cannot go beside %s; name a file with --output-source-map", outputName(j.Out))
	case fspath.IsStream(side.OutSourceMap) && side.SourceMapURL == "":
		return fmt.Errorf("%s has no URL; give one with --output-source-map-url", outputName(side.OutSourceMap))
	}
	return nil
}

// A printer is the summary of one module, or of several.
type printer interface {
	print(w io.Writer, firmware bool)
}

func (j *shrinkJob) run(cmd *cobra.Command, paths []string) error {
	start := time.Now()
	j.Paths, j.Side.Symbols, j.Previous = paths, j.outlining.symbols, j.outlining.previous
	j.Inputs, j.Reports = append(j.outlining.profiles, j.Side.Symbols), []string{j.json, j.functionMap}
	plan, err := j.plan(cmd)
	if err != nil {
		return err
	}
	var account printer = summarizeAll(plan, time.Since(start))
	if !j.takesMany() {
		one := summarize(plan, plan.Modules[0])
		one.Notes, one.Seconds = append(one.Notes, plan.Notes...), seconds(time.Since(start))
		one.Dependencies = plan.Dependencies(plan.Modules[0])
		account = one
	}
	// Numbers and strings cannot fail to be marshalled.
	summaryJSON, _ := json.MarshalIndent(account, "", "  ")
	var functionMap []byte
	if j.functionMap != "" {
		functionMap, _ = json.Marshal(mainModule(plan).Result.FunctionMap())
	}
	err = writing(cmd.Context(), func(ctx context.Context) error {
		return plan.Write(ctx, append(summaryJSON, '\n'), append(functionMap, '\n'))
	})
	if err == nil && !j.quiet {
		account.print(os.Stderr, j.outlining.forFirmware())
	}
	return err
}

// oneModuleFlags name a file that describes a single module.
var oneModuleFlags = []string{
	"profile", "symbols", "function-map", "output-symbols",
	"input-source-map", "output-source-map", "output-source-map-url",
}

func (j *shrinkJob) plan(cmd *cobra.Command) (*site.Plan, error) {
	plan, err := site.Open(cmd.Context(), j.Job)
	if err != nil {
		return nil, err
	}
	if i, found := slices.IndexFunc(oneModuleFlags, cmd.Flags().Changed), programs(plan); i >= 0 && len(found) > 1 {
		const format = "--%s is for one module, and both %s and %s were found"
		return nil, fmt.Errorf(format, oneModuleFlags[i], found[0].In, found[1].In)
	}
	first := mainModule(plan)
	opts, err := j.outlining.options(first.In, first.Input)
	if err != nil {
		return nil, err
	}
	for _, m := range plan.Modules {
		m.Options = opts
	}
	if err := plan.ReadPrevious(cmd.Context()); err != nil {
		return nil, err
	}
	if j.Side.OutSymbols != "" && opts.Debug.SymbolMap == nil {
		return nil, errors.New("--output-symbols needs an Emscripten symbol map, from --symbols")
	}
	if !j.quiet {
		report, wipe := showProgress()
		defer wipe()
		shareProgress(plan.Modules, report)
	}
	defer limitMemory(plan.Modules)()
	return plan, plan.Outline(cmd.Context())
}

// mainModule returns the one that oneModuleFlags are about.
func mainModule(plan *site.Plan) *site.Module { return append(programs(plan), plan.Modules...)[0] }

// programs returns the modules that are no wrappers.
func programs(plan *site.Plan) []*site.Module {
	return slices.DeleteFunc(slices.Clone(plan.Modules), func(m *site.Module) bool { return m.Wrapper })
}
