package size

// What a budget measures: a total, a section, a group or the code of some sources.

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"wasm-outline/ir"
	"wasm-outline/ir/size/internal/schema"
)

// A gauge is what a budget applies to in each file.
type gauge struct {
	name    string
	metric  Metric
	measure func(*Report) int
	has     func(*Report, Row) bool // whether a row counts
}

func (s budgetScope) measure(g gauge) (old, new int) {
	for _, file := range s.files {
		if file.Old != nil {
			old += g.measure(file.Old)
		}
		if file.New != nil {
			new += g.measure(file.New)
		}
	}
	return old, new
}

func (s budgetScope) gauge(b Budget) (gauge, error) {
	if b.Part == "" {
		return metricGauge(b.Metric), s.checkMeasured(b)
	}
	if !b.namesMetric || b.Metric != GzipMetric {
		return s.partGauge(b, RawMetric)
	}
	lacksShares := func(r *Report) bool { return r != nil && !r.HasGzipShares }
	cannot := func(c FileChange) bool { return lacksShares(c.New) || b.Growth && lacksShares(c.Old) }
	if slices.ContainsFunc(s.files, cannot) {
		return gauge{}, fmt.Errorf("a report lacks the shares of its gzip size, so %q cannot be measured: "+
			"save it again with them", b.Part)
	}
	g, err := s.partGauge(b, GzipMetric)
	g.name += " gzip"
	return g, cmp.Or(err, s.checkMeasured(b))
}

func (s budgetScope) partGauge(b Budget, m Metric) (gauge, error) {
	exists := func(g gauge) bool {
		old, new := s.measure(g)
		return old+new > 0
	}
	kind, name, hasKind := strings.Cut(b.Part, ":")
	hasKind = hasKind && !strings.HasPrefix(name, ":") // as in source::read
	switch {
	case hasKind && kind == "section":
		return sectionGauge(name, m), nil
	case hasKind && kind == "group":
		return groupGauge(name, m), nil
	case hasKind && kind == "source":
		if !exists(sourceGauge(name, RawMetric)) {
			return gauge{}, fmt.Errorf("no code is known to be written in %q", name)
		}
		return sourceGauge(name, m), s.checkSourcesKnown(b)
	}
	isSection, isGroup := exists(sectionGauge(b.Part, RawMetric)), exists(groupGauge(b.Part, RawMetric))
	switch {
	case isSection && isGroup:
		return gauge{}, fmt.Errorf("%q is both a section and a group: write section:%[1]s or group:%[1]s", b.Part)
	case isSection:
		return sectionGauge(b.Part, m), nil
	case isGroup:
		return groupGauge(b.Part, m), nil
	}
	return gauge{}, fmt.Errorf("no section or group is named %q; for one that may be absent, "+
		"write section:%[1]s or group:%[1]s", b.Part)
}

// checkSourcesKnown refuses a pair of which only one build has debug information.
// In the other, any source would seem to have no code.
func (s budgetScope) checkSourcesKnown(b Budget) error {
	for _, file := range s.files {
		switch {
		case file.Diff == nil:
		case len(file.New.Files) == 0 && len(file.Old.Files) > 0:
			return errors.New("the new build has no debug information, so a budget on a source cannot be measured")
		case len(file.Old.Files) == 0 && len(file.New.Files) > 0 && b.Growth:
			return errors.New("the baseline has no source files, so the growth of one cannot be measured")
		}
	}
	return nil
}

// checkMeasured refuses a budget on a compressed size that a report lacks, or
// that the two sides had from different compressors.
func (s budgetScope) checkMeasured(b Budget) error {
	m := b.Metric
	if m != GzipMetric && m != BrotliMetric {
		return nil
	}
	var current Compressor
	for _, file := range s.files {
		if file.New == nil {
			continue
		}
		if m.Of(file.New.Totals) == 0 {
			return fmt.Errorf("the report has no %s size to hold against the budget", m)
		}
		current = m.compressor(file.New)
	}
	for _, file := range s.files {
		switch {
		case !b.Growth || file.Old == nil:
		case m.Of(file.Old.Totals) == 0:
			return fmt.Errorf("the baseline was saved without its %s size: save it again with one", m)
		case !m.compressor(file.Old).comparable(current):
			return fmt.Errorf("the baseline's %s size comes from %s, and the new one from %s: save the baseline again",
				m, m.compressor(file.Old), current)
		}
	}
	return nil
}

func metricGauge(m Metric) gauge {
	has := func(_ *Report, row Row) bool {
		declares := row.Name == ir.TypeSection.String() || row.Name == ir.FunctionSection.String()
		isCode := row.Kind == schema.FunctionRow || row.Kind == schema.OtherRow
		return m != CodeMetric || isCode || row.Kind == schema.SectionRow && declares
	}
	return gauge{m.String(), m, func(r *Report) int { return m.Of(r.Totals) }, has}
}

// ofPart returns the raw bytes of a part, or its share of the gzip size.
func (m Metric) ofPart(raw, share int) int { return m.Of(Totals{Bytes: raw, Gzip: share}) }

func sectionGauge(section string, m Metric) gauge {
	measure := func(r *Report) (total int) {
		for _, s := range r.Sections {
			if s.Name == section {
				total += m.ofPart(s.Bytes, s.Gzip)
			}
		}
		return total
	}
	inside := map[string]schema.Kind{"code": schema.FunctionRow, "data": schema.DataRow}[section]
	has := func(_ *Report, row Row) bool {
		return row.Kind == inside || row.Kind == schema.OtherRow && inside == schema.FunctionRow
	}
	return gauge{section + " section", m, measure, has}
}

// groupGauge takes a group of any grouping by name, and the scopes inside it.
func groupGauge(group string, m Metric) gauge {
	return functionGauge(group+" group", m, func(_ *Report, f *Function) int {
		groups := f.Groups()
		isNamed := f.Name == group || slices.Contains(groups[:], group) || groups[ByUnit] == "("+group+")"
		if isNamed || strings.HasPrefix(groups[ByScope], group+"::") {
			return m.ofPart(f.Bytes, f.Gzip)
		}
		return 0
	})
}

// sourceGauge takes the files whose paths have these parts in a row, wherever the checkout was.
func sourceGauge(source string, m Metric) gauge {
	parts := "/" + strings.Trim(strings.TrimPrefix(source, "./"), "/") + "/"
	return functionGauge(source+" source", m, func(r *Report, f *Function) (total int) {
		for _, share := range f.Files {
			if strings.Contains("/"+r.Files[share.File]+"/", parts) {
				total += m.ofPart(share.Bytes, share.Gzip)
			}
		}
		return total
	})
}

// functionGauge adds up what each function has of a part.
func functionGauge(name string, m Metric, bytesOf func(*Report, *Function) int) gauge {
	return gauge{name, m, func(r *Report) (total int) {
		for i := range r.Functions {
			total += bytesOf(r, &r.Functions[i])
		}
		return total
	}, func(r *Report, row Row) bool { return row.Function != nil && bytesOf(r, row.Function) > 0 }}
}
