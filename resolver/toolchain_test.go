package resolver_test

import (
	"slices"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

func TestDeclaredVersionsServeTheSetupSettingAndAMissingOneIsNamed(t *testing.T) {
	t.Parallel()
	s := story.New(t, fakegithub.Files{".tool-versions": "greeter 2.1\nabsent 3\n", "mise.toml": "[tools\n"})
	// The machine's mise has one of the tools, and can download nothing.
	s.Set("start", `mkdir -p ~/.local/bin; cd; mkdir -p .resolver/toolchains/mise/installs/greeter/2.1.0/bin
		printf '#!/bin/sh\necho ERROR offline; exit 1\n' >.local/bin/mise
		printf '#!/bin/sh\necho greeter 2.1.0\n' >.resolver/toolchains/mise/installs/greeter/2.1.0/bin/greeter
		chmod +x .local/bin/mise .resolver/toolchains/mise/installs/greeter/2.1.0/bin/greeter`)
	s.Set("setup", "greeter >~/set-up-with")
	look := story.Bash(`echo "$(cat ~/set-up-with), then $(greeter)"`)
	run := s.Run(s.Label(), slices.Insert(story.Fix(), 0, look)...).Want(record.Opened)
	story.Holds(t, run.Seen(), "greeter 2.1.0, then greeter 2.1.0")
	story.Holds(t, run.Summary(s.Issue), "could not install absent 3", "went on without it", "ERROR offline", "not valid TOML")
	story.Lacks(t, run.Summary(s.Issue), "install greeter")
}
