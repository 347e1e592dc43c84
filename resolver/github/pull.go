package github

import (
	"context"
	"strings"
)

// PullRequest holds the facts about a pull request. Its text and conversation are
// read with Issue.
type PullRequest struct {
	Number         int
	NodeID         string
	URL            string
	Author         Actor
	Head, HeadSHA  string
	Base, BaseSHA  string
	Fork           bool   // the head is in another repository
	HeadRepository string // "owner/name"; empty if the fork was deleted
	Draft          bool
	Closed, Merged bool
	ClosingIssues  []int // of this repository
}

const pullQuery = `query($owner: String!, $name: String!, $number: Int!) {
	repository(owner: $owner, name: $name) { nameWithOwner pullRequest(number: $number) {
		id number url author ` + actorFields + ` headRefName headRefOid baseRefName baseRefOid
		isCrossRepository headRepository { nameWithOwner } isDraft closed merged
		closingIssuesReferences(first: 100) { nodes { number repository { nameWithOwner } } }
	} }
}`

type repositoryNode struct{ NameWithOwner string }

type pullNode struct {
	ID, URL                                    string
	Number                                     int
	Author                                     *actorNode
	HeadRefName, HeadRefOid                    string
	BaseRefName, BaseRefOid                    string
	HeadRepository                             repositoryNode
	IsCrossRepository, IsDraft, Closed, Merged bool
	ClosingIssuesReferences                    connection[struct {
		Number     int
		Repository repositoryNode
	}]
}

// PullRequest reads a pull request's facts as they are now.
func (c *Client) PullRequest(ctx context.Context, number int) (PullRequest, error) {
	var answer struct {
		NameWithOwner string
		PullRequest   *pullNode
	}
	err := c.query(ctx, pullQuery, variables{"number": number}, &answer)
	n := answer.PullRequest
	if n != nil && n.HeadRefOid != "" && !uncertain(err) {
		err = nil // only a closing issue in a repository out of reach can have been refused
	}
	err = present(n, err)
	if err != nil {
		return PullRequest{}, explain(err, "read pull request "+c.describe(number), "pull-requests: read")
	}
	pull := PullRequest{
		Number: n.Number, NodeID: n.ID, URL: n.URL, Author: n.Author.actor(),
		Head: n.HeadRefName, HeadSHA: n.HeadRefOid, Base: n.BaseRefName, BaseSHA: n.BaseRefOid,
		Fork: n.IsCrossRepository, HeadRepository: n.HeadRepository.NameWithOwner,
		Draft: n.IsDraft, Closed: n.Closed, Merged: n.Merged,
	}
	for _, issue := range n.ClosingIssuesReferences.Nodes {
		if issue != nil && strings.EqualFold(issue.Repository.NameWithOwner, answer.NameWithOwner) {
			pull.ClosingIssues = append(pull.ClosingIssues, issue.Number)
		}
	}
	return pull, nil
}
