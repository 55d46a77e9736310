package main

// The updates command measures the patch from one shipped version of a module to the next.

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"wasm-outline/internal/slice"
)

// In a setting, this flag has no value: it stands for the output that the setting gave for the version before.
const previousFlag = "--previous"

var (
	updateSettings = []setting{
		defaultLevel, previousFlag, "--previous --renumber", "--previous --target web",
	}
	firmwareUpdateSettings = []setting{"--target embedded --pack-data", "--previous --target embedded --pack-data"}
)

func (s setting) usesPrevious() bool { return slices.Contains(s.flags(), previousFlag) }

// fresh returns a setting's flags without --previous.
func (s setting) fresh() []string {
	return slices.DeleteFunc(s.flags(), func(flag string) bool { return flag == previousFlag })
}

// after returns a setting's flags for the version that follows a shipped one.
func (s setting) after(shipped wasmFile) []string {
	if s.usesPrevious() {
		return append(s.fresh(), previousFlag, shipped.path)
	}
	return s.flags()
}

// An update is one step of a history, under one setting.
type update struct {
	setting       setting
	from, to      version  // the inputs
	before, after wasmFile // what is shipped for them
}

// ship outlines each version of a history in turn.
func (b *bench) ship(ctx context.Context, h history, s setting) (updates []update, err error) {
	shipped, err := b.outline(ctx, h[0].wasmFile, s.fresh()...)
	if err != nil {
		return nil, err
	}
	for i, to := range h[1:] {
		before := shipped.wasmFile
		shipped, err = b.outline(ctx, to.wasmFile, s.after(before)...)
		if err != nil {
			return nil, err
		}
		updates = append(updates, update{setting: s, from: h[i], to: to, before: before, after: shipped.wasmFile})
	}
	return updates, nil
}

func (b *bench) updatesCommand(ctx context.Context) error {
	projects, err := b.chosenProjects()
	if err != nil {
		return err
	}
	var histories []history
	for i, p := range projects {
		more, err := b.histories(ctx, p)
		if err != nil {
			return err
		}
		histories = append(histories, more...)
		if i+1 < len(projects) && projects[i+1].tables() == p.tables() {
			continue
		}
		if err := b.printUpdates(ctx, p.tables(), histories); err != nil {
			return err
		}
		histories = nil
	}
	return nil
}

// printUpdates prints tables with a row for each step of the histories, and a column for each setting.
func (b *bench) printUpdates(ctx context.Context, name string, histories []history) error {
	usual := updateSettings
	if name == firmwareName {
		usual = firmwareUpdateSettings
	}
	settings, err := b.prepare(ctx, usual)
	if err != nil {
		return err
	}
	var shipped [][]update // a column for each setting
	for _, s := range settings {
		updates, err := inParallel(ctx, histories, func(ctx context.Context, h history) ([]update, error) {
			return b.ship(ctx, h, s)
		})
		if err != nil {
			return err
		}
		shipped = append(shipped, slices.Concat(updates...))
	}

	caption, patch := "patch as a multiple of the inputs' patch", figure{b.patchRatios, times}
	if name == editsName {
		caption, patch = "patch in bytes", figure{b.shippedPatches, wholeNumber}
	}
	patches := []column{{"Inputs' patch in bytes", figure{b.inputPatches, wholeNumber}, shipped[0]}}
	var sizes, durations []column
	for i, s := range settings {
		patches = append(patches, column{s.heading(), patch, shipped[i]})
		if s.usesPrevious() {
			sizes = append(sizes, column{s.heading(), figure{b.sizeRatios, change}, shipped[i]})
		}
		if s.usesPrevious() && b.timed {
			durations = append(durations, column{s.heading(), figure{b.timeRatio, times}, shipped[i]})
		}
	}
	return errors.Join(
		b.printColumns(ctx, name+": "+caption+", zstd / bsdiff", patches),
		b.printColumns(ctx, name+": whole file against a fresh run's, raw / gzip / brotli", sizes),
		b.printColumns(ctx, name+": time as a multiple of a fresh run's", durations),
	)
}

// A figure is some numbers about an update, and how to write each.
type figure struct {
	measure func(context.Context, update) ([]float64, error)
	format  func(float64) string
}

func (f figure) cell(numbers []float64) string {
	return strings.Join(slice.Map(numbers, f.format), " / ")
}

type column struct {
	heading string
	figure
	updates []update
}

func (b *bench) printColumns(ctx context.Context, caption string, all []column) error {
	if len(all) == 0 {
		return nil
	}
	labels := slice.Map(all[0].updates, func(u update) string { return u.to.label })
	cells := [][]string{slices.Concat([]string{"Update"}, labels, []string{bold("Geometric mean")})}
	for _, c := range all {
		rows, err := inParallel(ctx, c.updates, c.measure)
		if err != nil {
			return err
		}
		means := c.cell(slice.Map(columns(rows), geometricMean))
		cells = append(cells, slices.Concat([]string{c.heading}, slice.Map(rows, c.cell), []string{bold(means)}))
	}
	fmt.Fprintf(b.out, "%s\n\n", caption)
	t := newTable()
	t.Rows = columns(cells)
	b.print(t)
	return nil
}

func geometricMean(numbers []float64) float64 { return math.Exp(mean(slice.Map(numbers, math.Log))) }
func wholeNumber(number float64) string       { return count(int(math.Round(number))) }

// patches returns the bytes of the patch between two files, by zstd and by bsdiff.
func (b *bench) patches(ctx context.Context, from, to wasmFile) ([]float64, error) {
	return memoValue(b, []string{"patches", from.hash, to.hash}, func() ([]float64, error) {
		zstd, err := run(ctx, "zstd", "-19", "--long=24", "--patch-from="+from.path, "--stdout", to.path)
		if err != nil {
			return nil, err
		}
		path := b.temp("patch")
		if _, err := run(ctx, "bsdiff", from.path, to.path, path); err != nil {
			return nil, err
		}
		bsdiff, err := os.ReadFile(path)
		return []float64{float64(len(zstd.stdout)), float64(len(bsdiff))}, err
	})
}

func (b *bench) inputPatches(ctx context.Context, u update) ([]float64, error) {
	return b.patches(ctx, u.from.wasmFile, u.to.wasmFile)
}

func (b *bench) shippedPatches(ctx context.Context, u update) ([]float64, error) {
	return b.patches(ctx, u.before, u.after)
}

func (b *bench) patchRatios(ctx context.Context, u update) ([]float64, error) {
	base, err := b.inputPatches(ctx, u)
	if err != nil {
		return nil, err
	}
	ratios, err := b.shippedPatches(ctx, u)
	for i := range ratios {
		ratios[i] /= base[i]
	}
	return ratios, err
}

// sizeRatios compares what is shipped with a fresh run's output: raw, after gzip and after brotli.
func (b *bench) sizeRatios(ctx context.Context, u update) (ratios []float64, err error) {
	fresh, err := b.outline(ctx, u.to.wasmFile, u.setting.fresh()...)
	if err != nil {
		return nil, err
	}
	for _, c := range []compressor{uncompressed, zlib9, brotli11} {
		savings, err := b.fileSavings(ctx, c, fresh.wasmFile, []outlined{{wasmFile: u.after}})
		if err != nil {
			return nil, err
		}
		ratios = append(ratios, 1-savings[0])
	}
	return ratios, nil
}

// timeRatio races a run that is given the previous output against a fresh one.
func (b *bench) timeRatio(ctx context.Context, u update) ([]float64, error) {
	b.racing.Lock()
	defer b.racing.Unlock()
	with := func(flags []string) runner {
		args := append([]string{u.to.path, "-o", b.temp("timed.wasm")}, flags...)
		return func() (process, error) { return run(ctx, b.tool, args...) }
	}
	results, err := b.race(with(u.setting.fresh()), with(u.setting.after(u.before)))
	if err != nil {
		return nil, err
	}
	return []float64{results[1].over(results[0])}, nil
}
