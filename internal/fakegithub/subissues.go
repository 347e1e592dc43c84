package fakegithub

// AddSubIssue makes an issue, of any repository, a part of this one.
func (i *Issue) AddSubIssue(part *Issue) {
	defer i.repo.server.lock()()
	i.live.subIssues = append(i.live.subIssues, part.live)
	part.live.parent = i.live
}

// relativeFields leave out the issues that the caller cannot read.
func (c *call) relativeFields(i *Issue) object {
	readable := func(other *Issue) bool { return other != nil && c.who.may(other.repo, "issues:read") == nil }
	return object{
		"parent": lazy(func() any {
			if !readable(i.parent) {
				return nil
			}
			return c.issueNode(i.parent)
		}),
		"subIssues": connection("Issue", where(i.subIssues, readable), c.issueNode),
	}
}
