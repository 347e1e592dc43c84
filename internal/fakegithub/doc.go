// Package fakegithub is a strict, stateful GitHub on loopback, for tests and
// the demo. It needs only git. It is laid out like GitHub Enterprise: REST at
// /api/v3, GraphQL at /api/graphql, git and LFS at /OWNER/REPO.git.
//
// # A story
//
//	gh := githubtest.New(t) // outside tests: fakegithub.Start()
//	repo := gh.NewRepo("acme/widgets", fakegithub.Files{"add.go": "…"})
//	repo.Grant(fakegithub.Write, "alice")
//	issue := repo.OpenIssue("bob", "Add subtracts", "2+2 gives 0")
//	event := issue.AddLabel("alice", "fix-me")
//
//	runTheBot(event.ActionEnv(repo.ActionsToken()).List())
//
//	pull := repo.Pulls()[0]
//	fixed := repo.Files(pull.Head)["add.go"]
//	summary := issue.Comments()[0].Body
//
// People are logins, and exist from their first mention. Acts in a story need
// no permission; a client's requests do. An impossible act panics. The fields
// of an [Issue], [Pull], [Comment], [Review] or [Thread] are a snapshot, while
// their methods see the present: ask [Repo.Issue] or [Repo.Pull] again for new
// fields. Timestamps are whole seconds, so call [Server.Advance] between two
// acts whose order a client must be able to tell.
//
// # Arranging
//
//	Repositories  Server.NewRepo, AddRepo (private, other default branch, from a git folder), Repo.Fork
//	Commits       Repo.Commit, Push (modes, symlinks, submodules, LFS, deletions, force), DeleteBranch
//	Rules         Repo.Protect, RequireSignatures, AddRule, BlockSecret, ForbidDrafts, ForbidActionsPulls
//	People        Repo.Grant, Server.DeleteUser; a login ending in [bot] is a bot
//	Issues        Repo.OpenIssue, Attach, AttachFile; Issue.AddLabel, Comment, Edit, Rename, Close, AddSubIssue
//	Pulls         Repo.OpenPull; Pull.Review, Merge, DeleteFork; Thread.Reply, Resolve
//	CI            Pull.FailCI, Repo.CompleteRun, Report
//	Credentials   Server.UserToken, Repo.ActionsToken, Server.NewApp, App.Install, Installation.Token
//	Variables     Server.Env, App.Env, Event.ActionEnv
//	Webhooks      what an act returns, or its Event field; Server.Events, EventsOf;
//	              App.SetWebhook, Deliver, Request, Payload
//
// # Inspecting
//
//	Git       Repo.Branches, SHA, TreeSHA, Tree, Files, File, Log, HasLFS
//	Talk      Repo.Issue, Pulls; Issue.Comments; Pull.Diff, Closes, Reviews, Threads
//	Traffic   Server.Requests, Tokens; App.Deliveries
//
// # Breaking things
//
//	gh.Inject(fakegithub.Fault{Nth: 7})                              // the 7th request of any kind gets 502
//	gh.Inject(fakegithub.Fault{On: `POST .*/pulls$`, After: true})   // the PR is made, the answer is 502
//	gh.Inject(fakegithub.Fault{On: `git-upload-pack`, Drop: true})   // a fetch loses its connection
//	gh.Before(`POST .*git-receive-pack`, func() { repo.Commit(…) })  // a person pushes first
//	gh.Advance(2 * time.Hour)                                        // installation tokens expire
//	gh.LimitRate(3, time.Second)                                     // the primary rate limit
//	gh.DelayTokens(time.Minute, 401)                                 // new App tokens are not known at once
//	gh.LimitReplies(2, time.Minute)                                  // 422 "abuse" for quick replies
//	gh.Throttle(time.Second)                                         // the secondary one
//	gh.SetLatency(100 * time.Millisecond)
//
// # Checking against GitHub
//
// Built with the tag "integration", githubtest.New validates every REST and
// GraphQL exchange against GitHub's published descriptions, and githubtest.ViewPull
// reads a pull request with the real gh. Webhook payloads are built from the
// same objects as REST answers, and are not validated on their own.
//
// # Limits
//
// [Routes] lists the REST operations; others get 404, and fail a test that
// uses githubtest. GraphQL takes any query over the fields in graphql_*.go.
// There are no teams and no refs/pull/N/merge. Nothing is really signed:
// "verified" is a mark on commits that a story pushes or that a bot makes
// through the API. One refused ref refuses its whole push. Signed links are on
// the server's own host, and webhooks go to loopback only. All Apps of a process share one key. Conflicts and
// merges need git 2.38.
package fakegithub
