package size

// Limits on a size and on its growth.

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"wasm-outline/ir"
)

// A Metric is one of the sizes of a whole file.
type Metric uint8

// The metrics.
const (
	RawMetric Metric = iota
	GzipMetric
	BrotliMetric
	CodeMetric
)

func (m Metric) String() string { return [...]string{"raw", "gzip", "brotli", "code"}[m] }

// Of returns the size, or 0 if it was not measured.
func (m Metric) Of(t Totals) int { return [...]int{t.Bytes, t.Gzip, t.Brotli, t.Code}[m] }

func (m Metric) compressor(r *Report) Compressor {
	return [...]Compressor{GzipMetric: r.Compressors.Gzip, BrotliMetric: r.Compressors.Brotli, CodeMetric: {}}[m]
}

// A Budget limits the size or the growth of a file, or of one part of it.
type Budget struct {
	// Part names a section or a group, or is empty for the whole file. With
	// "section:" or "group:" before it, it may also be absent.
	Part string
	// Metric applies to the whole file. A part is measured in raw bytes.
	Metric Metric
	// Growth limits the change in size rather than the size.
	Growth bool

	bytes   int64
	percent *big.Rat // of the old size, in place of bytes
	typed   string
}

// ParseBudget reads a limit such as "500KB" or "serde=40KiB", as [ParseBytes]
// does. A limit on growth may also be a percentage.
func ParseBudget(s string, growth bool) (Budget, error) {
	b := Budget{Growth: growth, typed: strings.TrimSpace(s)}
	if i := strings.LastIndexByte(s, '='); i >= 0 {
		if b.Part, b.typed = strings.TrimSpace(s[:i]), strings.TrimSpace(s[i+1:]); b.Part == "" {
			return b, errors.New(`a section or a group must come before "="`)
		}
	}
	if !strings.HasSuffix(b.typed, "%") {
		var err error
		b.bytes, err = ParseBytes(b.typed)
		return b, err
	}
	var ok bool
	if b.percent, _, ok = splitAmount(b.typed); !ok {
		return b, fmt.Errorf("%q is not a percentage such as 2%% or 0.5%%", b.typed)
	} else if !growth {
		return b, errors.New("only growth can be a percentage")
	}
	return b, nil
}

// A Verdict is a budget, checked.
type Verdict struct {
	// Subject is what was measured, as in "gzip size" or "growth of group serde".
	Subject string `json:"subject"`
	Bytes   int    `json:"bytes"`
	Limit   int    `json:"limit"`
	Passed  bool   `json:"passed"`
	// Causes are the largest rows, or the largest growth, behind a breach.
	Causes []Cause `json:"causes,omitempty"`

	growth  bool
	percent string
}

// A Cause is a row that counts against a budget.
type Cause struct {
	Name  string `json:"name"`
	Bytes int    `json:"bytes"`
	// Growth says that Bytes is what it gained, not its size.
	Growth bool `json:"growth,omitempty"`
}

// Amounts compares the bytes with the limit, in words.
func (v Verdict) Amounts() string {
	bytes, limit := humanize.Comma(int64(v.Bytes)), humanize.Comma(int64(v.Limit))
	if v.growth && v.Bytes > 0 {
		bytes = "+" + bytes
	}
	if v.percent != "" {
		limit += " (" + v.percent + ")"
	}
	if v.Passed {
		return fmt.Sprintf("%s bytes, within the budget of %s", bytes, limit)
	}
	return fmt.Sprintf("%s bytes, %s over the budget of %s", bytes, humanize.Comma(int64(v.Bytes-v.Limit)), limit)
}

// String gives the verdict on one line, with the causes of a breach.
func (v Verdict) String() string {
	var causes []string
	for _, c := range v.Causes {
		causes = append(causes, fmt.Sprintf("%.80s (%s)", c.Name, c.Amount()))
	}
	if causes == nil {
		return v.Subject + ": " + v.Amounts()
	}
	return v.Subject + ": " + v.Amounts() + "; largest causes: " + strings.Join(causes, ", ")
}

// Amount gives the bytes, with a plus sign if they are growth.
func (c Cause) Amount() string {
	if c.Growth {
		return "+" + humanize.Comma(int64(c.Bytes))
	}
	return humanize.Comma(int64(c.Bytes))
}

// Check holds a report against budgets on its size.
func (r *Report) Check(budgets ...Budget) ([]Verdict, error) {
	if slices.ContainsFunc(budgets, func(b Budget) bool { return b.Growth }) {
		return nil, errors.New("a budget on growth needs two reports")
	}
	return (&Diff{New: r}).Check(budgets...)
}

// Check holds the new report against budgets. Without a baseline, those on
// growth have no verdict. It is an error if a budget cannot be measured.
func (d *Diff) Check(budgets ...Budget) ([]Verdict, error) {
	var verdicts []Verdict
	for _, b := range budgets {
		if b.Growth && d.Old == nil {
			continue
		}
		g, err := d.gauge(b)
		if err != nil {
			return nil, err
		}
		v := Verdict{Subject: g.name + " size", Bytes: g.measure(d.New), Limit: int(min(b.bytes, math.MaxInt32)), growth: b.Growth}
		if b.Growth {
			old := g.measure(d.Old)
			v.Subject, v.Bytes = g.name+" growth", v.Bytes-old
			if b.percent != nil {
				limit, ok := scaled(new(big.Rat).Quo(b.percent, big.NewRat(100, 1)), int64(old))
				if v.Limit, v.percent = math.MaxInt32, b.typed; ok {
					v.Limit = int(min(limit, math.MaxInt32))
				}
			}
		}
		if v.Passed = v.Bytes <= v.Limit; !v.Passed {
			v.Causes = d.largestCauses(g, b.Growth)
		}
		verdicts = append(verdicts, v)
	}
	return verdicts, nil
}

// A gauge is what a budget applies to.
type gauge struct {
	name    string
	measure func(*Report) int
	has     func(kind Kind, name string, f *Function) bool // whether a row counts
}

func (d *Diff) gauge(b Budget) (gauge, error) {
	if b.Part == "" {
		return d.fileGauge(b)
	}
	if name, ok := strings.CutPrefix(b.Part, "section:"); ok {
		return sectionGauge(name), nil
	}
	if name, ok := strings.CutPrefix(b.Part, "group:"); ok && !strings.HasPrefix(name, ":") {
		return groupGauge(name), nil
	}
	exists := func(g gauge) bool { return g.measure(d.New) > 0 || d.Old != nil && g.measure(d.Old) > 0 }
	section, group := sectionGauge(b.Part), groupGauge(b.Part)
	switch isSection, isGroup := exists(section), exists(group); {
	case isSection && isGroup:
		return gauge{}, fmt.Errorf("%q is both a section and a group: write section:%[2]s or group:%[2]s", b.Part, b.Part)
	case isSection:
		return section, nil
	case isGroup:
		return group, nil
	}
	return gauge{}, fmt.Errorf("no section or group is named %q; for one that may be absent, write section:%[2]s or group:%[2]s", b.Part, b.Part)
}

func (d *Diff) fileGauge(b Budget) (gauge, error) {
	m := b.Metric
	if m == GzipMetric || m == BrotliMetric {
		switch {
		case m.Of(d.New.Totals) == 0:
			return gauge{}, fmt.Errorf("the report has no %s size to hold against the budget", m)
		case !b.Growth:
		case m.Of(d.Old.Totals) == 0:
			return gauge{}, fmt.Errorf("the baseline was saved without its %s size: save it again with one", m)
		case !m.compressor(d.Old).comparable(m.compressor(d.New)):
			return gauge{}, fmt.Errorf("the baseline's %s size comes from %s, and the new one from %s: save the baseline again",
				m, m.compressor(d.Old), m.compressor(d.New))
		}
	}
	return gauge{m.String(), func(r *Report) int { return m.Of(r.Totals) }, func(kind Kind, name string, _ *Function) bool {
		return m != CodeMetric || kind == FunctionRow ||
			kind == SectionRow && (name == ir.TypeSection.String() || name == ir.FunctionSection.String())
	}}, nil
}

func sectionGauge(section string) gauge {
	return gauge{section + " section", func(r *Report) (bytes int) {
		for _, s := range r.Sections {
			if s.Name == section {
				bytes += s.Bytes
			}
		}
		return bytes
	}, func(kind Kind, _ string, _ *Function) bool {
		return kind == FunctionRow && section == ir.CodeSection.String() || kind == DataRow && section == ir.DataSection.String()
	}}
}

// groupGauge takes a group of any grouping, and the scopes inside it.
func groupGauge(group string) gauge {
	has := func(_ Kind, _ string, f *Function) bool {
		if f == nil || f.Source == FromImport {
			return false
		}
		groups := f.Groups()
		return slices.Contains(groups[:], group) || strings.HasPrefix(groups[ByScope], group+"::") || f.Name == group ||
			groups[ByUnit] == "("+group+")"
	}
	return gauge{group + " group", func(r *Report) (bytes int) {
		for i := range r.Functions {
			if f := &r.Functions[i]; has(FunctionRow, f.Name, f) {
				bytes += f.Bytes
			}
		}
		return bytes
	}, has}
}

// largestCauses names what grew. For a size that did not, it names what is large.
func (d *Diff) largestCauses(g gauge, growthOnly bool) (causes []Cause) {
	const most = 3
	if d.Old != nil {
		for _, c := range d.causes() {
			if c.Delta() > 0 && g.has(c.Kind, c.Name, c.Function()) {
				causes = append(causes, Cause{c.Label(), c.Delta(), true})
			}
		}
		slices.SortStableFunc(causes, func(a, b Cause) int { return cmp.Compare(b.Bytes, a.Bytes) })
	}
	if len(causes) > 0 || growthOnly {
		return causes[:min(most, len(causes))]
	}
	for _, row := range d.New.Rows() {
		if len(causes) < most && g.has(row.Kind, row.Name, row.Function) {
			causes = append(causes, Cause{Name: row.Label(), Bytes: row.Bytes})
		}
	}
	return causes
}
