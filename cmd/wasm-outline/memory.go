package main

import (
	"os"
	"runtime/debug"
)

// collectSooner lets the heap outgrow what is live by a quarter, not by all of it.
// Nearly all that the outliner holds is free of pointers, so collections are cheap.
func collectSooner() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25)
	}
}
