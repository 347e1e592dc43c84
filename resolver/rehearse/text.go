package rehearse

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/proof"
)

// outputShown is how many bytes of a failure's output are printed. The JSON has all that the proof keeps.
const outputShown = 1500

// RecipeText describes the replay's recipe, with where each part came from.
func (r Replay) RecipeText() string {
	recipe := r.Recipe
	lines := part("Set-up", recipe.SetupFrom, recipe.Setup) + part("Check", recipe.CheckFrom, recipe.Check)
	for _, gate := range recipe.Gates {
		lines += part(fmt.Sprintf("Gate %q", gate.Name), gate.From, gate.Command)
	}
	for _, tool := range slices.Sorted(maps.Keys(recipe.Versions)) {
		lines += fmt.Sprintf("  Toolchain: %s %s\n", tool, recipe.Versions[tool])
	}
	for _, step := range recipe.NotRun {
		lines += fmt.Sprintf("  Not run: %q, from %s, because %s\n", step.Name, step.From, step.Reason)
	}
	for _, trial := range r.PassedOver {
		from := cmp.Or(trial.Recipe.CheckFrom, trial.Recipe.SetupFrom, "the repository's files")
		lines += fmt.Sprintf("  Passed over: the recipe from %s, because %s\n", from, trial.Reason)
	}
	return lines
}

func part(name, from, command string) string {
	if from != "" {
		name += ", from " + from
	}
	return "  " + name + ":\n" + indent(cmp.Or(command, "none"))
}

func indent(lines string) string {
	return "      " + strings.ReplaceAll(strings.TrimSpace(lines), "\n", "\n      ") + "\n"
}

// Line gives the commit's short id, verdict, time and reason.
func (r Replay) Line() string {
	return fmt.Sprintf("%s  %-10s %6s  %s\n", r.Short(), r.Verdict, r.Duration.Round(time.Second), r.Reason)
}

// Advice says, at the end of a rehearsal, what to set if the recipe does not work, and else how it fared.
func (r Result) Advice() string {
	newest := r.Replays[0]
	if r.Works {
		proven := slices.DeleteFunc(slices.Clone(r.Replays), func(r Replay) bool { return r.Verdict != proof.Proven })
		if lacksParent(newest.Commit) {
			return "The recipe works.\n"
		}
		return fmt.Sprintf("The recipe works: %d of %d proven.\n", len(proven), len(r.Replays))
	}
	advice := fmt.Sprintf("The recipe does not work on %s.\n", newest.Short())
	if problem := newest.Proof.Problem; problem != nil && strings.TrimSpace(problem.Output) != "" {
		advice += indent(text.Middle(problem.Output, outputShown))
	}
	return advice + newest.Remedy + "\nSettings go in " + config.File + ", and need no commit to be rehearsed.\n"
}
