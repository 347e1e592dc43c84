package main

import (
	"github.com/spf13/cobra"

	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

func reviewCommand() *cobra.Command {
	command := targetCommand(trigger.Review, &cobra.Command{
		Use:   "review TARGET",
		Short: "Review a pull request",
		Example: "  resolver review 8 --dry-run\n  resolver review acme/app#8\n" +
			"  resolver review https://github.com/acme/app/pull/8",
	})
	command.Flags().Lookup("dry-run").Usage = "Write nothing to GitHub; print the findings."
	return command
}
