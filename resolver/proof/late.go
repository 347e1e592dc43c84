package proof

import "github.com/issueresolver/issue-resolver/resolver/recipe"

// LateSetup is the report of a proof whose deadline came before the base was set up.
func LateSetup(commands recipe.Recipe) Report {
	report := Report{Problem: &Problem{Cause: OutOfTime, Command: commands.Setup}}
	report.Verdict, report.Reason = verdict(report.Problem), reason(report, commands)
	return report
}
