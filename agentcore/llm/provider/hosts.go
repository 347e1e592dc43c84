package provider

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/wire"
)

// host is a provider: where it is, what it speaks and where its key is found.
type host struct {
	name    string
	api     llm.API
	url     string
	keyVars []string
	urlVars []string
	// keyPrefixes are what only this provider's keys start with.
	keyPrefixes []string
	// identityVars are needed to sign in with an OIDC identity. The first asks for it.
	identityVars []string
	// model is the provider's current one for coding, if the catalogue knows it.
	model   string
	local   bool // runs on the user's own hardware, for free
	keyless bool
}

const exampleModel = "anthropic/claude-sonnet-5-6"

// hosts is in the order in which their keys choose the default model.
var hosts = []host{
	{
		name: "anthropic", api: llm.Messages, url: "https://api.anthropic.com/v1", model: "claude-sonnet-5-6",
		keyVars: []string{"ANTHROPIC_API_KEY"}, keyPrefixes: []string{"sk-ant-"},
		urlVars:      []string{"ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE"},
		identityVars: []string{"ANTHROPIC_FEDERATION_RULE_ID", "ANTHROPIC_ORGANIZATION_ID"},
	},
	{
		name: "openai", api: llm.Responses, url: "https://api.openai.com/v1", model: "gpt-6.2-sol",
		keyVars: []string{"OPENAI_API_KEY"}, keyPrefixes: []string{"sk-proj-"},
		urlVars:      []string{"OPENAI_BASE_URL", "OPENAI_API_BASE"},
		identityVars: []string{"OPENAI_IDENTITY_PROVIDER_ID", "OPENAI_SERVICE_ACCOUNT_ID"},
	},
	{
		name: "gemini", api: llm.Gemini, url: "https://generativelanguage.googleapis.com/v1beta",
		model:   "gemini-4-neon",
		keyVars: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}, keyPrefixes: []string{"AIza", "AQ."},
		urlVars: []string{"GOOGLE_GEMINI_BASE_URL"},
	},
	{
		name: "openrouter", api: llm.Chat, url: "https://openrouter.ai/api/v1", model: "anthropic/claude-sonnet-5.6",
		keyVars: []string{"OPENROUTER_API_KEY"}, keyPrefixes: []string{"sk-or-"},
	},
	{
		name: "azure", api: llm.Responses, model: "gpt-6.2-sol",
		keyVars:      []string{"AZURE_OPENAI_API_KEY", "AZURE_API_KEY"},
		urlVars:      []string{"AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE"},
		identityVars: []string{"AZURE_CLIENT_ID", "AZURE_TENANT_ID"},
	},
	{
		name: "bedrock", api: llm.Messages, keyless: true, model: "global.anthropic.claude-sonnet-5-5",
		keyVars: []string{"AWS_BEARER_TOKEN_BEDROCK"},
	},
	{name: "vertex", api: llm.Gemini, keyless: true},

	chatHost("xai", "https://api.x.ai/v1", "grok-4.7", "XAI_API_KEY"),
	chatHost("zai", "https://api.z.ai/api/coding/paas/v4", "glm-5.4", "ZAI_API_KEY"),
	chatHost("deepseek", "https://api.deepseek.com/v1", "deepseek-v4-pro", "DEEPSEEK_API_KEY"),
	chatHost("moonshot", "https://api.moonshot.ai/v1", "kimi-k3.1-pro", "MOONSHOT_API_KEY"),
	messagesHost("minimax", "https://api.minimax.io/anthropic", "MiniMax-M3", "MINIMAX_API_KEY"),
	messagesHost("minimax-china", "https://api.minimaxi.com/anthropic", "MiniMax-M3", "MINIMAX_API_KEY"),
	chatHost("zhipu", "https://open.bigmodel.cn/api/paas/v4", "glm-5.3", "ZHIPU_API_KEY"),
	chatHost("zhipu-coding", "https://open.bigmodel.cn/api/coding/paas/v4", "glm-5.3", "ZHIPU_API_KEY"),
	chatHost("alibaba-singapore", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "qwen3.8-max",
		"ALIBABA_SINGAPORE_API_KEY"),
	chatHost("aihubmix", "https://aihubmix.com/v1", "claude-sonnet-5", "AIHUBMIX_API_KEY"),
	chatHost("baseten", "https://inference.baseten.co/v1", "zai-org/GLM-5.4", "BASETEN_API_KEY"),
	chatHost("cerebras", "https://api.cerebras.ai/v1", "qwen-3.8-27b", "CEREBRAS_API_KEY"),
	chatHost("fireworks", "https://api.fireworks.ai/inference/v1", "accounts/fireworks/models/kimi-k3p1-pro",
		"FIREWORKS_API_KEY"),
	chatHost("groq", "https://api.groq.com/openai/v1", "qwen/qwen3.8-27b", "GROQ_API_KEY"),
	chatHost("nebius", "https://api.tokenfactory.nebius.com/v1", "zai-org/GLM-5.4", "NEBIUS_API_KEY"),
	chatHost("opencode-zen", "https://opencode.ai/zen/v1", "deepseek-v4-pro", "OPENCODE_API_KEY"),
	chatHost("opencode-go", "https://opencode.ai/zen/go/v1", "glm-5.4", "OPENCODE_API_KEY"),
	chatHost("together_ai", "https://api.together.xyz/v1", "moonshotai/Kimi-K3.1-Pro",
		"TOGETHER_API_KEY", "TOGETHERAI_API_KEY"),
	chatHost("vercel", "https://ai-gateway.vercel.sh/v1", "anthropic/claude-sonnet-5.6", "VERCEL_API_KEY"),

	chatHost("alibaba-us", "https://dashscope-us.aliyuncs.com/compatible-mode/v1", "", "ALIBABA_US_API_KEY"),
	chatHost("atlascloud", "https://api.atlascloud.ai/v1", "", "ATLASCLOUD_API_KEY"),
	chatHost("avian", "https://api.avian.io/v1", "", "AVIAN_API_KEY"),
	chatHost("chutes", "https://llm.chutes.ai/v1", "", "CHUTES_API_KEY"),
	chatHost("copilot", "https://api.githubcopilot.com", ""),
	chatHost("cortecs", "https://api.cortecs.ai/v1", "", "CORTECS_API_KEY"),
	chatHost("huggingface", "https://router.huggingface.co/v1", "", "HF_TOKEN"),
	chatHost("ionet", "https://api.intelligence.io.solutions/api/v1", "", "IONET_API_KEY"),
	messagesHost("kimi-coding", "https://api.kimi.com/coding", "", "KIMI_CODING_API_KEY"),
	chatHost("neuralwatt", "https://api.neuralwatt.com/v1", "", "NEURALWATT_API_KEY"),
	chatHost("openhands", "https://llm-proxy.app.all-hands.dev/v1", ""),
	chatHost("pioneer", "https://api.pioneer.ai/v1", "", "PIONEER_API_KEY"),
	chatHost("qiniucloud", "https://api.qnaigc.com/v1", "", "QINIUCLOUD_API_KEY"),
	chatHost("scaleway", "https://api.scaleway.ai/v1", "", "SCW_SECRET_KEY"),
	chatHost("synthetic", "https://api.synthetic.new/openai/v1", "", "SYNTHETIC_API_KEY"),
	chatHost("venice", "https://api.venice.ai/api/v1", "", "VENICE_API_KEY"),

	{
		name: "litellm_proxy", api: llm.Chat, keyless: true,
		keyVars: []string{"LITELLM_PROXY_API_KEY"}, urlVars: []string{"LITELLM_PROXY_API_BASE"},
	},
	{name: "compatible", api: llm.Chat, keyless: true},
	localHost("ollama", "http://localhost:11434/v1", "OLLAMA_API_BASE"),
	localHost("vllm", "http://localhost:8000/v1", "HOSTED_VLLM_API_BASE"),
	localHost("llamacpp", "http://localhost:8080/v1"),
	localHost("lm_studio", "http://localhost:1234/v1", "LM_STUDIO_API_BASE"),
}

func chatHost(name, url, model string, keyVars ...string) host {
	return host{name: name, api: llm.Chat, url: url, model: model, keyVars: keyVars}
}

func messagesHost(name, url, model string, keyVars ...string) host {
	return host{name: name, api: llm.Messages, url: url, model: model, keyVars: keyVars}
}

func localHost(name, url string, urlVars ...string) host {
	return host{name: name, api: llm.Chat, url: url, urlVars: urlVars, local: true, keyless: true}
}

// canonical translates the names that LiteLLM and others have for a provider.
func canonical(name string) string {
	name = strings.ToLower(name)
	return cmp.Or(map[string]string{
		"google": "gemini", "vertex_ai": "vertex", "vertexai": "vertex", "bedrock-europe": "bedrock",
		"litellm": "litellm_proxy", "openai_like": "compatible", "custom_openai": "compatible",
		"ollama_chat": "ollama", "hosted_vllm": "vllm", "lmstudio": "lm_studio",
		"llama.cpp": "llamacpp", "llama_cpp": "llamacpp",
		"fireworks_ai": "fireworks", "vercel_ai_gateway": "vercel", "together": "together_ai",
	}[name], name)
}

func findHost(name string) (host, bool) {
	name = canonical(name)
	for _, known := range hosts {
		if known.name == name {
			return known, true
		}
	}
	return host{}, false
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
	const remedy = "set LLM_MODEL to provider/model, such as " + exampleModel
	switch {
	case model == "" || known && id == "":
		return host{}, "", fmt.Errorf("the model %q has no name: %s", model, remedy)
	case strings.ContainsFunc(model, unicode.IsControl):
		return host{}, "", fmt.Errorf("the model %q holds a line break or a control character: %s", model, remedy)
	case !known:
		return host{}, "", fmt.Errorf("the model %q names no known provider: %s, "+
			"or set LLM_BASE_URL to an OpenAI-compatible server", model, remedy)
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
	for _, known := range hosts {
		if slices.ContainsFunc(known.keyPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			return known.name
		}
	}
	return ""
}
