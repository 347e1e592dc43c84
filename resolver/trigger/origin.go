package trigger

import (
	"errors"
	"slices"
)

// Origin returns a Trigger that only names the repository and installation of
// an event, so that the repository's Rules can be looked up. The error is an
// [Ignored] if no rules could make the event one for the bot. It parses no Markdown.
func Origin(name string, data []byte) (Trigger, error) {
	p, err := parseEvent(name, data)
	if err != nil {
		return Trigger{}, err
	}
	if p.mayHoldCommand(Rules{}) {
		*p.text() = "" // whether it does is left open
	}
	// Any branch of the repository may have the prefix that its rules name, and any App may be trusted.
	widest := Rules{BranchPrefix: p.WorkflowRun.HeadBranch, TrustedBots: []string{p.Sender.Login}}
	undecided := []error{nil, OtherLabel, NoCommand, LabelFollows, NotPullRequest, NoAutoReview}
	_, err = p.trigger(name, widest)
	if !slices.ContainsFunc(undecided, func(reason error) bool { return errors.Is(err, reason) }) {
		return Trigger{}, err
	}
	if name != "workflow_run" && p.Sender.isBot() && !p.labelsIssue() {
		return Trigger{}, FromBot
	}
	return Trigger{
		Owner: p.Repository.Owner.Login, Repository: p.Repository.Name,
		RepositoryID: p.Repository.ID, InstallationID: p.Installation.ID,
	}, nil
}

// CommandSender returns who sent an event whose text FromEvent would parse as Markdown,
// or "" if it would parse none. Anyone can comment, so check that sender's access first.
func CommandSender(name string, data []byte, rules Rules) string {
	p, err := parseEvent(name, data)
	if err != nil || !p.mayHoldCommand(rules) {
		return ""
	}
	return p.Sender.Login
}

func (p *payload) mayHoldCommand(rules Rules) bool {
	return p.text() != nil && rules.MayCommand(*p.text())
}
