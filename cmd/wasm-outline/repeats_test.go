package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
)

// twoValues returns two values that a flag takes, which mean different things.
func twoValues(flag *pflag.Flag) (string, string) {
	if words := strings.Split(flag.Value.Type(), "|"); len(words) > 1 {
		return words[0], words[1]
	}
	if flag.Value.Type() == "bool" {
		return "true", "false"
	}
	return "1", "2"
}

func TestEveryFlagKeepsOrRefusesASecondValue(t *testing.T) {
	for _, cmd := range allCommands() {
		words := strings.Fields(cmd.CommandPath())[1:]
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if flag.Value.Type() == "boolfunc" { // which takes no value
				return
			}
			a, b := twoValues(flag)
			line := func(first, second string) []string {
				name := "--" + flag.Name + "="
				return slices.Concat(words, []string{name + first, "in.wasm", name + second})
			}
			assert.NoError(t, refuseRepeats(line(a, a)))
			// --metric opens a group of budgets each time.
			if accumulates(flag) || flag.Name == "metric" {
				assert.NoError(t, refuseRepeats(line(a, b)))
			} else {
				assert.ErrorContains(t, refuseRepeats(line(a, b)), "is given more than once", "%s", line(a, b))
			}
		})
	}
}

func TestRepeats(t *testing.T) {
	for line, refused := range map[string]bool{
		"a.wasm -Os -Oz":                                  true,
		"-j1 size a.wasm --jobs 2":                        true,
		"a.wasm -Oz --level z --fit 1KiB --fit 1024":      false,
		"a.wasm -g -g --enable-simd --disable-simd":       false,
		"a.wasm --enable-multivalue --disable-multivalue": false,
		"profile a.wasm -o a.profile -- -o one -o two":    false,
	} {
		assert.Equal(t, refused, refuseRepeats(strings.Fields(line)) != nil, line)
	}
}
