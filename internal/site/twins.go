package site

// Twins are modules with one build id and the same code, such as a stripped module
// and the one that a debugger reads in its stead. Outlined each by itself they may
// come to differ, since names and DWARF bear on what is worth doing.

import (
	"context"
	"crypto/sha256"
	"slices"

	"wasm-outline/internal/infile"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/outline"
)

// buildOf returns what twins have in common, or "" for a module without a build id.
func buildOf(module []byte) string {
	m, err := binary.Skim(module)
	if err != nil || m.Custom("build_id") == nil {
		return ""
	}
	hash := sha256.New()
	for _, s := range m.Sections {
		if s.ID != ir.CustomSection {
			hash.Write(module[s.Payload:s.End])
		}
	}
	return string(hash.Sum(nil)) + string(m.Custom("build_id").Data)
}

// keepTwins makes twins of the outputs of twins. The modules come with the largest first.
func keepTwins(ctx context.Context, modules []*Module) error {
	builds := map[string][]*Module{}
	for _, m := range modules {
		build := buildOf(m.Input)
		builds[build] = append(builds[build], m)
	}
	delete(builds, "")
	for _, twins := range builds {
		if !differ(twins) {
			continue
		}
		if err := outlineAsOne(ctx, twins); err != nil {
			return err
		}
		if !differ(twins) {
			continue
		}
		for _, m := range twins {
			m.note("its code was left as it is, since its twins could not be given the same")
			if err := m.leave(ctx, m.Options.Debug); err != nil {
				return err
			}
		}
	}
	return nil
}

func differ(twins []*Module) bool {
	first := buildOf(twins[0].Result.Module)
	return slices.ContainsFunc(twins[1:], func(m *Module) bool { return buildOf(m.Result.Module) != first })
}

// outlineAsOne passes each twin off as the external DWARF of the one that says most
// about its code. Such a file gets the module's new code, and keeps its own custom sections.
func outlineAsOne(ctx context.Context, twins []*Module) error {
	hasSideFiles := func(m *Module) bool { return m.sourceMap != "" || m.dwarf != "" }
	lead := twins[max(0, slices.IndexFunc(twins, hasSideFiles))]
	for _, m := range twins {
		if m == lead || m.spared || lead.spared || hasSideFiles(m) || lead.dwarf != "" {
			continue
		}
		opts := lead.Options
		opts.Debug.ExternalDWARF, opts.Progress = m.Input, nil
		both, err := outline.Run(ctx, lead.Input, opts)
		if err != nil || both.ExternalDWARF == nil {
			return infile.Error(lead.In, err)
		}
		opts.Debug, opts.Previous = outline.DebugOptions{}, m.Options.Previous
		measured, err := outline.Measure(ctx, both.ExternalDWARF, opts)
		if err != nil {
			return infile.Error(m.In, err)
		}
		twin := *both
		twin.Module, twin.Before, twin.After = measured.Module, m.Result.Before, measured.After
		twin.Update = measured.Update
		lead.Result, m.Result = both, &twin
	}
	return nil
}
