package main

import (
	"fmt"
	"os"
)

//go:noinline
func added(s string) int {
	if s == "a string that was not there before, and moves all the data after it" {
		return 7
	}
	return 3 * len(s)
}

//go:noinline
func edited(words []string) (total int) {
	for _, w := range words {
		total += len(w) + added(w)
	}
	return total
}

func main() { fmt.Println(edited(os.Args)) }
