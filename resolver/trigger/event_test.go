package trigger

import (
	"encoding/json"
	"errors"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

type object = map[string]any

const when = "2027-01-02T03:04:05Z"

var (
	home = object{"id": 1, "name": "app", "owner": object{"login": "acme"}, "default_branch": "trunk"}
	fork = object{"id": 2}
	bot  = object{"login": "helper[bot]", "type": "Bot"}
)

func with(base, changes object) object {
	merged := maps.Clone(base)
	maps.Copy(merged, changes)
	return merged
}

func issue(changes object) object {
	return with(object{"number": 7, "state": "open", "body": nil, "created_at": when, "updated_at": when}, changes)
}

func pull(ref string, repo object) object {
	return issue(object{"head": object{"ref": ref, "sha": "head", "repo": repo}})
}

func labelEvent(name string) object {
	return object{"issue": issue(nil), "label": object{"name": name}}
}

func commentEvent(body string, on object) object {
	return object{"issue": issue(on), "comment": object{"id": 5, "body": body, "created_at": when}}
}

func reviewEvent(state string, body any, on object) object {
	return object{"pull_request": on, "review": object{"id": 9, "state": state, "body": body, "submitted_at": when, "commit_id": "seen"}}
}

func inlineEvent(id int, body string) object {
	return object{"pull_request": pull("topic", home), "comment": object{"id": id, "body": body, "pull_request_review_id": 9, "in_reply_to_id": id + 100, "created_at": when}}
}

func runEvent(changes object) object {
	return object{"sender": bot, "workflow_run": with(object{
		"id": 3, "run_attempt": 1, "event": "pull_request", "conclusion": "failure", "head_branch": "resolver/issue-1", "head_sha": "head", "head_repository": home,
		"pull_requests": []object{{"number": 99, "base": object{"repo": fork}}, {"number": 7, "base": object{"repo": home}}},
	}, changes)}
}

func delivery(t *testing.T, event string, fields object) (name string, data []byte) {
	t.Helper()
	name, action, _ := strings.Cut(event, ".")
	data, err := json.Marshal(with(object{"action": action, "repository": home, "sender": object{"login": "maria", "type": "User"}, "installation": object{"id": 42}}, fields))
	if err != nil {
		t.Fatal(err)
	}
	return name, data
}

func decide(t *testing.T, event string, fields object) (Trigger, error) {
	t.Helper()
	name, data := delivery(t, event, fields)
	return FromEvent(name, data, Rules{})
}

func TestEvents(t *testing.T) {
	own, onPull := pull("resolver/issue-1", home), object{"pull_request": object{"url": "u"}}
	keys := map[string]string{}
	for _, c := range []struct {
		name, event string
		fields      object
		kind        Kind
		cause       Cause
		ignored     Ignored
	}{
		{"label in another case", "issues.labeled", labelEvent("Fix-Me"), Fix, Labeled, ""},
		{"label added again later", "issues.labeled", with(labelEvent("fix-me"), object{"issue": issue(object{"updated_at": "2027-01-03T00:00:00Z"})}), Fix, Labeled, ""},
		{"other label beside ours", "issues.labeled", with(labelEvent("bug"), object{"issue": issue(object{"labels": []object{{"name": "fix-me"}}})}), "", "", OtherLabel},
		{"label by a bot", "issues.labeled", with(labelEvent("fix-me"), object{"sender": bot}), "", "", FromBot},
		{"label on a closed issue", "issues.labeled", with(labelEvent("fix-me"), object{"issue": issue(object{"state": "closed"})}), "", "", TargetClosed},
		{"review label on an issue", "issues.labeled", labelEvent("review-me"), "", "", NotPullRequest},
		{"review label", "pull_request_target.labeled", object{"pull_request": own, "label": object{"name": "review-me"}}, Review, Labeled, ""},
		{"opened with the label", "issues.opened", object{"issue": issue(object{"labels": []object{{"name": "fix-me"}}})}, "", "", NoCommand},
		{"opened with label and command", "issues.opened", object{"issue": issue(object{"body": "/resolver", "labels": []object{{"name": "fix-me"}}})}, "", "", LabelFollows},
		{"opened with the command", "issues.opened", object{"issue": issue(object{"body": "It crashes.\n\n/resolver"})}, Fix, Commanded, ""},
		{"label removed", "issues.unlabeled", labelEvent("fix-me"), Stop, Unlabeled, ""},
		{"other label removed", "issues.unlabeled", labelEvent("bug"), "", "", OtherLabel},
		{"closed", "issues.closed", object{"issue": issue(object{"state": "closed"})}, Stop, Closed, ""},
		{"closed by a bot", "issues.closed", object{"issue": issue(nil), "sender": bot}, "", "", FromBot},
		{"command", "issue_comment.created", commentEvent("/resolver", nil), Fix, Commanded, ""},
		{"stop when closed", "issue_comment.created", commentEvent("/resolver stop", object{"state": "closed"}), Stop, Commanded, ""},
		{"review command", "issue_comment.created", commentEvent("/resolver review", onPull), Review, Commanded, ""},
		{"edited command", "issue_comment.edited", commentEvent("/resolver", nil), "", "", OtherEvent},
		{"own comment with a personal token", "issue_comment.created", commentEvent("/resolver\n\n<!-- resolver:status -->", nil), "", "", FromBot},
		{"changes requested", "pull_request_review.submitted", reviewEvent("changes_requested", nil, own), Fix, ChangesRequested, ""},
		{"changes on a person's branch", "pull_request_review.submitted", reviewEvent("changes_requested", nil, pull("topic", home)), "", "", NoCommand},
		{"changes on a fork's look-alike", "pull_request_review.submitted", reviewEvent("changes_requested", nil, pull("resolver/issue-1", fork)), "", "", NoCommand},
		{"bodiless review of a lone comment", "pull_request_review.submitted", reviewEvent("commented", nil, own), "", "", NoCommand},
		{"failed workflow", "workflow_run.completed", runEvent(nil), Repair, WorkflowFailed, ""},
		{"failed again", "workflow_run.completed", runEvent(object{"run_attempt": 2}), Repair, WorkflowFailed, ""},
		{"cancelled workflow", "workflow_run.completed", runEvent(object{"conclusion": "cancelled"}), "", "", NotFailed},
		{"fork's workflow", "workflow_run.completed", runEvent(object{"head_repository": fork}), "", "", NotOwnBranch},
		{"the bot's own workflow", "workflow_run.completed", runEvent(object{"event": "pull_request_review"}), "", "", NotOwnBranch},
		{"help when closed", "issue_comment.created", commentEvent("/resolver help", object{"state": "closed"}), Help, Commanded, ""},
		{"pushed without auto-review", "pull_request.synchronize", object{"pull_request": pull("topic", home)}, "", "", NoAutoReview},
		{"push", "push", nil, "", "", OtherEvent},
	} {
		got, err := decide(t, c.event, c.fields)
		ignored, _ := errors.AsType[Ignored](err)
		if got.Kind != c.kind || got.Cause != c.cause || ignored != c.ignored || err == nil && got.Number != 7 {
			t.Errorf("%s: got %+v, %v", c.name, got, err)
		}
		if other, taken := keys[got.Key]; taken && err == nil {
			t.Errorf("%q and %q share the key %q", c.name, other, got.Key)
		}
		keys[got.Key] = c.name
	}
}

func TestAutoReviewYieldsToWhatWasAskedFor(t *testing.T) {
	topic := pull("topic", home)
	for _, c := range []struct {
		pull    object
		cause   Cause
		ignored Ignored
	}{
		{topic, AutoReview, ""},
		{with(topic, object{"body": "See `/resolver`."}), AutoReview, ""},
		{with(topic, object{"body": "/resolver review the locking"}), Commanded, ""},
		{with(topic, object{"labels": []object{{"name": "review-me"}}}), "", LabelFollows},
		{pull("resolver/issue-1", home), "", OwnPullRequest},
	} {
		name, data := delivery(t, "pull_request.opened", object{"pull_request": c.pull})
		got, err := FromEvent(name, data, Rules{AutoReview: true})
		if ignored, _ := errors.AsType[Ignored](err); got.Cause != c.cause || ignored != c.ignored {
			t.Errorf("%v: got %+v, %v", c.pull, got, err)
		}
	}
}

func TestTriggerCarriesTheActThroughJSON(t *testing.T) {
	got, err := decide(t, "pull_request_review.submitted", reviewEvent("commented", "/resolver --max-cost 99", pull("topic", fork)))
	if err != nil {
		t.Fatal(err)
	}
	data, _ := json.Marshal(got)
	var stored Trigger
	if err := json.Unmarshal(data, &stored); err != nil {
		t.Fatal(err)
	}
	want := Trigger{
		Key: "acme/app/fix/7/review:9", Kind: Fix, Cause: Commanded, Owner: "acme", Repository: "app", Number: 7, IsPullRequest: true,
		Sender: "maria", At: time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC), Instruction: "--max-cost 99", ReviewID: 9,
		HeadSHA: "seen", HeadBranch: "topic", InstallationID: 42, RepositoryID: 1, DefaultBranch: "trunk",
	}
	if diff := cmp.Diff(want, stored); diff != "" {
		t.Error(diff)
	}
}

func TestOneReviewIsOneRun(t *testing.T) {
	comments := []ReviewComment{{3, 103, "/resolver three"}, {1, 101, "a remark"}, {2, 102, "/resolver two"}}
	for body, want := range map[string]Scope{
		"":              {Threads: []int64{102, 103}, Instruction: "two\n\nthree"},
		"/resolver all": {Instruction: "all"},
	} {
		var triggers []Trigger
		add := func(trigger Trigger, err error) {
			if err == nil {
				triggers = append(triggers, trigger)
			}
		}
		add(decide(t, "pull_request_review.submitted", reviewEvent("commented", body, pull("topic", home))))
		for _, c := range comments {
			add(decide(t, "pull_request_review_comment.created", inlineEvent(int(c.ID), c.Body)))
		}
		leaders := 0
		for _, trigger := range triggers {
			scope := Rules{}.ScopeOf(trigger, WholeReview{Body: body, Comments: comments})
			if want.Leads = scope.Leads; scope.Leads {
				leaders++
			}
			if trigger.Key != triggers[0].Key || !cmp.Equal(want, scope) {
				t.Errorf("body %q: %+v has the scope %+v", body, trigger, scope)
			}
		}
		if leaders != 1 || len(triggers) < 2 {
			t.Errorf("body %q: %d of %d triggers lead", body, leaders, len(triggers))
		}
	}
}

func TestMalformedPayloadIsNotIgnored(t *testing.T) {
	for _, data := range []string{"", "[]", "null", `{"action":"labeled"}`, `{"repository":{"name":"a","owner":{"login":"b"}},"sender":{"login":"c"}}`} {
		_, err := FromEvent("issues", []byte(data), Rules{})
		if _, ignored := errors.AsType[Ignored](err); err == nil || ignored {
			t.Errorf("%q gave %v", data, err)
		}
	}
}

func TestParseTarget(t *testing.T) {
	for text, want := range map[string]Target{
		" acme/my.app#7\n": {"", "acme", "my.app", 7},
		"https://github.com/acme/app/issues/7#issuecomment-1":  {"https://github.com", "acme", "app", 7},
		"https://www.GitHub.com/acme/app/pull/7/files?w=1#L12": {"https://github.com", "acme", "app", 7},
		"git.example.com/acme/app/issues/7/":                   {"https://git.example.com", "acme", "app", 7},
		"http://127.0.0.1:8080/acme/app/pull/7":                {"http://127.0.0.1:8080", "acme", "app", 7},
		"acme/app/issues/7":                                    {"", "acme", "app", 7},
		"acme/app":                                             {},
		"#7":                                                   {},
		"acme/app#0":                                           {},
		"acme/app#7x":                                          {},
		"acme/..#7":                                            {},
		"acme/app#99999999999":                                 {},
		"https://github.com/acme/issues/7":                     {},
		"https://github.com/acme/app/discussions/7":            {},
	} {
		if got, err := ParseTarget(text); got != want || (err != nil) != (want == Target{}) {
			t.Errorf("ParseTarget(%q) = %#v, %v", text, got, err)
		}
	}
}

func FuzzParseTarget(f *testing.F) {
	f.Add("https://github.com/acme/app/pull/7/files")
	f.Fuzz(func(t *testing.T, text string) {
		if target, err := ParseTarget(text); err == nil {
			if again, err := ParseTarget(target.String()); err != nil || again.String() != target.String() {
				t.Errorf("%v does not parse as itself", target)
			}
		}
	})
}
