package trigger

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// Origin returns a Trigger that only names the repository and installation of
// an event, so that the repository's Rules can be looked up. The error is an
// [Ignored] if no rules could make the event one for the bot.
func Origin(name string, data []byte) (Trigger, error) {
	switch _, err := FromEvent(name, data, Rules{}); err {
	case nil, OtherLabel, NoCommand, LabelFollows, NotPullRequest: //nolint:errorlint // FromEvent never wraps these
	default:
		return Trigger{}, err
	}
	var p payload
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &p); err != nil {
		return Trigger{}, fmt.Errorf("the %s payload is not GitHub's JSON: %w", name, err)
	}
	if name != "workflow_run" && p.Sender.isBot() {
		return Trigger{}, FromBot
	}
	return Trigger{Owner: p.Repository.Owner.Login, Repository: p.Repository.Name, InstallationID: p.Installation.ID}, nil
}
