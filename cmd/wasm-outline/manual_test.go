package main

// The manual and the help are held to the code.

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/display"
	"wasm-outline/internal/testing/testenv"
	"wasm-outline/outline"
)

func manualPage(t *testing.T, name string) string {
	t.Helper()
	return strings.ReplaceAll(string(mustRead(t, testenv.Root(t), name)), "\r\n", "\n")
}

func allCommands() []*cobra.Command {
	root := newRootCommand()
	return append(root.Commands(), root)
}

func TestUsageHasEveryCommandAndFlag(t *testing.T) {
	sections := map[string]string{}
	for _, section := range strings.Split(manualPage(t, "docs/usage.md"), "\n## ") {
		heading, body, _ := strings.Cut(section, "\n")
		sections[heading] = body
	}
	for _, cmd := range allCommands() {
		heading := "`" + cmd.Name() + "`"
		if !cmd.HasParent() {
			heading = "The main job"
		}
		section, ok := sections[heading]
		if !assert.True(t, ok, "no section %s", heading) {
			continue
		}
		if cmd.Flags().Lookup("level") != nil {
			section += sections["The main job"]
		}
		cmd.LocalNonPersistentFlags().VisitAll(func(f *pflag.Flag) {
			mention := regexp.MustCompile("--" + f.Name + "[ `=]")
			assert.True(t, mention.MatchString(section), "%s lacks --%s", heading, f.Name)
		})
		flagRow := regexp.MustCompile("(?m)^\\| [^|]*`--([a-z-]+)[ `]")
		for _, row := range flagRow.FindAllStringSubmatch(sections[heading], -1) {
			assert.NotNil(t, cmd.Flag(row[1]), "%s has no --%s", heading, row[1])
		}
	}
}

func TestHelpGroupsEveryFlag(t *testing.T) {
	help := string(mustRun(t, commandIn(t, ".", "wasm-outline", "--help")))
	_, flags, _ := strings.Cut(help, "\nCommon flags:\n")
	grouped, others, _ := strings.Cut(flags, "\nOther flags:\n")
	newRootCommand().LocalNonPersistentFlags().VisitAll(func(f *pflag.Flag) {
		assert.True(t, f.Hidden || strings.Contains(grouped, " --"+f.Name+" "), "--%s is in no group", f.Name)
	})
	assert.Contains(t, others, "--jobs")
}

func TestUsageHasEveryJSONField(t *testing.T) {
	page := manualPage(t, "docs/usage.md")
	var check func(reflect.Type)
	check = func(typ reflect.Type) {
		switch typ.Kind() {
		case reflect.Pointer, reflect.Slice:
			check(typ.Elem())
		case reflect.Struct:
			for field := range typ.Fields() {
				name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				assert.True(t, strings.Contains(page, name+"`"), "the field %s of %s is not described", name, typ)
				check(field.Type)
			}
		}
	}
	check(reflect.TypeFor[totalSummary]()) // which has a summary for each file
	check(reflect.TypeFor[outline.FunctionMap]())
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	invocation := regexp.MustCompile(`(?m)(?:^ +|\| |\()wasm-outline ([^|<>)#\n]*)`)
	word := regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)
	for _, cmd := range allCommands() {
		assert.NotEmpty(t, cmd.Short, cmd.Name())
		assert.NotEmpty(t, cmd.Long, cmd.Name())
		examples := invocation.FindAllStringSubmatch(strings.ReplaceAll(cmd.Example, "\\\n", ""), -1)
		assert.NotEmpty(t, examples, "%s has no examples", cmd.Name())
		for _, example := range examples {
			args := word.FindAllString(example[1], -1)
			for i := range args {
				args[i] = strings.Trim(args[i], `'"`)
			}
			found, args, err := newRootCommand().Find(args)
			require.NoError(t, err, example[0])
			assert.NoError(t, found.ParseFlags(args), example[0])
			assert.NoError(t, found.ValidateArgs(found.Flags().Args()), example[0])
		}
	}
}

func TestLimitsTableIsTheCodes(t *testing.T) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, filepath.Join(testenv.Root(t), "ir", "limits.go"), nil, 0)
	require.NoError(t, err)
	pkg, err := new(types.Config).Check("ir", files, []*ast.File{file}, nil)
	require.NoError(t, err)
	want := map[string]string{}
	for _, name := range pkg.Scope().Names() {
		value, _ := constant.Int64Val(constant.ToInt(pkg.Scope().Lookup(name).(*types.Const).Val()))
		want[name] = display.Comma(value)
	}
	got := map[string]string{}
	limitRow := regexp.MustCompile("(?m)\\| ([\\d,]+) \\| `(\\w+)` \\|$")
	for _, row := range limitRow.FindAllStringSubmatch(manualPage(t, "docs/limits.md"), -1) {
		got[row[2]] = row[1]
	}
	assert.Equal(t, want, got)
}
