package resolver

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// help answers a request for the commands. It fetches nothing and calls no model.
func (p *Pipeline) help(ctx context.Context, request Request) (record.Outcome, error) {
	if err := request.source.authorize(ctx, request.Trigger); err != nil {
		return record.Outcome{}, err
	}
	err := request.source.writer(request).Do(ctx, func(client *github.Client) error {
		return p.PostHelp(ctx, client, request.Trigger)
	})
	if err != nil {
		return record.Outcome{}, err
	}
	return record.Outcome{Kind: record.Answered, Reason: "listed the commands"}, nil
}

// PostHelp lists the commands in one comment for each request. The caller checks the sender.
func (p *Pipeline) PostHelp(ctx context.Context, client *github.Client, request trigger.Trigger) error {
	rules, err := p.Rules(ctx, client)
	if err != nil {
		return err
	}
	marker := fmt.Sprintf("%s%.8x -->", report.HelpMarker, sha256.Sum256([]byte(request.Key)))
	_, err = client.PutComment(ctx, request.Number, marker, report.Help(rules))
	return err
}
