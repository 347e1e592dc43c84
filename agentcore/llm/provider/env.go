package provider

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

// FromEnv reads a model from LLM_MODEL, LLM_API_KEY, LLM_BASE_URL and the other
// variables in docs/models.md, and checks it without using the network. With no
// LLM_MODEL, a provider's key selects that provider's default model. The spec
// that it returns holds its keys. Pass [os.Getenv], or a function over it.
func FromEnv(getenv func(string) string) (llm.Spec, error) {
	go catalogue() // it will be needed, and is parsed while the caller goes on
	env := environment(getenv)
	main, err := env.read("LLM_", nil)
	if err != nil {
		return llm.Spec{}, err
	}
	spec := main.Spec
	for _, role := range roles(&spec) {
		if env.get(role.prefix+"MODEL") == "" {
			continue
		}
		other, err := env.read(role.prefix, &main)
		if err != nil {
			return llm.Spec{}, role.blame(err)
		}
		*role.spec = &other.Spec
	}
	return spec, nil
}

// role is a part that a second model can play.
type role struct {
	prefix string
	spec   **llm.Spec
}

func roles(spec *llm.Spec) []role {
	return []role{{"LLM_FALLBACK_", &spec.Fallback}, {"LLM_VISION_", &spec.Vision}, {"LLM_SUMMARY_", &spec.Summary}}
}

// blame makes a remedy name this role's variables.
func (r role) blame(err error) error {
	return errors.New(strings.ReplaceAll(err.Error(), "LLM_", r.prefix))
}

type environment func(string) string

// get returns the first of the variables that is set.
func (env environment) get(names ...string) string {
	for _, name := range names {
		if value := tidy(env(name)); value != "" {
			return value
		}
	}
	return ""
}

func (env environment) read(prefix string, parent *place) (place, error) {
	spec := llm.Spec{
		Model: env.get(prefix + "MODEL"), APIKey: env.get(prefix + "API_KEY"), BaseURL: env.get(prefix + "BASE_URL"),
		API: llm.API(strings.ToLower(env.get(prefix + "API"))), Effort: env.get(prefix + "REASONING_EFFORT"),
	}
	if spec.Model == "" {
		if spec.Model = env.defaultModel(); spec.Model == "" {
			return place{}, errors.New("no model is set: set LLM_MODEL (such as anthropic/claude-sonnet-4-6) and LLM_API_KEY, " +
				"or only ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY")
		}
	}
	seconds := func(text string) (float64, error) { return strconv.ParseFloat(text, 64) }
	sees := func(text string) (*bool, error) {
		value, err := strconv.ParseBool(text)
		return &value, err
	}
	err := cmp.Or(
		readOption(env, prefix, "CONTEXT_WINDOW", "a whole number of tokens", &spec.ContextWindow, strconv.Atoi),
		readOption(env, prefix, "MAX_OUTPUT_TOKENS", "a whole number of tokens", &spec.MaxOutputTokens, strconv.Atoi),
		readOption(env, prefix, "STALL_SECONDS", "a number", &spec.StallSeconds, seconds),
		readOption(env, prefix, "RETRY_SECONDS", "a number", &spec.RetrySeconds, seconds),
		readOption(env, prefix, "TEXT_TOOLS", "true or false", &spec.TextTools, strconv.ParseBool),
		readOption(env, prefix, "SEES_IMAGES", "true or false", &spec.SeesImages, sees),
		readOption(env, prefix, "PRICE", "dollars for a million tokens, as input,output or input,output,cache read,cache write", &spec.Price, parsePrice),
	)
	if err != nil {
		return place{}, err
	}
	return resolve(spec, parent, env)
}

func readOption[T any](env environment, prefix, name, form string, into *T, parse func(string) (T, error)) (err error) {
	if text := env.get(prefix + name); text != "" {
		if *into, err = parse(text); err != nil {
			return fmt.Errorf("LLM_%s is %q: set it to %s", name, text, form)
		}
	}
	return nil
}

func parsePrice(text string) (_ *llm.Price, err error) {
	var price llm.Price
	fields, parts := []*float64{&price.Input, &price.Output, &price.CacheRead, &price.CacheWrite}, strings.Split(text, ",")
	if len(parts) < 2 || len(parts) > len(fields) {
		return nil, strconv.ErrSyntax
	}
	for i := 0; i < len(parts) && err == nil; i++ {
		*fields[i], err = strconv.ParseFloat(strings.TrimSpace(parts[i]), 64)
	}
	return &price, err
}

// defaultModel returns the default of the provider whose key is set, or "".
func (env environment) defaultModel() string {
	key := env.get("LLM_API_KEY")
	for _, listed := range catalogue() {
		candidate, _ := findHost(string(listed.ID))
		// These two keys are more often set for something else.
		general := candidate.name == "huggingface" || candidate.name == "scaleway"
		if key != "" && issuerOf(key) == candidate.name || key == "" && !general && env.get(candidate.keyVars...) != "" {
			return candidate.name + "/" + listed.DefaultLargeModelID
		}
	}
	return ""
}

// supplyKey finds a key for a spec that has none. A key goes only to the address
// that the environment gives for it, so a spec from elsewhere cannot draw it out.
func (env environment) supplyKey(p *place) {
	at := func(address string) bool {
		return p.BaseURL == "" || strings.TrimRight(p.BaseURL, "/") == strings.TrimRight(cmp.Or(address, p.host.url), "/")
	}
	vouched := false
	for _, role := range append([]role{{prefix: "LLM_"}}, roles(&llm.Spec{})...) {
		key, address := env.get(role.prefix+"API_KEY"), env.get(role.prefix+"BASE_URL")
		owner := cmp.Or(issuerOf(key), p.host.name)
		if model := env.get(role.prefix + "MODEL"); model != "" {
			named, _, _ := parseModel(model, address != "")
			owner = named.name
		} else if issuerOf(key) == "" && p.BaseURL == "" {
			continue // nothing says whose key this is
		}
		if owner != p.host.name || !at(address) {
			continue
		}
		if key != "" {
			p.APIKey, p.BaseURL = key, cmp.Or(p.BaseURL, address)
			return
		}
		vouched = vouched || p.BaseURL != "" && !p.imitation()
	}
	if address := env.get(p.host.urlVars...); at(address) || vouched {
		p.APIKey, p.BaseURL = env.get(p.host.keyVars...), cmp.Or(p.BaseURL, address)
	}
}

// supplyLocation reads the variables that say where a provider without one fixed
// address is.
func (env environment) supplyLocation(p *place) {
	switch {
	case p.host.name == "bedrock":
		p.Region = cmp.Or(p.Region, env.get("AWS_REGION", "AWS_DEFAULT_REGION", "AWS_REGION_NAME"))
	case p.host.name == "vertex":
		p.Region = cmp.Or(p.Region, env.get("GOOGLE_CLOUD_LOCATION", "VERTEXAI_LOCATION", "CLOUD_ML_REGION"), "global")
		p.Project = cmp.Or(p.Project, env.get("GOOGLE_CLOUD_PROJECT", "VERTEXAI_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID"))
	case p.host.url == "" || p.host.local:
		p.BaseURL = cmp.Or(p.BaseURL, env.get(p.host.urlVars...))
	}
}
