package outline

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

func tune(name string, def int) int {
	if s := os.Getenv("T_" + name); s != "" {
		n, _ := strconv.Atoi(s)
		return n
	}
	return def
}

func tuneList(name string, def ...int) []int {
	if s := os.Getenv("T_" + name); s != "" {
		def = nil
		for _, w := range strings.Split(s, ",") {
			n, _ := strconv.Atoi(w)
			def = append(def, n)
		}
	}
	return def
}

var (
	tLog = tune("LOG", 0)
)

var t0 = time.Now()
var now = time.Now

func logf(format string, args ...any) {
	if tLog != 0 {
		fmt.Fprintf(os.Stderr, "%6.0f "+format+"\n", append([]any{float64(time.Since(t0).Milliseconds())}, args...)...)
	}
}
