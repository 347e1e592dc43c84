package wire

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

// Failure is an error as a server sent it. Status is zero inside a stream.
type Failure struct {
	Status int
	Header http.Header
	Body   string
	// SignIn says that the request was for an access token.
	SignIn bool
}

func (f *Failure) Error() string {
	message := f.message()
	if rule := f.safetyRule(); rule != "" {
		return fmt.Sprintf("the provider blocked the request (%s): %s", rule, message)
	}
	if f.Status == 0 {
		return message
	}
	return fmt.Sprintf("HTTP %d: %s", f.Status, message)
}

func (f *Failure) message() string {
	if location := f.Header.Get("Location"); location != "" {
		return "redirected to " + location
	}
	if strings.HasPrefix(f.Header.Get("Content-Type"), "text/html") {
		return "a web page came back"
	}
	paths := []string{
		"error.metadata.raw", "error.message", "0.error.message", "message", "error_description", "error", "detail",
	}
	for _, path := range paths {
		if field := gjson.Get(f.Body, path); field.Type == gjson.String {
			return field.Str
		}
	}
	return cmp.Or(f.Body, http.StatusText(f.Status))
}

// mentions looks in the whole body, as servers disagree on where a code goes.
func (f *Failure) mentions(phrases ...string) bool {
	body := strings.ToLower(f.Body)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(body, phrase) })
}

// safetyRule returns the words by which a provider says that it blocks a request.
func (f *Failure) safetyRule() string {
	for _, rule := range []string{
		"misalignment_policy_violation", "bio_policy", "cyber_policy", "content_policy_violation",
		`"content_filter"`, "usage policy", "content filtering policy", "requires moderation",
	} {
		if f.mentions(rule) {
			return strings.Trim(rule, `"`)
		}
	}
	return ""
}

func (f *Failure) lacksCredit() bool {
	return f.mentions(
		"insufficient_quota", "credit_balance_exhausted", "credit balance is too low", "spend_limit",
		"usage_limit_exceeded", "api usage limits", "insufficient balance", "budget_exceeded",
		"exceeded_current_quota", "billing_error", "requestsperday", "limit: 0,", "credits are depleted")
}

func (f *Failure) overflows() bool {
	return f.mentions(
		"prompt is too long", "input is too long", "context_length_exceeded", "exceed_context_size",
		"maximum context length", "exceeds the context window", "exceed context limit", "contextwindowexceeded",
		"exceeds the maximum number of tokens", "maximum prompt length", "exceeded model token limit",
		"request too large", "reduce the length of the messages")
}

func (f *Failure) kind() llm.ErrorKind {
	status := cmp.Or(f.Status, int(gjson.Get(f.Body, "error.code").Int()))
	switch {
	case f.safetyRule() != "":
		return llm.Refused
	case status == http.StatusPaymentRequired || f.lacksCredit():
		return llm.NoCredit
	case status == http.StatusRequestEntityTooLarge || f.overflows():
		return llm.TooLong
	case status == http.StatusUnauthorized || status == http.StatusForbidden,
		f.SignIn && status == http.StatusBadRequest,
		f.mentions("api_key_invalid", "incorrect api key", "authentication_error"):
		return llm.Unauthorized
	case f.lacksTools():
		return llm.Invalid
	case status == http.StatusRequestTimeout, status == http.StatusConflict, status == http.StatusTooManyRequests,
		status >= 500, f.Header.Get("X-Should-Retry") == "true":
		return llm.Unavailable
	case status == 0 && !f.mentions("invalid_request", "invalid_prompt", "validationexception"):
		return llm.Unavailable
	}
	return llm.Invalid
}

func (f *Failure) lacksTools() bool {
	return f.mentions("does not support tools", "enable-auto-tool-choice", "--jinja", "support tool use")
}

func (f *Failure) refusesReasoning() bool {
	return f.kind() == llm.Invalid && f.mentions(
		"thinking", "signature", "reasoning", "encrypted", "different conversation", "items are not persisted")
}

func (f *Failure) refusesEffort() bool {
	return f.kind() == llm.Invalid && f.mentions("effort", "think value", "thinking level", "does not support thinking")
}

// misaddressed reports whether the model's name or the server's address is wrong.
func (f *Failure) misaddressed() bool {
	missing := f.Status == http.StatusNotFound || f.Status == http.StatusMethodNotAllowed
	return f.kind() == llm.Invalid && (missing || f.Status > 0 && f.Status < 400)
}

func (f *Failure) remedy() string {
	switch kind := f.kind(); {
	case kind == llm.NoCredit:
		return "add credit to the account or raise its limit"
	case kind == llm.Unauthorized && f.SignIn:
		return "check that the provider trusts this workflow's OIDC identity"
	case kind != llm.Unavailable && f.mentions("anthropic-workspace-id"):
		return "set ANTHROPIC_WORKSPACE_ID"
	case kind == llm.Unauthorized:
		return "check LLM_API_KEY or the provider's own key variable"
	case f.lacksTools():
		return "turn on tool calling in the server, or set LLM_TEXT_TOOLS=true"
	case f.misaddressed():
		return "check LLM_MODEL and LLM_BASE_URL"
	}
	return ""
}

// retryAfter returns the wait that the server asked for, or zero.
func (f *Failure) retryAfter(now time.Time) time.Duration {
	if date, err := http.ParseTime(f.Header.Get("Retry-After")); err == nil {
		return max(date.Sub(now), 0)
	}
	for _, given := range []struct {
		text string
		unit time.Duration
	}{
		{f.Header.Get("Retry-After-Ms"), time.Millisecond},
		{f.Header.Get("Retry-After"), time.Second},
		{strings.TrimSuffix(gjson.Get(f.Body, "error.details.#.retryDelay|0").Str, "s"), time.Second},
	} {
		if number, err := strconv.ParseFloat(given.text, 64); err == nil && number > 0 {
			return time.Duration(min(number, 1e9) * float64(given.unit))
		}
	}
	return 0
}
