package main

// Kinds of flag that several commands share. Declare one with
// cmd.Flags().Var(&f, name, usage).

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"wasm-outline/ir/size"
)

// A countFlag is a whole number from 0 up, or nil if none was given.
type countFlag struct{ value *int }

func (f *countFlag) Type() string { return "N" }

func (f *countFlag) String() string {
	if f.value == nil {
		return ""
	}
	return strconv.Itoa(*f.value)
}

func (f *countFlag) Set(s string) error {
	n, err := strconv.ParseUint(s, 10, 31)
	if errors.Is(err, strconv.ErrRange) {
		return errors.New("it is too large")
	} else if err != nil {
		return errors.New("it must be a whole number, 0 or more")
	}
	f.value = new(int(n))
	return nil
}

// A sizeFlag is a number of bytes, typed as in "64KiB" or "1.5 MB".
type sizeFlag struct{ countFlag }

func (f *sizeFlag) Type() string { return "SIZE" }

func (f *sizeFlag) Set(s string) error {
	bytes, err := size.ParseBytes(s)
	f.value = new(int(min(bytes, math.MaxInt32))) // More is far past any module's size, and an int might not hold it.
	return err
}

// A choiceFlag is one of a few words. It stores the word's place in the list.
type choiceFlag[T ~uint8] struct {
	value *T
	words []string
}

// addChoiceFlag declares a choiceFlag whose words the shell can complete.
func addChoiceFlag[T ~uint8](cmd *cobra.Command, value *T, name, shorthand, usage string, words ...string) {
	cmd.Flags().VarP(choiceFlag[T]{value, words}, name, shorthand, usage)
	complete := cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, complete))
}

func (f choiceFlag[T]) Type() string { return strings.Join(f.words, "|") }

func (f choiceFlag[T]) String() string { return f.words[*f.value] }

func (f choiceFlag[T]) Set(s string) error {
	i := slices.Index(f.words, s)
	if i < 0 {
		return fmt.Errorf("it must be %s", strings.Join(f.words, " or "))
	}
	*f.value = T(i)
	return nil
}
