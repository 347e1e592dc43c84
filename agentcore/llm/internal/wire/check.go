package wire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

const (
	// ProbeTime bounds a question about a model.
	ProbeTime = 10 * time.Second

	maxMessageRunes = 500
)

// Check asks the provider about the key and the model's name, and returns what it
// says of the model, or nil. Many gateways list no models and many keys may not
// list them, so only a clear refusal is an error.
func (m *Model) Check(ctx context.Context) (*Description, error) {
	probing, cancel := context.WithTimeout(ctx, ProbeTime)
	defer cancel()
	var told Description
	var failure *Failure
	err := m.retry(probing, func(ctx context.Context) (err error) {
		told, err = m.Adapter.Probe(ctx)
		if errors.As(err, &failure) {
			return nil
		}
		return err
	})
	switch {
	case failure != nil && m.conclusive(failure):
		return nil, m.explain(ctx, failure)
	case unreachable(err) || llm.KindOf(err) != "":
		return nil, m.explain(ctx, err)
	case failure != nil || err != nil:
		return nil, ctx.Err()
	case told.Retired:
		return nil, m.explain(ctx, &llm.Error{Kind: llm.Invalid, Message: retired(told.Retires)})
	}
	return &told, nil
}

func (m *Model) conclusive(failure *Failure) bool {
	switch failure.kind() {
	case llm.Unauthorized:
		return failure.SignIn || failure.Status != http.StatusForbidden && !failure.mentions("scope", "permission")
	case llm.Invalid:
		message := failure.message() // one that echoes the path is about the route
		namesModel := strings.Contains(message, m.Target.ID) && !strings.Contains(message, "/models")
		return failure.Status == http.StatusNotFound && namesModel
	}
	return failure.kind() == llm.NoCredit
}

func retired(day string) string {
	if day != "" {
		day = " on " + day
	}
	return "this model was retired" + day + ": set LLM_MODEL to a current one"
}

// explain turns a final failure into one line that is safe to show.
func (m *Model) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	kind := cmp.Or(llm.KindOf(err), llm.Unavailable)
	if failure, ok := errors.AsType[*Failure](err); ok {
		kind = failure.kind()
	}
	text := err.Error()
	for _, secret := range m.Secrets {
		if len(secret) >= 8 { // a shorter one is a placeholder, and may be a word
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	text = fmt.Sprintf("%s: %.*s", m.Facts.Name, maxMessageRunes, strings.Join(words, " "))
	if remedy := m.remedy(err); remedy != "" {
		text = strings.TrimSuffix(text, ".") + "; " + remedy
	}
	return &llm.Error{Kind: kind, Message: text}
}

func (m *Model) remedy(err error) string {
	failure, answered := errors.AsType[*Failure](err)
	pastItsDay := m.Facts.Retires != "" && m.Facts.Retires <= time.Now().Format(time.DateOnly)
	switch {
	case answered && failure.Status == http.StatusNotFound && pastItsDay:
		return retired(m.Facts.Retires)
	case answered:
		return failure.remedy()
	case unreachable(err):
		return "check LLM_BASE_URL and that the server is running"
	}
	return ""
}
