package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/scaffold"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

func fixCommand() *cobra.Command {
	return targetCommand(trigger.Fix, &cobra.Command{
		Use:     "fix TARGET",
		Short:   "Fix an issue, or address a pull request's review",
		Example: "  resolver fix 7 --dry-run\n  resolver fix acme/app#7\n  resolver fix https://github.com/acme/app/issues/7",
	})
}

// targetCommand makes command run the pipeline on the issue or pull request that it names.
func targetCommand(kind trigger.Kind, command *cobra.Command) *cobra.Command {
	dryRun := command.Flags().Bool("dry-run", false, "Write nothing to GitHub; print the diff and the description.")
	asJSON := command.Flags().Bool("json", false,
		"Print the outcome as JSON. A dry run's is what a real run would do, and has dry-run: true.")
	addSettings(command)
	command.Args = cobra.ExactArgs(1)
	command.RunE = func(command *cobra.Command, args []string) error {
		target, err := parseTarget(command.Context(), args[0])
		if err != nil {
			return wrong(err)
		}
		settings, err := operatorSettings(command)
		if err != nil {
			return err
		}
		pipeline, err := newPipeline(personalEnv(command.Context()), settings)
		if err != nil {
			return err
		}
		pipeline.DryRun = *dryRun
		request, err := pipeline.ForTarget(command.Context(), kind, target)
		if err != nil {
			return err
		}
		progress := newProgress(os.Stderr, nil)
		end, err := carryOut(command.Context(), pipeline, request, progress.show)
		progress.close()
		if err != nil {
			return err
		}
		if err := printEnd(command.OutOrStdout(), end, *dryRun, *asJSON); err != nil {
			return err
		}
		return end.status
	}
	return command
}

// parseTarget takes a number alone for one of the repository that this folder was cloned from.
func parseTarget(ctx context.Context, name string) (trigger.Target, error) {
	number, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimSpace(name), "#"), 10, 31)
	if err != nil || number == 0 {
		return trigger.ParseTarget(name)
	}
	endpoints, err := gitHubOptions(os.Getenv).Endpoints.Complete()
	if err != nil {
		return trigger.Target{}, err
	}
	origin, known := scaffold.Origin(ctx, endpoints.Server)
	if !known {
		const unknown = "this folder has no origin on %s: run this in a clone, or write owner/repo#%d"
		return trigger.Target{}, fmt.Errorf(unknown, endpoints.Server, number)
	}
	return trigger.Target{Owner: origin.Owner, Repository: origin.Name, Number: int(number)}, nil
}

// jsonOutcome marks a dry run, whose outcome is the one that a real run would have had.
func jsonOutcome(outcome record.Outcome, dryRun bool) any {
	return struct {
		DryRun bool `json:"dry-run,omitempty"`
		record.Outcome
	}{dryRun, outcome}
}

func printEnd(out io.Writer, end ended, dryRun, asJSON bool) error {
	if !end.outcome.Succeeded() && end.outcome.Reason != "" && (asJSON || dryRun) {
		fmt.Fprintln(os.Stderr, "resolver:", text.Printable(end.outcome.String()))
	}
	if dryRun {
		fmt.Fprintln(os.Stderr, "This was a dry run: nothing was written to GitHub.")
	}
	if asJSON {
		return json.NewEncoder(out).Encode(jsonOutcome(end.outcome, dryRun))
	}
	result := end.outcome.String()
	if end.outcome.Message != "" {
		result += "\n\n" + end.outcome.Message
	}
	if dryRun {
		patch, _ := os.ReadFile(end.folder.PatchPath(end.id)) // there is none without a change
		result = string(patch) + "\n" + end.Preview(end.proposal)
	}
	return printResult(out, result)
}
