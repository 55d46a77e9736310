package outline_test

// The campaign: generated programs are outlined under ever other options, and
// must behave alike before and after, in our interpreter and in an outside
// engine. By default each test takes a quick share. For more:
//
//	go test ./outline -run 'TestGenerated(Wazero|Node)' -timeout 0 -v -programs 50000
//	go test ./outline -run TestGeneratedByBinaryen -timeout 0 -v -programs 3000
//
// A seed fixes the program and the options, so -first-seed N -programs 1 repeats
// a failure, and -reduce DIR writes each kind of failure there as a small .wat file.
// With -cpu 1 a panic is such a failure too, and does not end the run.

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/parallel"
	"wasm-outline/internal/testing/gen"
	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/lower"
	"wasm-outline/ir/validate"
	"wasm-outline/outline"
)

var (
	programCount = flag.Int("programs", 0,
		"how many generated programs each campaign takes, in place of its quick share")
	firstSeed  = flag.Uint64("first-seed", 0, "the seed of a campaign's first program")
	reduceInto = flag.String("reduce", "", "a folder to write reduced failing programs to")
)

func TestGeneratedWazero(t *testing.T) {
	c := campaign{quick: 400, program: planted(gen.Wazero), newEngine: func() engine { return newWazero(t) }}
	c.run(t).requireHelpers(t)
}

func TestGeneratedNode(t *testing.T) {
	node := testenv.Node(t)
	c := campaign{quick: 400, program: planted(gen.V8), newEngine: func() engine { return newNode(t, node) }}
	c.run(t).requireHelpers(t)
}

// No outside engine here has every feature, and GC and exceptions need testing without Node too.
func TestGeneratedAllFeatures(t *testing.T) {
	c := campaign{quick: 200, program: planted(gen.All), newEngine: func() engine { return nil }}
	c.run(t).requireHelpers(t)
}

func TestGeneratedByBinaryen(t *testing.T) {
	node, wasmOpt := testenv.Node(t), testenv.Tool(t, "wasm-opt")
	c := campaign{quick: 40, foreign: true, newEngine: func() engine { return newNode(t, node) }}
	c.program = func(seed uint64) ([]byte, error) {
		rng := rand.New(rand.NewPCG(seed, 0))
		noise := make([]byte, 1000+rng.IntN(12_000))
		for i := range noise {
			noise[i] = byte(rng.Uint32())
		}
		// Binaryen mixes both kinds of exception handling in one module, which V8 refuses.
		args := []string{"-ttf", "-", "-o", "-", "--denan", "--mvp-features", "--enable-mutable-globals"}
		for _, group := range []string{"sign-ext nontrapping-float-to-int", "simd", "multivalue", "tail-call",
			"threads", "bulk-memory reference-types gc"} {
			if rng.IntN(3) > 0 {
				for feature := range strings.FieldsSeq(group) {
					args = append(args, "--enable-"+feature)
				}
			}
		}
		cmd := exec.Command(wasmOpt, args...)
		cmd.Stdin, cmd.Env = bytes.NewReader(noise), []string{"BINARYEN_CORES=1"}
		return cmd.Output()
	}
	if sum := c.run(t); sum.programs >= c.quick/2 {
		assert.Positive(t, sum.withHelper)
	}
}

func planted(features gen.Features) func(uint64) ([]byte, error) {
	return func(seed uint64) ([]byte, error) { return binary.Encode(gen.Module(seed, features)), nil }
}

// A variant is how one program is outlined.
type variant struct {
	outline.Options
	flatten bool // the input first
	outline bool // the input first
	twice   bool // and the bytes must be the same
	fit     bool // into a few bytes less than the input has
	flags   []string
}

func variantOf(seed uint64) variant {
	rng := rand.New(rand.NewPCG(seed, 1))
	var v variant
	one := func(n int, flag string) bool {
		chosen := rng.IntN(n) == 0
		if chosen {
			v.flags = append(v.flags, flag)
		}
		return chosen
	}
	v.Options = []outline.Options{{}, {Level: outline.Smallest}, {Exhaustive: true}, {Level: outline.Smallest}}[seed%4]
	v.flags = []string{[]string{"Small", "Smallest", "Exhaustive", "Smallest"}[seed%4]}
	v.Renumber = one(3, "Renumber")
	if one(3, "MultiValue=Enabled") {
		v.MultiValue = outline.Enabled
	} else if one(4, "MultiValue=Disabled") {
		v.MultiValue = outline.Disabled
	}
	if one(8, "Embedded") {
		// At the target's own price, few programs of this size would get a helper.
		if v.Target = outline.Embedded; rng.IntN(4) > 0 {
			v.HelperCost, v.flags = new(4), append(v.flags, "HelperCost=4")
		}
	}
	if one(30, "MaxHelpers=2") {
		v.MaxHelpers = new(2)
	}
	if one(30, "MaxDepth=1") {
		v.MaxDepth = new(1)
	}
	if one(100, "Gzip") {
		v.Objective = outline.Gzip
	}
	v.flatten, v.twice, v.Verify = one(10, "flattened"), one(50, "twice"), one(1000, "Verify")
	v.fit = v.Level == outline.Smallest && one(100, "Fit")
	v.outline = !v.flatten && one(25, "outlined")
	return v
}

// prepare returns what the outliner is given of a program.
func (v variant) prepare(ctx context.Context, data []byte) ([]byte, error) {
	switch {
	case v.flatten:
		m, err := binary.Decode(ctx, data)
		if err != nil {
			return nil, err
		}
		if err := lower.Flatten(m); err != nil && !strings.Contains(err.Error(), "too many locals") {
			return nil, err
		}
		return binary.Encode(m), nil
	case v.outline:
		result, err := outline.Run(ctx, data, outline.Options{Level: outline.Smallest, HelperCost: new(20)})
		if err != nil {
			return nil, err
		}
		return result.Module, nil
	}
	return data, nil
}

type campaign struct {
	quick     int
	program   func(seed uint64) ([]byte, error)
	foreign   bool // the programs are not gen's
	newEngine func() engine
}

type tally struct {
	programs, withHelper, helpers int
	smallest, smallestWithHelper  int
	failures                      map[string][]uint64 // seeds, by the kind of failure
}

func (c campaign) run(t *testing.T) *tally {
	defer debug.SetGCPercent(debug.SetGCPercent(1000))
	var mu sync.Mutex
	sum := &tally{failures: map[string][]uint64{}}
	// The engines are made here because only the test's own goroutine may fail it.
	engines := make(chan engine, runtime.GOMAXPROCS(0))
	for range cap(engines) {
		engines <- c.newEngine()
	}
	require.NoError(t, parallel.For(t.Context(), cmp.Or(*programCount, c.quick), func() func(int) error {
		outside := <-engines
		return func(i int) error {
			seed := *firstSeed + uint64(i)
			data, err := c.program(seed)
			if err != nil {
				return fmt.Errorf("making program %d: %w", seed, err)
			}
			v := variantOf(seed)
			helpers, err := c.try(t.Context(), data, v, outside)
			mu.Lock()
			first := sum.add(seed, v, helpers, err)
			mu.Unlock()
			if first {
				t.Errorf("seed %d (%s): %v", seed, strings.Join(v.flags, " "), err)
				if *reduceInto != "" {
					return c.writeReduced(t, seed, data, outside)
				}
			}
			return nil
		}
	}))
	for kind, seeds := range sum.failures {
		t.Logf("%d failures, from seeds %v on: %s", len(seeds), seeds[:min(5, len(seeds))], kind)
	}
	t.Logf("%d programs, %d with a helper (at Smallest %d of %d), %d helpers",
		sum.programs, sum.withHelper, sum.smallestWithHelper, sum.smallest, sum.helpers)
	return sum
}

// add counts a program, and reports whether it is the first to fail in its way.
func (s *tally) add(seed uint64, v variant, helpers int, err error) bool {
	if errors.Is(err, errInvalid) {
		return false
	}
	if err != nil {
		kind := failureKind(err)
		s.failures[kind] = append(s.failures[kind], seed)
		return len(s.failures[kind]) == 1
	}
	s.programs, s.withHelper, s.helpers = s.programs+1, s.withHelper+min(helpers, 1), s.helpers+helpers
	if v.Level == outline.Smallest {
		s.smallest, s.smallestWithHelper = s.smallest+1, s.smallestWithHelper+min(helpers, 1)
	}
	return false
}

func (s *tally) requireHelpers(t *testing.T) {
	if s.programs >= 100 {
		require.GreaterOrEqual(t, s.smallestWithHelper*10, s.smallest*9, "nine in ten programs should get a helper")
	}
}

var particulars = regexp.MustCompile(`(?s)\n.*|\(ref [^)]*\)|\b\w+ref\b|\b[ifv]\d+\b|0x[0-9a-f]+|\d+`)

// failureKind returns an error's first line without its numbers and types.
func failureKind(err error) string { return particulars.ReplaceAllString(err.Error(), "") }

// patience turns a hang into the failure of one program.
const patience = time.Minute

// errInvalid is for the odd program of Binaryen's that neither we nor V8 take.
var errInvalid = errors.New("the program is invalid")

var ownFrame = regexp.MustCompile(`\w+\.\(\*?\w+\)\.\w+`)

// try outlines one program, and returns how many helpers it got.
func (c campaign) try(ctx context.Context, data []byte, v variant, outside engine) (helpers int, err error) {
	defer func() {
		if p := recover(); p != nil {
			_, stack, _ := strings.Cut(string(debug.Stack()), "\npanic(")
			err = fmt.Errorf("panic in %s: %v\n%s", strings.Join(ownFrame.FindAllString(stack, 2), " < "), p, stack)
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	before, err := binary.Decode(ctx, data)
	if err != nil {
		return 0, err
	}
	if c.foreign && validate.Module(ctx, before) != nil {
		if _, err := outside(data, before); err != nil {
			return 0, errInvalid
		}
	}
	input, err := v.prepare(ctx, data)
	if err != nil {
		return 0, err
	}
	given := before
	if !bytes.Equal(input, data) {
		if given, err = binary.Decode(ctx, input); err != nil {
			return 0, err
		}
	}
	opts := v.Options
	opts.Verify = opts.Verify && !c.foreign // it may be inconclusive
	if v.fit {
		opts.Fit = len(input) * 98 / 100
	}
	result, err := outline.Run(ctx, input, opts)
	if miss, ok := errors.AsType[*outline.FitError](err); ok && miss.Smallest > opts.Fit {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	if v.twice {
		if again, err := outline.Run(ctx, input, opts); err != nil || !bytes.Equal(again.Module, result.Module) {
			return 0, errors.Join(errors.New("a second run gives other bytes"), err)
		}
	}
	after, err := binary.Decode(ctx, result.Module)
	if err != nil {
		return 0, err
	}
	fitted := len(result.Module) // Fit bounds the size that the objective measures
	if opts.Objective == outline.Gzip {
		fitted = result.After.Gzip
	}
	if !v.Exhaustive && (len(result.Module) > len(input) || opts.Fit > 0 && fitted > opts.Fit) {
		return 0, fmt.Errorf("the output is too large: %d bytes from %d", len(result.Module), len(input))
	}
	if err := checkRules(given, after, result, v.Options); err != nil {
		return 0, err
	}
	return len(result.Helpers), c.compare(ctx, [2][]byte{data, result.Module}, [2]*ir.Module{before, after}, outside)
}

// compare runs a program before and after, in the interpreter and then outside.
func (c campaign) compare(ctx context.Context, data [2][]byte, modules [2]*ir.Module, outside engine) error {
	both := func(name string, run engine) (lines []string, err error) {
		var traces [2][]string
		for i, side := range []string{"input", "output"} {
			if traces[i], err = run(data[i], modules[i]); err != nil {
				return nil, fmt.Errorf("%s cannot run the %s\n%w", name, side, err)
			}
		}
		return traces[0], firstDifference("the output behaves otherwise in "+name, traces[0], traces[1])
	}
	ours, err := both("the interpreter", func(_ []byte, m *ir.Module) ([]string, error) { return gen.Trace(ctx, m) })
	if err != nil || outside == nil {
		return err
	}
	theirs, err := both("the outside engine", outside)
	if err != nil || c.foreign || featuresOf(modules[0])&ir.FeatureRelaxedSIMD != 0 {
		return err
	}
	return firstDifference("the two engines disagree on the input", withoutCauses(ours), withoutCauses(theirs))
}

func withoutCauses(lines []string) []string {
	for i := range lines {
		lines[i], _, _ = strings.Cut(lines[i], " # ")
	}
	return lines
}

func firstDifference(what string, a, b []string) error {
	if slices.Equal(a, b) {
		return nil
	}
	i := 0
	for i < len(a) && i < len(b) && a[i] == b[i] {
		i++
	}
	return fmt.Errorf("%s\n%q, not %q", what, b[i:min(i+1, len(b))], a[i:min(i+1, len(a))])
}
