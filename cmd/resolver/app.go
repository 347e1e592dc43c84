package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/issueresolver/issue-resolver/resolver/register"
)

func appCommand() *cobra.Command {
	create := &cobra.Command{
		Use:     "create",
		Short:   "Register a GitHub App with the least permissions, through your browser",
		Example: "  resolver app create --org acme --url https://resolver.example.com",
		Args:    cobra.NoArgs,
	}
	var app register.App
	create.Flags().StringVar(&app.Name, "name", "", "The App's name, which people mention. GitHub asks if empty.")
	create.Flags().StringVar(&app.Organization, "org", "",
		"The organisation that owns the App. Your own account if empty.")
	create.Flags().StringVar(&app.Server, "url", "",
		"The public address of resolver serve. Leave it out for an App that only the Action uses.")
	output := create.Flags().String("output", "",
		"The `file` for the credentials. (default ~/.config/resolver/app.env)")
	port := create.Flags().Uint16("port", 0,
		"The loopback port for the browser, to forward over SSH. Any free one if 0.")
	create.RunE = func(command *cobra.Command, _ []string) error {
		if *output == "" {
			// Not the current folder, where it could be committed.
			home, err := os.UserHomeDir()
			if err != nil {
				return wrong(fmt.Errorf("%w: give --output", err))
			}
			*output = filepath.Join(home, ".config", "resolver", "app.env")
		}
		return createApp(command, app, *output, *port)
	}
	return group("app", "Set up the GitHub App", create)
}

func createApp(command *cobra.Command, app register.App, path string, port uint16) error {
	endpoints, err := gitHubOptions(os.Getenv).Endpoints.Complete()
	if err != nil {
		return wrong(err)
	} else if err := app.Check(); err != nil {
		return wrong(fmt.Errorf("--url: %w", err))
	}
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return wrong(fmt.Errorf("--port: %w", err))
	}
	defer listener.Close()
	file, err := register.Reserve(path)
	if err != nil {
		return wrong(fmt.Errorf("--output: %w", err))
	}
	flow := register.New(app, endpoints, listener)
	command.PrintErrf("Open this in a browser that is logged in to %s:\n\n  %s\n\n", endpoints.Server, flow.URL())
	credentials, err := flow.Run(command.Context())
	if err != nil {
		_ = file.Discard() // it is empty
		return err
	}
	if err := file.Save(credentials, endpoints); err != nil {
		return fmt.Errorf("%s was made, but its credentials were not saved (%w): "+
			"make a new key and webhook secret in its settings", credentials.URL, err)
	}
	next := fmt.Sprintf("Add the model's key to that file, and start the server:\n"+
		"     set -a; . %s; resolver serve", shellWord(path))
	if app.Server == "" {
		next = "Give GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY from that file to the Action, " +
			"as app-id and app-private-key."
	}
	result := fmt.Sprintf("Registered @%s. Its credentials are in %s.\n\n1. Install it: %s\n2. %s",
		credentials.Slug, path, register.InstallURL(credentials.AppInfo), next)
	return printResult(command.OutOrStdout(), result)
}
