package wast

// Running the commands of a script.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/interp"
	"wasm-outline/ir/text"
	"wasm-outline/ir/validate"
	"wasm-outline/outline"
)

// A Report is the outcome of one run of a script.
type Report struct {
	Assertions int // failed ones included
	Helpers    int // in all the modules together
	Failures   []Failure
}

// A Failure is an assertion that does not hold, or another command that went wrong.
type Failure struct {
	Line int
	Err  error
}

// Run runs the script: as it is written if opts is nil, and otherwise with each
// module put through the outliner first. That must take every valid module, and
// refuse every binary one that is not.
//
// It goes on after a failure. The error is only for a run that could not be
// finished, as when ctx ends.
func (s *Script) Run(ctx context.Context, opts *outline.Options) (*Report, error) {
	r := runner{
		store:   interp.NewStore(interp.Limits{Fuel: ir.MaxScriptFuel}),
		modules: map[string]*ir.Module{}, instances: map[string]*interp.Instance{},
	}
	_, host, err := r.instantiate(ctx, &command{module: &source{data: []byte(spectest)}})
	if err != nil {
		return nil, err
	}
	r.outline, r.registered = opts, map[string]*interp.Instance{"spectest": host}
	for i := range s.commands {
		c := &s.commands[i]
		if c.verb >= assertReturn {
			r.Assertions++
		}
		if err := r.command(ctx, c); err != nil {
			r.Failures = append(r.Failures, c.failure(err))
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return &r.Report, nil
}

// failure places err at the command, or at the fault in its module.
func (c *command) failure(err error) Failure {
	fault, ok := err.(*text.Error) //nolint:errorlint // A wrapped one is part of a longer message.
	if ok && c.module.form == inline {
		return Failure{c.module.line + fault.Line - 1, fault.Err}
	}
	return Failure{c.line, err}
}

// A runner knows modules and instances by their identifiers, and the latest of each by "".
type runner struct {
	Report
	outline    *outline.Options // nil: as written
	store      *interp.Store
	modules    map[string]*ir.Module
	instances  map[string]*interp.Instance
	registered map[string]*interp.Instance
}

func (r *runner) command(ctx context.Context, c *command) error {
	switch c.verb {
	case doDefine:
		m, err := r.prepare(ctx, c.module)
		r.modules[""], r.modules[c.id] = m, m
		return err
	case doModule, doInstance:
		m, instance, err := r.instantiate(ctx, c)
		if c.verb == doModule {
			r.modules[""], r.modules[c.id] = m, m
		}
		r.instances[""], r.instances[c.id] = instance, instance
		return err
	case doRegister:
		instance, err := find(r.instances, "instance", c.of)
		if err == nil {
			r.registered[c.text] = instance
		}
		return err
	case assertInvalid, assertMalformed:
		return r.refused(ctx, c)
	}
	if c.action == nil {
		_, _, err := r.instantiate(ctx, c)
		return c.check(nil, err)
	}
	return c.check(r.act(ctx, c.action))
}

func find[T any](all map[string]*T, what, id string) (*T, error) {
	switch found, known := all[id]; {
	case found != nil:
		return found, nil
	case known:
		return nil, fmt.Errorf("the %s is missing after an earlier failure", what)
	case id == "":
		return nil, fmt.Errorf("there is no %s yet", what)
	}
	return nil, fmt.Errorf("unknown %s $%s", what, id)
}

// assemble returns the module in the binary format.
func (s *source) assemble() ([]byte, error) {
	if s.form == encoded {
		return s.data, nil
	}
	m, err := text.Parse(s.data)
	if err != nil {
		return nil, err
	}
	return binary.Encode(m), nil
}

func load(ctx context.Context, data []byte) (*ir.Module, error) {
	m, err := binary.Decode(ctx, data)
	if err == nil {
		err = validate.Module(ctx, m)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

// prepare returns the module to run. Where outlining fails, that is a failure
// of its own, and the script goes on with the module as written.
func (r *runner) prepare(ctx context.Context, s *source) (*ir.Module, error) {
	data, err := s.assemble()
	if err != nil {
		return nil, err
	}
	m, err := load(ctx, data)
	if err != nil || r.outline == nil {
		return m, err
	}
	result, err := outline.Run(ctx, data, *r.outline)
	if err == nil {
		var outlined *ir.Module
		if outlined, err = load(ctx, result.Module); err == nil {
			r.Helpers += len(result.Helpers)
			return outlined, nil
		}
	}
	r.Failures = append(r.Failures, Failure{s.line, fmt.Errorf("outlining: %w", err)})
	return m, nil
}

func (r *runner) instantiate(ctx context.Context, c *command) (m *ir.Module, _ *interp.Instance, err error) {
	if c.module != nil {
		m, err = r.prepare(ctx, c.module)
	} else {
		m, err = find(r.modules, "module", c.of)
	}
	if err != nil {
		return nil, nil, err
	}
	instance, err := r.store.Instantiate(ctx, m, func(imp ir.Import) interp.Extern {
		if from := r.registered[imp.Module]; from != nil {
			return from.Export(imp.Name)
		}
		return nil
	})
	return m, instance, err
}

func (r *runner) act(ctx context.Context, a *action) ([]interp.Value, error) {
	instance, err := find(r.instances, "instance", a.instance)
	if err != nil {
		return nil, err
	}
	if !a.get {
		return instance.Invoke(ctx, a.name, a.args...)
	}
	if global, ok := instance.Export(a.name).(*interp.Global); ok {
		return []interp.Value{global.Get()}, nil
	}
	return nil, fmt.Errorf("no global is exported as %q", a.name)
}

// refused checks that a module fails at the stage that the assertion names.
func (r *runner) refused(ctx context.Context, c *command) error {
	data, err := c.module.assemble()
	if err == nil {
		_, err = load(ctx, data)
	}
	want, got := "a malformed", "a malformed"
	if c.verb == assertInvalid {
		want = "an invalid"
	}
	if _, invalid := errors.AsType[*validate.Error](err); invalid {
		got = "an invalid"
	}
	switch {
	case err == nil:
		return fmt.Errorf("expected %s module (%s), got a valid one", want, c.text)
	case got != want:
		return fmt.Errorf("expected %s module (%s), got %s one: %w", want, c.text, got, err)
	case r.outline != nil && c.module.form == encoded:
		if _, err := outline.Run(ctx, data, *r.outline); err == nil {
			return fmt.Errorf("outlining took %s module (%s)", want, c.text)
		}
	}
	return nil
}

// check compares the outcome of an action or an instantiation with what c expects.
func (c *command) check(results []interp.Value, err error) error {
	var want, got string
	var ok bool
	switch c.verb {
	case doAction:
		return err
	case assertReturn:
		if err == nil && slices.EqualFunc(c.results, results, pattern.matches) {
			return nil
		}
		want = list(c.results)
	case assertException:
		_, ok = errors.AsType[*interp.Exception](err)
		want = "an exception"
	case assertTrap:
		trap, is := errors.AsType[interp.Trap](err)
		want, ok = fmt.Sprintf("the trap %q", c.text), is && strings.HasPrefix(string(trap), c.text)
	case assertExhaustion:
		limit, is := errors.AsType[interp.Exhaustion](err)
		want, ok = fmt.Sprintf("the exhaustion %q", c.text), is && strings.HasPrefix(string(limit), c.text)
	case assertUnlinkable:
		link, is := errors.AsType[*interp.LinkError](err)
		want, ok = fmt.Sprintf("the link error %q", c.text), is && strings.HasPrefix(link.Cause, c.text)
	}
	switch {
	case ok:
		return nil
	case err != nil:
		return fmt.Errorf("expected %s, got: %w", want, err)
	case c.action == nil:
		got = "an instance"
	default:
		got = list(results)
	}
	return fmt.Errorf("expected %s, got %s", want, got)
}

func list[T fmt.Stringer](values []T) string {
	if len(values) == 0 {
		return "no result"
	}
	return strings.Join(slice.Map(values, T.String), " ")
}
