package provider

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"charm.land/catwalk/pkg/catwalk"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/wire"
)

// host is a provider: where it is, what it speaks and where its key is found.
type host struct {
	name      string
	api       llm.API
	url       string
	keyVars   []string
	urlVars   []string
	keyPrefix string // what only this provider's keys start with
	local     bool   // runs on the user's own hardware, for free
	keyless   bool
}

// builtInHosts can be used without parsing the catalogue.
func builtInHosts() []host {
	vars := strings.Fields
	return []host{
		{name: "anthropic", api: llm.Messages, url: "https://api.anthropic.com/v1", keyPrefix: "sk-ant-",
			keyVars: vars("ANTHROPIC_API_KEY"), urlVars: vars("ANTHROPIC_BASE_URL ANTHROPIC_API_BASE")},
		{name: "openai", api: llm.Responses, url: "https://api.openai.com/v1", keyPrefix: "sk-proj-",
			keyVars: vars("OPENAI_API_KEY"), urlVars: vars("OPENAI_BASE_URL OPENAI_API_BASE")},
		{name: "gemini", api: llm.Gemini, url: "https://generativelanguage.googleapis.com/v1beta", keyPrefix: "AIza",
			keyVars: vars("GEMINI_API_KEY GOOGLE_API_KEY"), urlVars: vars("GOOGLE_GEMINI_BASE_URL")},
		{name: "openrouter", api: llm.Chat, url: "https://openrouter.ai/api/v1", keyPrefix: "sk-or-", keyVars: vars("OPENROUTER_API_KEY")},
		{name: "together_ai", api: llm.Chat, url: "https://api.together.xyz/v1", keyVars: vars("TOGETHER_API_KEY TOGETHERAI_API_KEY")},
		{name: "azure", api: llm.Responses,
			keyVars: vars("AZURE_OPENAI_API_KEY AZURE_API_KEY"), urlVars: vars("AZURE_OPENAI_ENDPOINT AZURE_API_BASE")},
		{name: "bedrock", api: llm.Messages, keyless: true, keyVars: vars("AWS_BEARER_TOKEN_BEDROCK")},
		{name: "vertex", api: llm.Gemini, keyless: true},
		{name: "litellm_proxy", api: llm.Chat, keyless: true, keyVars: vars("LITELLM_PROXY_API_KEY"), urlVars: vars("LITELLM_PROXY_API_BASE")},
		{name: "openhands", api: llm.Chat, url: "https://llm-proxy.app.all-hands.dev/v1"},
		{name: "compatible", api: llm.Chat, keyless: true},
		{name: "ollama", api: llm.Chat, url: "http://localhost:11434/v1", local: true, keyless: true, urlVars: vars("OLLAMA_API_BASE")},
		{name: "vllm", api: llm.Chat, url: "http://localhost:8000/v1", local: true, keyless: true, urlVars: vars("HOSTED_VLLM_API_BASE")},
		{name: "llamacpp", api: llm.Chat, url: "http://localhost:8080/v1", local: true, keyless: true},
		{name: "lm_studio", api: llm.Chat, url: "http://localhost:1234/v1", local: true, keyless: true, urlVars: vars("LM_STUDIO_API_BASE")},
	}
}

// canonical translates the names that LiteLLM and others have for a provider.
func canonical(name string) string {
	name = strings.ToLower(name)
	return cmp.Or(map[string]string{
		"google": "gemini", "vertex_ai": "vertex", "vertexai": "vertex", "bedrock-europe": "bedrock",
		"litellm": "litellm_proxy", "openai_like": "compatible", "custom_openai": "compatible",
		"ollama_chat": "ollama", "hosted_vllm": "vllm", "llama.cpp": "llamacpp", "llama_cpp": "llamacpp", "lmstudio": "lm_studio",
		"fireworks_ai": "fireworks", "vercel_ai_gateway": "vercel", "together": "together_ai",
	}[name], name)
}

func findHost(name string) (host, bool) {
	name = canonical(name)
	for _, builtIn := range builtInHosts() {
		if builtIn.name == name {
			return builtIn, true
		}
	}
	listed, ok := listedProvider(name)
	found := host{name: name, api: llm.Chat, url: listed.APIEndpoint}
	if listed.Type == catwalk.TypeAnthropic {
		found.api = llm.Messages
	}
	if variable, named := strings.CutPrefix(listed.APIKey, "$"); named {
		found.keyVars = []string{variable}
	}
	return found, ok
}

// parseModel splits a model's name into its provider and the provider's own id.
func parseModel(model string, hasAddress bool) (host, string, error) {
	prefix, id, _ := strings.Cut(model, "/")
	found, known := host{}, false
	if strings.Contains(model, "/") {
		found, known = findHost(prefix)
	} else if maker := makerOf(model); maker != "" {
		found, known = findHost(maker)
		id = model
	}
	if !known && hasAddress {
		found, known = findHost("compatible")
		id = model
	}
	switch {
	case model == "" || known && id == "":
		return host{}, "", fmt.Errorf("the model %q has no name: set LLM_MODEL to provider/model, such as anthropic/claude-sonnet-4-6", model)
	case strings.ContainsFunc(model, unicode.IsControl):
		return host{}, "", fmt.Errorf("the model %q holds a line break or a control character: set LLM_MODEL to one name", model)
	case !known:
		return host{}, "", fmt.Errorf("the model %q names no known provider: set LLM_MODEL to provider/model, such as anthropic/claude-sonnet-4-6, "+
			"or set LLM_BASE_URL to an OpenAI-compatible server", model)
	case found.name == "vertex" && makerOf(id) == "anthropic":
		found.api = llm.Messages
	case found.name == "bedrock":
		id = strings.TrimPrefix(strings.TrimPrefix(id, "converse/"), "invoke/")
	}
	return found, id, nil
}

// makerOf returns who makes and hosts a model, if its name tells.
func makerOf(id string) string {
	switch {
	case strings.HasPrefix(id, "claude-"):
		return "anthropic"
	case strings.HasPrefix(id, "gemini-"):
		return "gemini"
	case wire.OpenAIReasons(id) || strings.HasPrefix(id, "gpt-") && !strings.HasPrefix(id, "gpt-oss"):
		return "openai"
	}
	return ""
}

// issuerOf returns the provider that a key is plainly from, or "".
func issuerOf(key string) string {
	for _, builtIn := range builtInHosts() {
		if builtIn.keyPrefix != "" && strings.HasPrefix(key, builtIn.keyPrefix) {
			return builtIn.name
		}
	}
	return ""
}
