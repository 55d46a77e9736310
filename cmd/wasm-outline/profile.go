package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"wasm-outline/internal/infile"
	"wasm-outline/internal/instrument"
	"wasm-outline/internal/site"
)

type profileFlags struct {
	output              string
	dirs, readDirs, env []string
}

func newProfileCommand() *cobra.Command {
	var flags profileFlags
	cmd := &cobra.Command{
		Use:   "profile IN -o FILE [-- ARGS]",
		Short: "Run a WASI program with counters, and save its profile",
		Long: `Run a program for WASI preview 1, or for wasi_unstable, with counters, and save
the file for --profile.

The program gets ARGS, the standard streams, clocks and random numbers. It gets
no folder or environment variable but those granted here, and no network.

The profile is written however the program ends. If it trapped or exited with a
code other than 0, this command then exits 1.`,
		Example: `  wasm-outline profile app.wasm -o app.profile --dir . -- convert photo.png
  wasm-outline profile app.wasm -o app.profile --read-dir testdata::/data < queries.txt
  wasm-outline app.wasm -o small.wasm --profile app.profile`,
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args = args[:dash]
			}
			return wantArgs("IN")(cmd, args)
		},
		RunE: flags.run,
	}
	set := cmd.Flags()
	set.StringVarP(&flags.output, "output", "o", "", "write the profile to `FILE`")
	set.StringArrayVar(&flags.dirs, "dir", nil,
		"grant the folder `HOST[::GUEST]`, which the program knows as GUEST; may be repeated")
	set.StringArrayVar(&flags.readDirs, "read-dir", nil, "grant `HOST[::GUEST]` for reading only; may be repeated")
	set.StringArrayVar(&flags.env, "env", nil,
		"set `NAME[=VALUE]`, or pass on the value that it has here; may be repeated")
	return cmd
}

func (f *profileFlags) run(cmd *cobra.Command, args []string) error {
	out, inputs := site.Output{Path: f.output, Binary: true}, args[:1]
	if out.Path == "" {
		return errors.New("missing -o FILE, where the profile goes")
	}
	if err := checkOutputs(inputs, out); err != nil {
		return err
	}
	system, err := f.system(args)
	if err != nil {
		return err
	}
	module, err := infile.Module(args[0])
	if err != nil {
		return err
	}
	outcome, err := instrument.Run(cmd.Context(), module, system)
	if err != nil {
		return infile.Error(args[0], err)
	}
	out.Data = outcome.Profile
	if err := writeOutputs(cmd.Context(), inputs, out); err != nil {
		return err
	}
	const written = "the profile of what it ran until then was written"
	if outcome.Trap != nil {
		reason, _, _ := strings.Cut(outcome.Trap.Error(), "\n") // a stack trace follows
		return infile.Error(args[0], fmt.Errorf("the program trapped (%s); %s", reason, written))
	}
	if outcome.ExitCode != 0 {
		return infile.Error(args[0], fmt.Errorf("the program exited with code %d; %s", outcome.ExitCode, written))
	}
	return nil
}

func (f *profileFlags) system(args []string) (instrument.System, error) {
	system := instrument.System{
		Args:  append([]string{filepath.Base(args[0])}, args[1:]...),
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
	}
	if f.output == stdio {
		system.Stdout = os.Stderr
	}
	for i, grant := range append(f.dirs, f.readDirs...) {
		host, guest, renamed := strings.Cut(grant, "::")
		if !renamed {
			guest = filepath.ToSlash(host)
		}
		if info, err := os.Stat(host); err != nil {
			return system, fmt.Errorf("cannot grant the folder %q: %w", host, infile.Cause(err))
		} else if !info.IsDir() {
			return system, fmt.Errorf("cannot grant %q: it is not a folder", host)
		}
		system.Folders = append(system.Folders, instrument.Folder{Host: host, Guest: guest, ReadOnly: i >= len(f.dirs)})
	}
	for _, setting := range f.env {
		name, _, given := strings.Cut(setting, "=")
		if value, set := os.LookupEnv(name); !given && set {
			setting += "=" + value
		} else if !given || name == "" {
			return system, fmt.Errorf("--env %q: give NAME=VALUE, or a NAME that is set here", setting)
		}
		system.Env = append(system.Env, setting)
	}
	return system, nil
}
