package provider

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/wire"
)

// place is a spec with its provider found and its key filled in.
type place struct {
	llm.Spec
	host host
	id   string
	// usesIdentity says that the job's OIDC identity signs in, in place of a key.
	usesIdentity bool
	workspace    string // Anthropic's
}

// locate completes one spec, without the others that it names. parent is the spec
// that names this one, if any.
func locate(spec llm.Spec, parent *place, env environment) (p place, err error) {
	p.Spec = spec
	p.APIKey = tidy(p.APIKey)
	p.BaseURL = tidy(p.BaseURL)
	p.Effort = strings.ToLower(p.Effort)
	inherits := parent != nil && p.BaseURL == "" && p.APIKey == ""
	hasAddress := p.BaseURL != "" || inherits && parent.host.name == "compatible"
	p.host, p.id, err = parseModel(tidy(p.Model), hasAddress)
	if err != nil {
		return p, err
	}
	p.Model = p.host.name + "/" + p.id
	if inherits && parent.host.name == p.host.name {
		p.BaseURL, p.APIKey = parent.BaseURL, parent.APIKey
		p.Headers = cmp.Or(p.Headers, parent.Headers)
		p.Region = cmp.Or(p.Region, parent.Region)
		p.Project = cmp.Or(p.Project, parent.Project)
	}
	if p.APIKey == "" {
		env.supplyKey(&p)
	}
	env.supplyLocation(&p)
	return p, nil
}

// check returns the first mistake that shows without the network.
func (p place) check(env environment) error {
	_, badHeaders := parseHeaders(p.Headers)
	mistakes := []error{
		p.checkAddress(), badHeaders, p.checkKey(), p.checkIdentity(env), p.checkOptions(), p.checkCloud(env),
	}
	return cmp.Or(mistakes...)
}

func (p place) target() wire.Target {
	return wire.Target{Provider: p.host.name, ID: p.id, BaseURL: p.address(), Key: p.APIKey, Header: p.header()}
}

// secrets lists all that this model signs in with.
func (p place) secrets(env environment) []string {
	keys := (&llm.Spec{APIKey: p.APIKey, Headers: p.Headers}).Keys()
	switch {
	case p.usesIdentity:
		return append(keys, IdentitySecrets(env)...)
	case p.host.name == "bedrock" && p.APIKey == "":
		return append(keys, env.values("AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")...)
	}
	return keys
}

// tidy removes what editors and secret stores leave around a value.
func tidy(value string) string {
	return strings.TrimFunc(value, func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' })
}

func (p place) onCloud() bool { return p.host.name == "bedrock" || p.host.name == "vertex" }

// imitation reports whether "openai/" stands, as it does in LiteLLM, for some
// other server that speaks Chat Completions.
func (p place) imitation() bool {
	return p.host.name == "openai" && p.BaseURL != "" && makerOf(p.id) != "openai"
}

func (p place) checkAddress() error {
	if p.BaseURL == "" {
		if p.host.url == "" && !p.onCloud() {
			return fmt.Errorf("%s has no address: set LLM_BASE_URL", p.Model)
		}
		return nil
	}
	address, err := url.Parse(p.BaseURL)
	switch { // the value is not shown, as it may hold a password
	case err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "":
		return errors.New("LLM_BASE_URL is not a URL: write it as https://host/path")
	case address.User != nil:
		return errors.New("LLM_BASE_URL holds a user or password: put the credential in LLM_API_KEY")
	case (p.host.name == "azure" || p.usesIdentity) && address.Scheme == "http" && !isLoopback(address.Hostname()):
		return fmt.Errorf("the credentials for %s are never sent unencrypted: start its address with https://", p.Model)
	case address.RawQuery != "" && p.host.name != "azure":
		return errors.New("LLM_BASE_URL has a query: remove everything from the question mark on")
	}
	return nil
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

func (p place) checkKey() error {
	issuer := issuerOf(p.APIKey)
	gatewayHasHeaders := p.BaseURL != "" && p.Headers != "" && p.host.name != "azure"
	switch {
	case p.APIKey == "" && !p.host.keyless && !p.imitation() && !p.usesIdentity && !gatewayHasHeaders:
		variables := []string{"LLM_API_KEY"}
		if p.BaseURL == "" {
			variables = append(variables, p.host.keyVars[:min(len(p.host.keyVars), 1)]...)
		}
		return fmt.Errorf("%s has no key: set %s", p.Model, strings.Join(variables, " or "))
	case strings.ContainsFunc(p.APIKey, func(r rune) bool { return r <= ' ' || r > '~' }):
		return fmt.Errorf("the key for %s holds a space, a line break or a character that is not ASCII: "+
			"copy it into LLM_API_KEY again", p.Model)
	case issuer != "" && issuer != p.host.name && p.BaseURL == "":
		return fmt.Errorf("the key for %s was issued by %s, so it was not sent: "+
			"change LLM_API_KEY, or start LLM_MODEL with %s/", p.Model, issuer, issuer)
	}
	return nil
}

func (p place) checkOptions() error {
	price := *cmp.Or(p.Price, &llm.Price{})
	amounts := []float64{
		float64(p.ContextWindow), float64(p.MaxOutputTokens),
		price.Input, price.Output, price.CacheRead, price.CacheWrite, price.LongInput, price.LongOutput,
	}
	const day = 24 * 60 * 60
	fixedAPI := p.onCloud() || p.usesIdentity && p.host.api == llm.Messages ||
		p.BaseURL == "" && p.host.name != "openai" && !p.host.local
	switch {
	case !slices.Contains([]llm.API{"", llm.Messages, llm.Responses, llm.Chat, llm.Gemini}, p.API):
		return fmt.Errorf("unknown API %q: set LLM_API to messages, responses, chat or gemini", p.API)
	case p.API != "" && p.API != p.host.api && fixedAPI:
		return fmt.Errorf("%s is not known to speak %s: unset LLM_API, or set LLM_BASE_URL to a gateway that does",
			p.Model, p.API)
	case p.Effort != "" && !slices.Contains(llm.Efforts(), p.Effort):
		return fmt.Errorf("unknown effort %q: set LLM_REASONING_EFFORT to one of %s",
			p.Effort, strings.Join(llm.Efforts(), ", "))
	case !allWithin(math.MaxFloat64, amounts...):
		return fmt.Errorf("%s: prices, the context window and the output limit must be finite and not negative",
			p.Model)
	case !allWithin(day, p.StallSeconds, p.RetrySeconds):
		return fmt.Errorf("%s: LLM_STALL_SECONDS and LLM_RETRY_SECONDS must be from 0 to %d", p.Model, day)
	}
	return nil
}

func allWithin(highest float64, numbers ...float64) bool {
	return !slices.ContainsFunc(numbers, func(n float64) bool { return n < 0 || n > highest || math.IsNaN(n) })
}

// api returns the wire format. Few gateways have Responses, so it is asked of
// them only for the models that need it to reason.
func (p place) api() llm.API {
	if p.API == "" && p.host.name == "openai" && p.BaseURL != "" && !wire.OpenAIReasons(p.id) {
		return llm.Chat
	}
	return cmp.Or(p.API, p.host.api)
}

// address returns the base URL with the API's version on it. One that ends in the
// API's own route is trusted as it is.
func (p place) address() string {
	address, err := url.Parse(strings.TrimRight(p.BaseURL, "/"))
	if err != nil || p.BaseURL == "" {
		return p.host.url
	}
	address.RawQuery, address.Fragment = "", ""
	if p.host.name == "azure" { // its portal shows URLs of the older, dated API
		root, _, _ := strings.Cut(address.Path, "/openai")
		address.Path = root + "/openai/v1"
	}
	for _, route := range []string{"/chat/completions", "/responses", "/messages"} {
		if base, ok := strings.CutSuffix(address.String(), route); ok {
			return base
		}
	}
	segments := strings.Split(address.Path, "/")
	isVersion := func(segment string) bool { return segment >= "v0" && segment < "v:" }
	switch {
	case isVersion(segments[len(segments)-1]):
		return address.String()
	case p.api() == llm.Gemini && !p.onCloud():
		return address.String() + "/v1beta"
	case p.api() != llm.Gemini && slices.ContainsFunc(segments, isVersion):
		return address.String()
	}
	return address.String() + "/v1"
}
