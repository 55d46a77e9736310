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
	tForks   = tune("FORKS", 3)
	tShare   = tune("SHARE", 50)
	tMix     = tune("MIX", 1)
	tMaxLen  = tune("MAXLEN", 1000)
	tShort   = tune("SHORT", 24)
	tTries   = tune("TRIES", 8)
	tExits   = tune("EXITS", 3)
	tSpills  = tune("SPILLS", 4)
	tGlobals = tune("GLOBALS", 1000)
	tTidy    = tune("TIDY", 1)
	tInline  = tune("INLINE", 1)
	tPrio    = tune("PRIO", 0)
	tOrder = tune("ORDER", 5)
	tCB = tune("CB", 3)
	tFloor = tune("FLOOR", 16)
	tBody = tune("BODY", 0)
	tLog = tune("LOG", 0)
	tCover   = tune("COVER", 1)
	tEarly   = tune("EARLY", 120)
)

var t0 = time.Now()
var now = time.Now

func logf(format string, args ...any) {
	if tLog != 0 {
		fmt.Fprintf(os.Stderr, "%6.0f "+format+"\n", append([]any{float64(time.Since(t0).Milliseconds())}, args...)...)
	}
}
