package fakegithub

import "strings"

// route is a REST operation, spelled as in GitHub's OpenAPI description. The
// first that matches wins. On a pull request, a need of "issues" becomes
// "pull_requests".
type route struct {
	pattern string
	need    string
	handle  handler
}

const needJWT = "jwt"

// Routes lists the REST operations that the fake serves, as "METHOD /template".
func Routes() []string {
	return each(restRoutes(), func(r route) string { return strings.TrimSuffix(r.pattern, "...") })
}

func restRoutes() []route {
	routes := []route{
		{"GET /user", "", getViewer},
		{"GET /users/{username}", "", getUser},
		{"GET /app", needJWT, getApp},
		{"GET /app/installations", needJWT, listInstallations},
		{"GET /app/installations/{installation_id}", needJWT, getInstallation},
		{"POST /app/installations/{installation_id}/access_tokens", needJWT, input(createToken)},
		{"GET /app/hook/deliveries", needJWT, listDeliveries},
		{"GET /app/hook/deliveries/{delivery_id}", needJWT, getDelivery},
		{"POST /app/hook/deliveries/{delivery_id}/attempts", needJWT, redeliver},
		{"POST /app-manifests/{code}/conversions", "", convertManifest},
		{"GET /installation/repositories", "", listInstallationRepos},
		{"DELETE /installation/token", "", revokeToken},
	}
	for _, r := range repoRoutes() {
		method, path, _ := strings.Cut(r.pattern, " ")
		r.pattern = method + " /repos/{owner}/{repo}" + path
		routes = append(routes, r)
	}
	return routes
}

func repoRoutes() []route {
	return []route{
		{"GET", "metadata:read", getRepo},
		{"GET /installation", needJWT, getInstallation},
		{"GET /collaborators/{username}/permission", "metadata:read", getPermission},
		{"GET /contents/{path}...", "contents:read", getContents},
		{"GET /branches/{branch}/protection/required_signatures", "administration:read", getSignatureProtection},
		{"GET /branches/{branch}...", "contents:read", getBranch},
		{"GET /rules/branches/{branch}...", "metadata:read", listRules},
		{"GET /rulesets/{ruleset_id}", "metadata:read", getRuleset},
		{"GET /activity", "contents:read", listActivity},
		{"GET /commits", "contents:read", listCommits},
		{"GET /commits/{ref}/check-runs", "checks:read", listCheckRuns},
		{"GET /commits/{ref}/status", "statuses:read", getCombinedStatus},
		{"GET /commits/{ref}...", "contents:read", getCommit},
		{"GET /compare/{basehead}...", "contents:read", compareCommits},

		{"GET /git/ref/{ref}...", "contents:read", getRef},
		{"POST /git/refs", "contents:write", input(createRef)},
		{"PATCH /git/refs/{ref}...", "contents:write", input(updateRef)},
		{"DELETE /git/refs/{ref}...", "contents:write", deleteRef},
		{"GET /git/blobs/{file_sha}", "contents:read", getBlob},
		{"POST /git/blobs", "contents:write", input(createBlob)},
		{"GET /git/trees/{tree_sha}...", "contents:read", getTree},
		{"POST /git/trees", "contents:write", input(createTree)},
		{"GET /git/commits/{commit_sha}", "contents:read", getGitCommit},
		{"POST /git/commits", "contents:write", input(createCommit)},

		{"GET /labels", "issues:read", listRepoLabels},
		{"POST /labels", "issues:write", input(createLabel)},
		{"GET /labels/{name}", "issues:read", getLabel},
		{"GET /issues/comments/{comment_id}", "issues:read", getComment},
		{"PATCH /issues/comments/{comment_id}", "issues:write", input(updateComment)},
		{"DELETE /issues/comments/{comment_id}", "issues:write", deleteComment},
		{"POST /issues/comments/{comment_id}/reactions", "issues:write", input(createReaction)},
		{"DELETE /issues/comments/{comment_id}/reactions/{reaction_id}", "issues:write", deleteReaction},
		{"GET /issues", "issues:read", listIssues},
		{"POST /issues", "issues:write", input(createIssue)},
		{"GET /issues/{issue_number}", "issues:read", getIssue},
		{"PATCH /issues/{issue_number}", "issues:write", input(updateIssue)},
		{"GET /issues/{issue_number}/comments", "issues:read", listComments},
		{"POST /issues/{issue_number}/comments", "issues:write", input(createComment)},
		{"GET /issues/{issue_number}/events", "issues:read", listIssueEvents},
		{"GET /issues/{issue_number}/labels", "issues:read", listLabels},
		{"POST /issues/{issue_number}/labels", "issues:write", addLabels},
		{"DELETE /issues/{issue_number}/labels/{name}", "issues:write", removeLabel},
		{"POST /issues/{issue_number}/reactions", "issues:write", input(createReaction)},
		{"DELETE /issues/{issue_number}/reactions/{reaction_id}", "issues:write", deleteReaction},

		{"GET /pulls/comments/{comment_id}", "pull_requests:read", getReviewComment},
		{"PATCH /pulls/comments/{comment_id}", "pull_requests:write", input(updateReviewComment)},
		{"POST /pulls/comments/{comment_id}/reactions", "pull_requests:write", input(createReaction)},
		{"DELETE /pulls/comments/{comment_id}/reactions/{reaction_id}", "pull_requests:write", deleteReaction},
		{"GET /pulls", "pull_requests:read", listPulls},
		{"POST /pulls", "pull_requests:write", input(createPull)},
		{"GET /pulls/{pull_number}", "pull_requests:read", getPull},
		{"PATCH /pulls/{pull_number}", "pull_requests:write", input(updatePull)},
		{"GET /pulls/{pull_number}/files", "pull_requests:read", listPullFiles},
		{"GET /pulls/{pull_number}/commits", "pull_requests:read", listPullCommits},
		{"GET /pulls/{pull_number}/requested_reviewers", "pull_requests:read", listReviewers},
		{"POST /pulls/{pull_number}/requested_reviewers", "pull_requests:write", input(requestReviewers)},
		{"GET /pulls/{pull_number}/reviews", "pull_requests:read", listReviews},
		{"POST /pulls/{pull_number}/reviews", "pull_requests:write", input(createReview)},
		{"GET /pulls/{pull_number}/reviews/{review_id}", "pull_requests:read", getReview},
		{"DELETE /pulls/{pull_number}/reviews/{review_id}", "pull_requests:write", deleteReview},
		{"POST /pulls/{pull_number}/reviews/{review_id}/events", "pull_requests:write", input(submitReview)},
		{"GET /pulls/{pull_number}/reviews/{review_id}/comments", "pull_requests:read", listReviewComments},
		{"GET /pulls/{pull_number}/comments", "pull_requests:read", listReviewComments},
		{"POST /pulls/{pull_number}/comments", "pull_requests:write", input(createReviewComment)},
		{"POST /pulls/{pull_number}/comments/{comment_id}/replies", "pull_requests:write", input(createReply)},

		{"GET /actions/permissions/workflow", "administration:read", getWorkflowPermissions},
		{"GET /actions/runs", "actions:read", listRuns},
		{"GET /actions/workflows/{workflow_id}/runs", "actions:read", listRuns},
		{"GET /actions/runs/{run_id}", "actions:read", getRun},
		{"POST /actions/runs/{run_id}/cancel", "actions:write", cancelRun},
		{"GET /actions/runs/{run_id}/jobs", "actions:read", listJobs},
		{"GET /actions/runs/{run_id}/attempts/{attempt_number}/jobs", "actions:read", listJobs},
		{"GET /actions/jobs/{job_id}", "actions:read", getJob},
		{"GET /actions/jobs/{job_id}/logs", "actions:read", getJobLog},
	}
}
