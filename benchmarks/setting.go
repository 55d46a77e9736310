package main

import (
	"context"
	"slices"
	"strings"
)

// A setting is the flags of one way to run the tool. In it, `--profile counters`
// and `--profile cpuprofile` stand for a profile of the module's workload.
type setting string

const (
	defaultLevel setting = ""
	smallest     setting = "-Oz"
	webTarget    setting = "--target web"
	webWithGzip  setting = "--target web --objective gzip"
)

var levels = []setting{defaultLevel, smallest}

// heading names the setting in a table.
func (s setting) heading() string {
	if s == defaultLevel {
		return "Default"
	}
	return "`" + string(s) + "`"
}

func (s setting) flags() []string { return strings.Fields(string(s)) }

// flagsFor returns a setting's flags for a module, after making the profile that they ask for.
func (b *bench) flagsFor(ctx context.Context, m subject, s setting) (flags []string, err error) {
	flags = s.flags()
	for _, kind := range []string{blockCounters, cpuProfile} {
		if i := slices.Index(flags, kind); i > 0 && flags[i-1] == "--profile" {
			flags[i], err = b.profile(ctx, m, kind)
			break
		}
	}
	return flags, err
}
