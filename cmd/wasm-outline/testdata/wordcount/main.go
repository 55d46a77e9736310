// Wordcount is an ordinary Go program for the tests to build for wasip1. It
// leans on goroutines, the collector, reflection and a recovered panic, all of
// which make Go's code unwind and re-enter its functions.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"regexp"
	"runtime"
	"strings"
)

func main() {
	text, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	words := make(chan string)
	go func() {
		defer close(words)
		for _, word := range regexp.MustCompile(`\pL{4,}`).FindAllString(string(text), -1) {
			words <- strings.ToLower(word)
		}
	}()
	counts := map[string]int{}
	for word := range words {
		counts[word]++
	}
	runtime.GC()
	if err := json.NewEncoder(os.Stdout).Encode(counts); err != nil {
		log.Fatal(err)
	}
	defer func() { fmt.Println("recovered:", recover()) }()
	fmt.Println(text[len(text)])
}
