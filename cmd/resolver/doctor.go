package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/doctor"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/scaffold"
)

func doctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor [OWNER/REPO]",
		Short: "Check git, the settings, the sandbox, the credentials and the model",
		Long: "Check git, the settings, the sandbox, the credentials and the model. " +
			"It writes nothing to GitHub, and makes one tiny model call.\n" +
			"Without OWNER/REPO, the repository is this folder's origin.",
		Args: cobra.MaximumNArgs(1),
	}
	asJSON := command.Flags().Bool("json", false, "Print a line of JSON for each check.")
	addSettings(command, "image", "mounts", "sandbox", "state-dir")
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		get := personalEnv(ctx)
		secrets := secret.NewRegistry()
		checks, err := projectChecks(command)
		if err != nil {
			return err
		}
		remote, revoke, err := gitHubChecks(ctx, get, args, secrets)
		if err != nil {
			return err
		}
		defer revoke()
		checks = append(checks, remote...)
		model, keys, err := openModel(get)
		if err != nil {
			checks = append(checks, doctor.Known("model", err))
		} else {
			checks = append(checks, doctor.Model(model))
		}
		hideCredentials(secrets, get, keys...)
		return examine(command, checks, secrets, *asJSON)
	}
	return command
}

func projectChecks(command *cobra.Command) ([]doctor.Check, error) {
	here, err := openProject(command)
	settings := doctor.Project(here.files, here.settings)
	if _, broken := errors.AsType[*config.FileError](err); broken {
		settings = doctor.Known(settings.Name, err)
	} else if err != nil {
		return nil, err
	}
	return []doctor.Check{doctor.Git(), settings, doctor.Sandbox(here.settings, here.operator)}, nil
}

func gitHubChecks(
	ctx context.Context, get getenv, args []string, secrets *secret.Registry,
) (_ []doctor.Check, revoke func(), _ error) {
	host, err := github.New(gitHubOptions(get))
	if err != nil {
		return []doctor.Check{doctor.Known("github", fmt.Errorf("%w, or log in with gh", err))}, func() {}, nil
	}
	server := host.Endpoints().Server
	access, known := scaffold.Origin(ctx, server)
	if len(args) > 0 {
		access, known = scaffold.ParseRepository(args[0], server)
		if !known {
			return nil, nil, wrong(fmt.Errorf("%q is not a repository on %s: write OWNER/REPO", args[0], server))
		}
	}
	access.OnToken = secrets.Hide
	client := host.Client(access)
	repository := doctor.Repository(host, client)
	if !known {
		const reason = "not checked, since this folder has no origin on that server: run resolver doctor OWNER/REPO"
		repository = doctor.Known(repository.Name, doctor.Caution(reason))
	}
	revoke = func() { _ = client.Revoke(ctx) } // a token that is not revoked expires within the hour
	return []doctor.Check{doctor.Credentials(host, client), repository}, revoke, nil
}

func examine(command *cobra.Command, checks []doctor.Check, secrets *secret.Registry, asJSON bool) (status error) {
	doctor.Examine(command.Context(), checks, secrets, func(finding doctor.Finding) {
		if finding.Status == doctor.Failed {
			status = exit(exitFailed)
		}
		if asJSON {
			_ = json.NewEncoder(os.Stdout).Encode(finding) // the exit status still tells
		} else {
			detail := text.Printable(text.Line(finding.Detail, 2000))
			fmt.Printf("%-8s %-11s %s\n", finding.Status, finding.Check, detail)
		}
	})
	return status
}
