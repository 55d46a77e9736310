package size

// Limits on a size and on its growth, as people type them, and their verdicts.

import (
	"errors"
	"fmt"
	"math/big"
	"path"
	"strings"

	"wasm-outline/internal/display"
	"wasm-outline/internal/slice"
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

// A Budget limits the size or the growth of a file or a set, or of one part of it.
type Budget struct {
	// Files, if not empty, is a pattern for [path.Match]. The budget then applies
	// to each file that matches, and not to the total.
	Files string
	// Part names a section or a group, or is empty for the whole file. With
	// "section:" or "group:" before it, it may also be absent. With "source:" it
	// is the code written in a source file or folder.
	Part string
	// Metric is any for the whole file. A part is measured in raw bytes, unless
	// the text of the budget chose gzip.
	Metric Metric
	// Growth limits the change in size rather than the size.
	Growth bool

	namesMetric bool
	bytes       int64
	percent     *big.Rat // of the old size, in place of bytes
	typed       string
}

// NamesMetric reports whether the text of the budget chose its Metric.
func (b Budget) NamesMetric() bool { return b.namesMetric }

// ParseBudget reads a limit such as "500KB", as [ParseBytes] does. A limit on
// growth may also be a percentage. Before it may stand a metric or a part, a
// pattern of files, or both: "gzip=60KB", "serde=40KiB", "app-*.wasm=1MB",
// "app-*.wasm:gzip=60KB".
func ParseBudget(s string, growth bool) (Budget, error) {
	b := Budget{Growth: growth}
	equals := strings.LastIndexByte(s, '=')
	if equals >= 0 {
		if err := b.parseSubject(strings.TrimSpace(s[:equals])); err != nil {
			return b, err
		}
	}
	b.typed = strings.TrimSpace(s[equals+1:])
	if !strings.HasSuffix(b.typed, "%") {
		var err error
		b.bytes, err = ParseBytes(b.typed)
		return b, err
	}
	percent, _, ok := splitAmount(b.typed)
	switch {
	case !ok:
		return b, fmt.Errorf("%q is not a percentage such as 2%% or 0.5%%", b.typed)
	case !growth:
		return b, errors.New("only growth can be a percentage")
	}
	b.percent = percent
	return b, nil
}

// parseSubject takes a pattern and a metric, in either order, from the front of
// s. What is left is the part.
func (b *Budget) parseSubject(s string) error {
	if s == "" {
		return errors.New(`a metric, a section, a group or a pattern of files must come before "="`)
	}
	for s != "" {
		term, rest, _ := strings.Cut(s, ":")
		term = strings.TrimSpace(term)
		metric, isMetric := metricNamed(term)
		isScope := strings.HasPrefix(rest, ":") // as in raw::Vec
		switch {
		case !isScope && isMetric && !b.namesMetric:
			b.Metric, b.namesMetric = metric, true
		case !isScope && isFilePattern(term) && b.Files == "":
			b.Files = path.Clean(term)
		default:
			b.Part, rest = s, ""
		}
		s = strings.TrimSpace(rest)
	}
	if _, err := path.Match(b.Files, ""); err != nil {
		return fmt.Errorf("%q is not a pattern of files, such as app-*.wasm", b.Files)
	}
	if b.Part != "" && b.Metric != RawMetric && b.Metric != GzipMetric {
		return fmt.Errorf("a part is measured in raw bytes or by its share of gzip, "+
			"so %q cannot have a %s budget", b.Part, b.Metric)
	}
	return nil
}

func metricNamed(name string) (Metric, bool) {
	for m := RawMetric; m <= CodeMetric; m++ {
		if strings.EqualFold(name, m.String()) {
			return m, true
		}
	}
	return RawMetric, false
}

// isFilePattern tells a pattern from a group, whose name has a star only inside brackets.
func isFilePattern(term string) bool {
	hasWildcard := strings.ContainsAny(term, "*?") && !strings.ContainsAny(term, "(<")
	return moduleExtension.MatchString(Unhashed(term)) || hasWildcard
}

// matches reports whether the budget's pattern matches the end of a file's
// path, with its content hash or without.
func (b Budget) matches(name string) bool {
	pattern := strings.TrimPrefix(path.Clean(b.Files), "**/")
	for _, file := range []string{name, Unhashed(name)} {
		for more := file != ""; more; _, file, more = strings.Cut(file, "/") {
			if ok, _ := path.Match(pattern, file); ok { // ParseBudget has checked the pattern.
				return true
			}
		}
	}
	return false
}

// A Verdict is a budget, checked.
type Verdict struct {
	// Subject is what was measured, as in "gzip size" or "serde group growth".
	Subject string `json:"subject"`
	// File is the file that was measured, if the budget has a pattern.
	File   string `json:"file,omitempty"`
	Bytes  int    `json:"bytes"`
	Limit  int    `json:"limit"`
	Passed bool   `json:"passed"`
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
	// Metric says what Bytes is in, if the budget is on a compressed size: that
	// metric, or "raw" where the row has no share of it.
	Metric string `json:"metric,omitempty"`

	isRest bool // it is the last row of a diff
}

// Amounts compares the bytes with the limit, in words.
func (v Verdict) Amounts() string {
	bytes, limit := display.Comma(v.Bytes), display.Comma(v.Limit)
	if v.growth {
		bytes = display.Signed(v.Bytes)
	}
	if v.percent != "" {
		limit += " (" + v.percent + ")"
	}
	if v.Passed {
		return fmt.Sprintf("%s bytes, within the budget of %s", bytes, limit)
	}
	return fmt.Sprintf("%s bytes, %s over the budget of %s", bytes, display.Comma(v.Bytes-v.Limit), limit)
}

// String gives the verdict on one line, with the causes of a breach.
func (v Verdict) String() string {
	causes := slice.Map(v.Causes, func(c Cause) string { return fmt.Sprintf("%.80s (%s)", c.Name, c.Amount()) })
	if len(causes) == 0 {
		return v.Subject + ": " + v.Amounts()
	}
	return v.Subject + ": " + v.Amounts() + "; largest causes: " + strings.Join(causes, ", ")
}

// Amount gives the bytes, with a plus sign if they are growth, and their metric.
func (c Cause) Amount() string {
	bytes := display.Comma(c.Bytes)
	if c.Growth {
		bytes = display.Signed(c.Bytes)
	}
	return strings.TrimSpace(bytes + " " + c.Metric)
}
