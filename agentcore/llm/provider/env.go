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
	places, err := environment(getenv).places()
	if err != nil {
		return llm.Spec{}, err
	}
	return places[0].Spec, nil
}

// places returns the main model, which holds the specs of the others, and then those.
func (env environment) places() ([]place, error) {
	main, err := env.read("LLM_", nil)
	if err != nil {
		return nil, err
	}
	var others []place
	for _, role := range roles(&main.Spec) {
		if env.get(role.prefix+"MODEL") == "" {
			continue
		}
		other, err := env.read(role.prefix, &main)
		if err != nil {
			return nil, role.blame(err)
		}
		*role.spec = &other.Spec
		others = append(others, other)
	}
	return append([]place{main}, others...), nil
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

// values returns the values of those variables that are set.
func (env environment) values(names ...string) (values []string) {
	for _, name := range names {
		if value := env.get(name); value != "" {
			values = append(values, value)
		}
	}
	return values
}

func (env environment) read(prefix string, parent *place) (p place, err error) {
	spec := llm.Spec{
		Model:   env.get(prefix + "MODEL"),
		APIKey:  env.get(prefix + "API_KEY"),
		BaseURL: env.get(prefix + "BASE_URL"),
		Headers: env.get(prefix + "HEADERS"),
		API:     llm.API(strings.ToLower(env.get(prefix + "API"))),
		Effort:  env.get(prefix + "REASONING_EFFORT"),
	}
	if spec.Model == "" {
		spec.Model, err = env.defaultModel()
		if err != nil {
			return p, err
		}
	}
	if err := env.readOptions(prefix, &spec); err != nil {
		return p, err
	}
	p, err = locate(spec, parent, env)
	if err != nil {
		return p, err
	}
	return p, p.check(env)
}

func (env environment) readOptions(prefix string, spec *llm.Spec) error {
	seconds := func(text string) (float64, error) { return strconv.ParseFloat(text, 64) }
	sees := func(text string) (*bool, error) {
		value, err := strconv.ParseBool(text)
		return &value, err
	}
	const count = "a whole number of tokens"
	const dollars = "dollars for a million tokens, as input,output or input,output,cache read,cache write"
	mistakes := []error{
		readOption(env, prefix, "CONTEXT_WINDOW", count, &spec.ContextWindow, strconv.Atoi),
		readOption(env, prefix, "MAX_OUTPUT_TOKENS", count, &spec.MaxOutputTokens, strconv.Atoi),
		readOption(env, prefix, "STALL_SECONDS", "a number", &spec.StallSeconds, seconds),
		readOption(env, prefix, "RETRY_SECONDS", "a number", &spec.RetrySeconds, seconds),
		readOption(env, prefix, "TEXT_TOOLS", "true or false", &spec.TextTools, strconv.ParseBool),
		readOption(env, prefix, "SEES_IMAGES", "true or false", &spec.SeesImages, sees),
		readOption(env, prefix, "PRICE", dollars, &spec.Price, parsePrice),
	}
	return cmp.Or(mistakes...)
}

func readOption[T any](env environment, prefix, name, form string, into *T, parse func(string) (T, error)) (err error) {
	if text := env.get(prefix + name); text != "" {
		*into, err = parse(text)
		if err != nil {
			return fmt.Errorf("LLM_%s is %q: set it to %s", name, text, form)
		}
	}
	return nil
}

func parsePrice(text string) (_ *llm.Price, err error) {
	var price llm.Price
	fields := []*float64{&price.Input, &price.Output, &price.CacheRead, &price.CacheWrite}
	parts := strings.Split(text, ",")
	if len(parts) < 2 || len(parts) > len(fields) {
		return nil, strconv.ErrSyntax
	}
	for i := 0; i < len(parts) && err == nil; i++ {
		*fields[i], err = strconv.ParseFloat(strings.TrimSpace(parts[i]), 64)
	}
	return &price, err
}

// defaultModel returns the default of the first provider whose key or identity is set.
func (env environment) defaultModel() (string, error) {
	key := env.get("LLM_API_KEY")
	for _, candidate := range hosts {
		// Azure's identity and these providers' keys are more often set for something else.
		signsIn := env.get(candidate.keyVars...) != "" || env.wantsIdentity(candidate) && candidate.name != "azure"
		general := candidate.name == "huggingface" || candidate.name == "scaleway"
		chosen := key != "" && issuerOf(key) == candidate.name || key == "" && signsIn && !general
		switch {
		case chosen && candidate.model == "":
			return "", fmt.Errorf("%s has no default model: set LLM_MODEL to %[1]s/ and a model's name", candidate.name)
		case chosen:
			return candidate.name + "/" + candidate.model, nil
		}
	}
	return "", fmt.Errorf("no model is set: set LLM_MODEL (such as %s) and LLM_API_KEY, "+
		"or only ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY", exampleModel)
}

// supplyKey finds a key or an identity for a spec that has none. Either goes only
// to the address that the environment gives for it, so a spec from elsewhere cannot
// draw it out.
func (env environment) supplyKey(p *place) {
	at := func(address string) bool {
		address = cmp.Or(address, p.host.url)
		return p.BaseURL == "" || strings.TrimRight(p.BaseURL, "/") == strings.TrimRight(address, "/")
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
		p.usesIdentity = p.APIKey == "" && env.wantsIdentity(p.host) && !p.imitation()
	}
}

// supplyLocation reads the variables that say where at its provider a model is.
func (env environment) supplyLocation(p *place) {
	switch {
	case p.host.name == "anthropic":
		p.workspace = env.get("ANTHROPIC_WORKSPACE_ID")
	case p.host.name == "bedrock":
		p.Region = cmp.Or(p.Region, env.get("AWS_REGION", "AWS_DEFAULT_REGION", "AWS_REGION_NAME"))
	case p.host.name == "vertex":
		p.Region = cmp.Or(p.Region, env.get("GOOGLE_CLOUD_LOCATION", "VERTEXAI_LOCATION", "CLOUD_ML_REGION"), "global")
		project := env.get("GOOGLE_CLOUD_PROJECT", "VERTEXAI_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID")
		p.Project = cmp.Or(p.Project, project)
	case p.host.url == "" || p.host.local:
		p.BaseURL = cmp.Or(p.BaseURL, env.get(p.host.urlVars...))
	}
}
