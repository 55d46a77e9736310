package report

// GitHub's Markdown, short enough for a comment.

import (
	"bytes"
	"fmt"
	"html"
	"regexp"
	"strings"

	"wasm-outline/internal/display"
	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/size"
)

const (
	// GitHub refuses a comment of more than 65,536 characters. The rest is left
	// for what a workflow adds.
	maxCommentBytes = 60_000
	maxCommentName  = 120
	// mostVerdicts keeps a pattern that hundreds of files breach from overflowing a comment.
	mostVerdicts = 30
)

// fitComment lists fewer rows until the text fits.
func fitComment(v view, opts Options) []byte {
	const mostRows = maxCommentBytes / 20
	if opts.Top == All || opts.Top > mostRows {
		opts.Top = mostRows
	}
	for {
		text := markdown(v.document(opts), opts)
		if len(text) <= maxCommentBytes || opts.Top == 1 {
			return text
		}
		opts.Top = max(1, opts.limit(mostRows, mainRows)*3/4)
	}
}

func markdown(d document, opts Options) []byte {
	if extra := len(opts.Verdicts) - mostVerdicts; extra > 0 {
		breaches := slice.Filter(opts.Verdicts, func(v size.Verdict) bool { return !v.Passed })
		passes := slice.Filter(opts.Verdicts, func(v size.Verdict) bool { return v.Passed })
		opts.Verdicts = append(breaches, passes...)[:mostVerdicts]
		d.notes = append(d.notes, fmt.Sprintf("Verdicts: %s over budget, %s within; %s not listed.",
			display.Comma(len(breaches)), display.Comma(len(passes)), display.Comma(extra)))
	}
	var b bytes.Buffer
	fmt.Fprintf(&b, "### %s\n", prose(d.title))
	if len(opts.Verdicts) > 0 {
		b.WriteString("\n")
	}
	for _, v := range opts.Verdicts {
		result := "✅ Within budget"
		if !v.Passed {
			result = "❌ **Over budget**"
		}
		fmt.Fprintf(&b, "- %s, %s: %s\n", result, prose(v.Subject), v.Amounts())
		for _, c := range v.Causes {
			fmt.Fprintf(&b, "  - %s %s\n", c.Amount(), code(c.Name))
		}
	}
	for _, t := range d.tables {
		switch {
		case t.aside:
			fmt.Fprintf(&b, "\n<details><summary>%s</summary>\n", prose(t.title))
		case t.title != "":
			fmt.Fprintf(&b, "\n**%s**\n", prose(t.title))
		}
		markdownTable(&b, t)
		if t.aside {
			b.WriteString("\n</details>\n")
		}
	}
	for _, note := range d.notes {
		fmt.Fprintf(&b, "\n%s\n", prose(note))
	}
	return b.Bytes()
}

func markdownTable(b *bytes.Buffer, t table) {
	out := display.Table{Left: []int{0}}
	out.Add(append([]string{t.heading}, t.columns...)...)
	for _, l := range t.lines {
		name := code(l.name)
		if l.note != "" {
			name = strings.TrimSpace(name + " (" + prose(shorten(l.note, maxCommentName)) + ")")
		}
		out.Add(append([]string{name}, l.figures...)...)
	}
	b.WriteString("\n" + out.Markdown())
}

// code sets a name as code, where GitHub also makes no links or mentions.
// Backticks are easier to read in the source, but cannot hold every character
// in a table, and not every renderer is careful inside them.
func code(name string) string {
	name = shorten(ir.Printable(name), maxCommentName)
	switch {
	case strings.TrimSpace(name) == "":
		return ""
	case strings.ContainsAny(name, "`|\\<>"):
		return "<code>" + entities(name) + "</code>"
	}
	return "`" + name + "`"
}

// linkStart matches up to where GitHub, once it has decoded the entities, would see a
// mention, a reference such as #1 or GH-1, a link, an emoji or a commit's hash.
var linkStart = regexp.MustCompile(`(?i)[@#]|gh-|www\.|://|:[\w+-]+:|[0-9a-f]{7}`)

// prose sets text so that Markdown and GitHub make nothing of it. A word joiner,
// which has no width, follows the first character of all that they would link.
func prose(s string) string {
	var b strings.Builder
	s = ir.Printable(s)
	for at := linkStart.FindStringIndex(s); at != nil; at = linkStart.FindStringIndex(s) {
		b.WriteString(entities(s[:at[0]+1]) + "&#8288;")
		s = s[at[0]+1:]
	}
	return b.String() + entities(s)
}

// markup matches each character that Markdown or HTML gives a meaning. It also matches
// a word with underscores inside, where those have none.
var markup = regexp.MustCompile("[[:alnum:]]+(?:_[[:alnum:]]+)+|[<>@#&\\\\`*_[\\]|~$]")

// entities writes the markup in s by name or by number.
func entities(s string) string {
	return markup.ReplaceAllStringFunc(s, func(match string) string {
		switch {
		case len(match) > 1:
			return match
		case match == "<" || match == ">":
			return html.EscapeString(match)
		}
		return fmt.Sprintf("&#%d;", match[0])
	})
}
