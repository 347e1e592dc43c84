package trigger

// Origin returns a Trigger that only names the repository and installation of
// an event, so that the repository's Rules can be looked up. The error is an
// [Ignored] if no rules could make the event one for the bot.
func Origin(name string, data []byte) (Trigger, error) {
	p, err := parseEvent(name, data)
	if err != nil {
		return Trigger{}, err
	}
	// Any branch of the repository may have the prefix that its rules name.
	switch _, err := p.trigger(name, Rules{BranchPrefix: p.WorkflowRun.HeadBranch}); err {
	case nil, OtherLabel, NoCommand, LabelFollows, NotPullRequest: //nolint:errorlint // these are never wrapped
	default:
		return Trigger{}, err
	}
	if name != "workflow_run" && p.Sender.isBot() {
		return Trigger{}, FromBot
	}
	return Trigger{Owner: p.Repository.Owner.Login, Repository: p.Repository.Name, RepositoryID: p.Repository.ID, InstallationID: p.Installation.ID}, nil
}
