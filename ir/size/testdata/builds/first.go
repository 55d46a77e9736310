package main

import (
	"fmt"
	"os"
)

//go:noinline
func edited(words []string) (total int) {
	for _, w := range words {
		total += len(w)
	}
	return total
}

func main() { fmt.Println(edited(os.Args)) }
