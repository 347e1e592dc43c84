package main

import (
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/rehearse"
)

func rehearseCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "rehearse [COMMIT...]",
		Short: "Show whether fixes can be proven in this clone, with no key and no GitHub",
		Long: "Show whether fixes can be proven in this clone, with no key and no GitHub.\n" +
			"It prints how the repository is set up and checked, and replays commits through the sandbox " +
			"and the proof.\nWithout COMMIT, it takes the latest that change both source and tests.",
		Example: "  resolver rehearse\n  resolver rehearse --last 10\n  resolver rehearse 1e76d685 --check 'make test'",
	}
	last := command.Flags().Int("last", 3, "How many of the latest commits to replay.")
	asJSON := command.Flags().Bool("json", false, "Print the recipes and the proofs, with their output, as JSON.")
	addSettings(command, "setup", "check", "start", "timeout", "image", "sandbox", "allow-hosts", "registry-auth",
		"forward-ports", "env", "secrets", "mounts", "state-dir")
	command.RunE = func(command *cobra.Command, args []string) error {
		if *last < 1 {
			return wrong(errors.New("--last must be 1 or more"))
		} else if len(args) > 0 && command.Flags().Changed("last") {
			return wrong(errors.New("name commits or give --last, not both"))
		}
		options, err := rehearsalHere(command)
		if err != nil {
			return err
		}
		options.Commits, options.Last = args, *last
		return runRehearsal(command, options, *asJSON)
	}
	return command
}

func rehearsalHere(command *cobra.Command) (rehearse.Options, error) {
	here, err := openProject(command)
	if err != nil {
		return rehearse.Options{}, err
	}
	secrets := secret.NewRegistry()
	hideCredentials(secrets, os.Getenv)
	return rehearse.Options{
		Clone: here.root, Settings: here.settings, Operator: here.operator,
		Secrets: secrets, Hide: credentialFiles(os.Getenv),
	}, wrong(here.settings.BindSecrets(secrets))
}

func runRehearsal(command *cobra.Command, options rehearse.Options, asJSON bool) error {
	ctx, out := command.Context(), command.OutOrStdout()
	forPeople := out
	if asJSON {
		forPeople = os.Stderr
	}
	display := newRehearsalDisplay(forPeople, os.Stderr)
	result, err := rehearse.Run(ctx, options, display)
	display.close()
	if err != nil && ctx.Err() != nil {
		err = errors.New("the rehearsal was interrupted")
	}
	if asJSON && exitStatus(err) != exitWrong {
		err = errors.Join(err, json.NewEncoder(out).Encode(result))
	}
	if err != nil {
		return err
	}
	if _, err := io.WriteString(forPeople, "\n"+text.Printable(result.Advice())); err != nil || result.Works {
		return err
	}
	return exit(exitFailed)
}
