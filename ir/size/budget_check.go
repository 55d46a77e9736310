package size

// Holding reports against budgets. One file is checked as a set of one.

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"

	"wasm-outline/internal/slice"
	"wasm-outline/ir/size/internal/schema"
)

// mostCauses is how many rows a breach names.
const mostCauses = 3

// Check holds a report against budgets on its size.
func (r *Report) Check(budgets ...Budget) ([]Verdict, error) { return SetOf(r).Check(budgets...) }

// Check holds a set against budgets on its size.
func (s *Set) Check(budgets ...Budget) ([]Verdict, error) {
	if slices.ContainsFunc(budgets, func(b Budget) bool { return b.Growth }) {
		return nil, errors.New("a budget on growth needs two reports")
	}
	return budgetScope{files: pairFiles(nil, s.Reports)}.checkAll(budgets)
}

// Check holds the new report against budgets. Without a baseline, those on
// growth have no verdict. It is an error if a budget cannot be measured.
func (d *Diff) Check(budgets ...Budget) ([]Verdict, error) {
	file := FileChange{Old: d.Old, New: d.New}
	if d.Old != nil {
		file.Diff = d
	}
	return budgetScope{files: []FileChange{file}, hasBaseline: d.Old != nil}.checkAll(budgets)
}

// Check holds the new set against budgets, as [Diff.Check] does. A budget with a
// pattern has a verdict for each file that breaches it or, if none does, for the
// one that comes nearest.
func (d *SetDiff) Check(budgets ...Budget) ([]Verdict, error) {
	return budgetScope{files: d.Files, hasBaseline: d.Old != nil}.checkAll(budgets)
}

// A budgetScope is the files whose sum a budget limits.
type budgetScope struct {
	files       []FileChange
	hasBaseline bool
}

func (s budgetScope) checkAll(budgets []Budget) ([]Verdict, error) {
	var verdicts []Verdict
	for _, b := range budgets {
		if b.Growth && !s.hasBaseline {
			continue
		}
		matched, err := s.matching(b)
		if err != nil {
			return nil, err
		}
		g, err := matched.gauge(b)
		if err != nil {
			return nil, err
		}
		if b.Files == "" {
			verdicts = append(verdicts, s.check(b, g))
		} else {
			verdicts = append(verdicts, matched.checkEach(b, g)...)
		}
	}
	return verdicts, nil
}

// matching keeps the files that a budget applies to. A pattern that matches
// none is an error, so that a slip or a new name cannot pass for ever.
func (s budgetScope) matching(b Budget) (budgetScope, error) {
	if b.Files == "" {
		return s, nil
	}
	matched := s
	matchBy := func(pathOf func(*Report) string) []FileChange {
		return slice.Filter(s.files, func(file FileChange) bool {
			return file.New != nil && (b.matches(pathOf(file.New)) || file.Old != nil && b.matches(pathOf(file.Old)))
		})
	}
	if matched.files = matchBy(func(r *Report) string { return r.File }); matched.files == nil {
		matched.files = matchBy(func(r *Report) string { return r.typedPath })
	}
	if matched.files == nil {
		return s, fmt.Errorf("no file matches %q; their paths are such as %q", b.Files, s.files[0].Report().File)
	}
	return matched, nil
}

func (s budgetScope) checkEach(b Budget, g gauge) []Verdict {
	verdicts := make([]Verdict, len(s.files))
	breaches := 0
	for i, file := range s.files {
		v := budgetScope{s.files[i : i+1], s.hasBaseline}.check(b, g)
		v.File = file.New.File
		v.Subject += " of " + v.File
		verdicts[i] = v
		if !v.Passed {
			breaches++
		}
	}
	slice.SortBy(verdicts, func(v Verdict) int { return v.Limit - v.Bytes })
	return verdicts[:max(1, breaches)]
}

func (s budgetScope) check(b Budget, g gauge) Verdict {
	old, new := s.measure(g)
	v := Verdict{Subject: g.name + " size", Bytes: new, Limit: b.limit(old), growth: b.Growth}
	if b.Growth {
		v.Subject, v.Bytes = g.name+" growth", new-old
	}
	if b.percent != nil {
		v.percent = b.typed
	}
	v.Passed = v.Bytes <= v.Limit
	if !v.Passed {
		v.Causes = s.largestCauses(g, b.Growth)
	}
	return v
}

// limit returns the budget in bytes, given the old size.
func (b Budget) limit(old int) int {
	bytes, fits := b.bytes, true
	if b.percent != nil {
		bytes, fits = scaled(new(big.Rat).Quo(b.percent, big.NewRat(100, 1)), int64(old))
	}
	if !fits || bytes > math.MaxInt {
		return math.MaxInt
	}
	return int(bytes)
}

// largestCauses names what grew. For a size that did not, it names what is large.
func (s budgetScope) largestCauses(g gauge, growthOnly bool) []Cause {
	// Of one file that is new, all that is large has grown.
	compared := s.hasBaseline && (len(s.files) > 1 || s.files[0].Old != nil)
	var causes []Cause
	if compared {
		causes = s.grownRows(g)
	}
	if !compared || len(causes) == 0 && !growthOnly {
		causes = s.largeRows(g)
	}
	// Nobody's edit is to blame for the outliner's row, so it comes last.
	slice.SortBy(causes, func(c Cause) int {
		if c.isRest {
			return 0
		}
		return -c.Bytes
	})
	return causes[:min(mostCauses, len(causes))]
}

// grownRows lists the rows that count and that grew. An added file is one row.
func (s budgetScope) grownRows(g gauge) (causes []Cause) {
	for _, file := range s.files {
		switch {
		case file.Diff != nil:
			for _, c := range file.Diff.Rows() {
				cause := g.cause(s.label(file, c.Label()), weight{c.Delta(), c.GzipDelta()}, file.Diff.HasGzipShares())
				cause.Growth, cause.isRest = true, c.Kind == schema.OtherRow
				counts := g.has(file.New, Row{Kind: c.Kind, Name: c.Name, Function: c.Function()})
				if cause.Bytes > 0 && counts && (!cause.isRest || file.Diff.Outlined()) {
					causes = append(causes, cause)
				}
			}
		case file.New != nil && g.measure(file.New) > 0:
			name := "the new file " + file.New.File
			causes = append(causes, Cause{Name: name, Bytes: g.measure(file.New), Metric: g.unit(), Growth: true})
		}
	}
	return causes
}

// largeRows lists the rows that count.
func (s budgetScope) largeRows(g gauge) (causes []Cause) {
	for _, file := range s.files {
		if file.New == nil {
			continue
		}
		for _, row := range file.New.Rows() {
			if g.has(file.New, row) {
				name := s.label(file, row.Label())
				causes = append(causes, g.cause(name, weight{row.Bytes, row.Gzip}, file.New.HasGzipShares))
			}
		}
	}
	return causes
}

// cause measures a row as the gauge does, if it can. Rows have no shares of the brotli size.
func (g gauge) cause(name string, w weight, hasShares bool) Cause {
	switch {
	case g.unit() == "":
		return Cause{Name: name, Bytes: w.bytes}
	case g.metric == GzipMetric && hasShares:
		return Cause{Name: name, Bytes: w.gzip, Metric: g.unit()}
	}
	return Cause{Name: name, Bytes: w.bytes, Metric: RawMetric.String()}
}

// unit names the gauge's metric, if that is a compressed size.
func (g gauge) unit() string {
	if g.metric == GzipMetric || g.metric == BrotliMetric {
		return g.metric.String()
	}
	return ""
}

// label puts a row's file before its name, where there are several.
func (s budgetScope) label(file FileChange, name string) string {
	if len(s.files) == 1 {
		return name
	}
	return file.New.File + ": " + name
}
