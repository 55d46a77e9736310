package main

// The scripts in testdata/script drive the command as a user would. Beside
// testscript's own commands they have:
//
//	exits CODE PROGRAM ARG...  like exec, and requires that exit code
//	needs TOOL...              skips the script unless the programs are installed
//	corpus NAME FILE           copies a corpus module to FILE, or skips the script
//	unhex FILE HEX...          writes bytes
//	embed MODULE FILE          writes a script that holds a module in base64
//	link FILE SECTION URL      appends to a module a custom section that holds a URL
//	packed FILE PLAIN          requires that FILE is PLAIN, compressed as its name or its gzip header says
//	pack PLAIN FILE            writes PLAIN to FILE, under brotli if that ends in .br and otherwise gzip
//	smaller A B                requires that file A is smaller than file B
//
// $ROOT is the top of the checkout, and $SAMPLE the sample module.
// `go test -update` refreshes the files that a failing cmp compares with.

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/rogpeppe/go-internal/testscript"

	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir/binary"
)

var update = flag.Bool("update", false, "refresh the expected files in the scripts")

// lazyGC is the GOGC of the tests and of the programs that they start. The
// command's own setting saves memory, and doubles the time of a small run.
const lazyGC = 800

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) != "wasm-outline" {
		debug.SetGCPercent(lazyGC)
		os.Setenv("GOGC", strconv.Itoa(lazyGC))
	}
	testscript.Main(m, map[string]func(){"wasm-outline": main})
}

// testKey finds a script's own test among its values.
type testKey struct{}

func scriptTest(ts *testscript.TestScript) testing.TB { return ts.Value(testKey{}).(testing.TB) }

func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:           filepath.Join("testdata", "script"),
		UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Values[testKey{}] = env.T()
			env.Setenv("GOGC", strconv.Itoa(lazyGC))
			env.Setenv("ROOT", testenv.Root(t))
			env.Setenv("SAMPLE", samplePath(t))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":   scriptCommand(2, scriptExits),
			"needs":   scriptCommand(1, scriptNeeds),
			"corpus":  scriptCommand(2, scriptCorpus),
			"unhex":   scriptCommand(1, scriptUnhex),
			"embed":   scriptCommand(2, scriptEmbed),
			"link":    scriptCommand(3, scriptLink),
			"pack":    scriptCommand(2, scriptPack),
			"packed":  scriptCommand(2, scriptPacked),
			"smaller": scriptCommand(2, scriptSmaller),
		},
	})
}

type scriptFunc func(ts *testscript.TestScript, args []string)

func scriptCommand(minArgs int, run scriptFunc) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < minArgs {
			ts.Fatalf("this command takes %d or more arguments, and no !", minArgs)
		}
		run(ts, args)
	}
}

func scriptExits(ts *testscript.TestScript, args []string) {
	code, err := exitCodeOf(ts.Exec(args[1], args[2:]...))
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

func scriptNeeds(ts *testscript.TestScript, tools []string) {
	for _, tool := range tools {
		if tool == "node" {
			testenv.Node(scriptTest(ts))
		} else {
			testenv.Tool(scriptTest(ts), tool)
		}
	}
}

func scriptCorpus(ts *testscript.TestScript, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), testenv.Corpus(scriptTest(ts), args[0]), 0o644))
}

func scriptUnhex(ts *testscript.TestScript, args []string) {
	data, err := hex.DecodeString(strings.Join(args[1:], ""))
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), data, 0o644))
}

func scriptEmbed(ts *testscript.TestScript, args []string) {
	url := "data:application/wasm;base64," + base64.StdEncoding.EncodeToString([]byte(ts.ReadFile(args[0])))
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(`(() => fetch("`+url+`"))();`), 0o644))
}

func scriptLink(ts *testscript.TestScript, args []string) {
	section := binary.AppendBytes(binary.AppendBytes(nil, args[1]), args[2])
	module := binary.AppendBytes([]byte(ts.ReadFile(args[0])+"\x00"), section)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), module, 0o644))
}

func scriptPack(ts *testscript.TestScript, args []string) {
	var packed bytes.Buffer
	var w io.WriteCloser = gzip.NewWriter(&packed)
	if filepath.Ext(args[1]) == ".br" {
		w = brotli.NewWriterLevel(&packed, brotli.BestSpeed)
	}
	_, err := io.WriteString(w, ts.ReadFile(args[0]))
	ts.Check(errors.Join(err, w.Close(), os.WriteFile(ts.MkAbs(args[1]), packed.Bytes(), 0o644)))
}

func scriptPacked(ts *testscript.TestScript, args []string) {
	var r io.Reader = strings.NewReader(ts.ReadFile(args[0]))
	var err error
	if filepath.Ext(args[0]) == ".br" {
		r = brotli.NewReader(r)
	} else {
		r, err = gzip.NewReader(r)
		ts.Check(err)
	}
	plain, err := io.ReadAll(r)
	ts.Check(err)
	if string(plain) != ts.ReadFile(args[1]) {
		ts.Fatalf("%s does not hold %s", args[0], args[1])
	}
}

func scriptSmaller(ts *testscript.TestScript, args []string) {
	if a, b := len(ts.ReadFile(args[0])), len(ts.ReadFile(args[1])); a >= b {
		ts.Fatalf("%s has %d bytes, and %s has %d", args[0], a, args[1], b)
	}
}
