package fakegithub

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"
)

type bodyInput struct{ Body string }

// inState filters by the "state" parameter, and sorts newest first unless told otherwise.
func (c *call) inState(issues []*Issue) []*Issue {
	state := cmp.Or(c.query("state"), "open")
	issues = where(issues, func(i *Issue) bool { return state == "all" || i.State == state })
	if c.query("direction") != "asc" {
		slices.Reverse(issues)
	}
	return issues
}

func listIssues(c *call) (any, error) {
	wanted := strings.FieldsFunc(c.query("labels"), func(r rune) bool { return r == ',' })
	issues := where(c.inState(c.repo.issues), func(i *Issue) bool {
		return !slices.ContainsFunc(wanted, func(name string) bool { return !i.hasLabel(name) })
	})
	return page(c, issues, func(i *Issue) object { return c.withHTML(i.json()) }), nil
}

func (i *Issue) hasLabel(name string) bool {
	return slices.ContainsFunc(i.Labels, func(label string) bool { return strings.EqualFold(label, name) })
}

func getIssue(c *call) (any, error) { return c.withHTML(c.issue.json()), nil }

func createIssue(c *call, in struct {
	Title, Body string
	Labels      []string
}) (any, error) {
	if c.who.has(c.repo, Triage) != nil {
		in.Labels = nil
	}
	i, err := c.repo.openIssue(c.Login, in.Title, in.Body, in.Labels)
	if err != nil {
		return nil, err
	}
	return created(i.json())
}

type issueEdit struct{ Title, Body, State *string }

func updateIssue(c *call, in issueEdit) (any, error) {
	if err := c.applyEdit(in); err != nil {
		return nil, err
	}
	return c.issue.json(), nil
}

func (c *call) applyEdit(in issueEdit) error {
	i := c.issue
	title, body, state := *cmp.Or(in.Title, &i.Title), *cmp.Or(in.Body, &i.Body), *cmp.Or(in.State, &i.State)
	if err := c.mayEdit(); err != nil {
		return err
	}
	if err := checkTitleAndBody(title, body); err != nil {
		return err
	}
	if state != "open" && state != "closed" || state == "open" && i.pull != nil && i.pull.Merged {
		return invalidField("Issue", "state", "invalid")
	}
	if title != i.Title {
		i.rename(c.Login, title)
	}
	if body != i.Body {
		i.editBody(c.Login, body)
	}
	i.setState(c.Login, state)
	return nil
}

// mayEdit lets authors and writers change a post.
func (c *call) mayEdit() error {
	if c.post.Author == c.Login {
		return nil
	}
	return c.who.has(c.repo, Write)
}

func listComments(c *call) (any, error) {
	since, _ := time.Parse(time.RFC3339, c.query("since"))
	comments := where(c.issue.comments, func(comment *Comment) bool { return !comment.UpdatedAt.Before(since) })
	return page(c, comments, func(comment *Comment) object { return c.withHTML(comment.json()) }), nil
}

func getComment(c *call) (any, error) { return c.withHTML(c.comment.json()), nil }

func createComment(c *call, in bodyInput) (any, error) {
	comment, err := c.issue.addComment(c.Login, in.Body)
	if err != nil {
		return nil, err
	}
	return created(comment.json())
}

func updateComment(c *call, in bodyInput) (any, error) {
	if err := c.mayEdit(); err != nil {
		return nil, err
	}
	if err := checkComment("IssueComment", in.Body); err != nil {
		return nil, err
	}
	c.comment.emit("edited", c.Login, object{"changes": c.comment.edit(c.Login, in.Body)})
	return c.comment.json(), nil
}

func deleteComment(c *call) (any, error) {
	if err := c.mayEdit(); err != nil {
		return nil, err
	}
	c.comment.remove(c.Login)
	return noContent()
}

func listIssueEvents(c *call) (any, error) {
	return page(c, c.issue.timeline, c.repo.timelineJSON), nil
}

func createReaction(c *call, in struct{ Content string }) (any, error) {
	if !slices.Contains(reactionNames, in.Content) {
		return nil, invalidField("Reaction", "content", "invalid")
	}
	reaction, added := c.post.react(c.Login, in.Content)
	if !added {
		return c.reactionJSON(reaction), nil
	}
	return created(c.reactionJSON(reaction))
}

func deleteReaction(c *call) (any, error) {
	c.post.Reactions = where(c.post.Reactions, func(r Reaction) bool {
		return r.Login != c.Login || decimal(r.ID) != c.params["reaction_id"]
	})
	return noContent()
}

func listRepoLabels(c *call) (any, error) { return page(c, c.repo.labels, c.repo.labelJSON), nil }

func getLabel(c *call) (any, error) {
	l := c.repo.findLabel(c.params["name"])
	if l == nil {
		return nil, notFound()
	}
	return c.repo.labelJSON(l), nil
}

func createLabel(c *call, in struct{ Name, Color, Description string }) (any, error) {
	switch err := c.who.has(c.repo, Write); {
	case err != nil:
		return nil, err
	case in.Name == "":
		return nil, missing("name")
	case c.repo.findLabel(in.Name) != nil:
		return nil, invalidField("Label", "name", "already_exists")
	}
	l := c.repo.label(in.Name)
	l.color, l.description = cmp.Or(in.Color, l.color), in.Description
	return created(c.repo.labelJSON(l))
}

func listLabels(c *call) (any, error) {
	return page(c, each(c.issue.Labels, c.repo.label), c.repo.labelJSON), nil
}

// addLabels takes a list of names, bare or under "labels".
func addLabels(c *call) (any, error) {
	var in struct{ Labels []string }
	err := c.decode(&in.Labels)
	if err != nil {
		err = c.decode(&in)
	}
	if err != nil {
		return nil, err
	}
	if err := c.who.has(c.repo, Triage); err != nil {
		return nil, err
	}
	for _, name := range in.Labels {
		c.issue.addLabel(c.Login, name)
	}
	return c.issue.labelsJSON(), nil
}

func removeLabel(c *call) (any, error) {
	if err := c.who.has(c.repo, Triage); err != nil {
		return nil, err
	}
	if c.issue.removeLabel(c.Login, c.params["name"]) == nil {
		return nil, refuse(http.StatusNotFound, "Label does not exist")
	}
	return c.issue.labelsJSON(), nil
}
