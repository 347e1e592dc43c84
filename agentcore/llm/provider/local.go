package provider

import (
	"context"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/wire"
)

const (
	askTime  = 5 * time.Second
	loadTime = 3 * time.Minute
	// ollamaWindow is the smallest default that Ollama has.
	ollamaWindow   = 4096
	maxAnswerBytes = 4 << 20
)

// served is what a local server says of its model. Its context is set when the
// server starts, so no catalogue can know it.
type served struct {
	window int
	sees   bool
	// lacksTools is set if the chat template has no place for tools. llama.cpp then
	// drops them, and past calls, without a word.
	lacksTools bool
	sampling   wire.Sampling
	// silent is set if the server gave no answer.
	silent bool
}

// askServer leaves zero whatever the server does not tell.
func askServer(p place) served {
	switch p.host.name {
	case "llamacpp":
		props := ask(p, askTime, "/props", "")
		return served{
			window: int(props.Get("default_generation_settings.n_ctx").Int()), sees: props.Get("modalities.vision").Bool(),
			lacksTools: props.Get("chat_template_caps.supports_tools").Type == gjson.False, silent: !props.Exists(),
		}
	case "vllm":
		models := ask(p, askTime, "/v1/models", "")
		return served{window: int(entry(models.Get("data"), "id", p.id).Get("max_model_len").Int()), silent: !models.Exists()}
	case "ollama":
		name, _ := wire.Marshal(map[string]string{"model": p.id}) // strings always encode
		shown := ask(p, askTime, "/api/show", string(name))
		can := shown.Get("capabilities").Raw
		found := served{
			window: ollamaWindow, sees: strings.Contains(can, `"vision"`), lacksTools: can != "" && !strings.Contains(can, `"tools"`),
			sampling: ollamaSampling(shown.Get("parameters").Str), silent: !shown.Exists(),
		}
		if p.ContextWindow > 0 {
			return found
		}
		ask(p, loadTime, "/api/generate", string(name)) // with no prompt this only loads the model, which fixes its context
		if window := entry(ask(p, askTime, "/api/ps", "").Get("models"), "name", p.id).Get("context_length").Int(); window > 0 {
			found.window = int(window)
		}
		return found
	}
	return served{}
}

// ollamaSampling returns what Ollama's own API would use for a model. Its Chat
// API sets both values to 1 unless they are sent, at which small models ramble.
func ollamaSampling(parameters string) wire.Sampling {
	values := map[string]float64{"temperature": 0.8, "top_p": 0.9}
	for line := range strings.Lines(parameters) {
		name, text, _ := strings.Cut(line, " ")
		if value := gjson.Parse(text); value.Type == gjson.Number {
			values[name] = value.Num
		}
	}
	return wire.Sampling{Temperature: new(values["temperature"]), TopP: new(values["top_p"])}
}

func entry(list gjson.Result, field, name string) gjson.Result {
	for _, element := range list.Array() {
		if value := element.Get(field).Str; strings.EqualFold(value, name) || strings.EqualFold(value, name+":latest") {
			return element
		}
	}
	return gjson.Result{}
}

// ask gets a route, or posts to it. A failure is left for the first real request
// to report.
func ask(p place, limit time.Duration, route, body string) gjson.Result {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(p.address(), "/v1")+route, strings.NewReader(body))
	if err != nil {
		return gjson.Result{}
	}
	if p.APIKey != "" {
		request.Header.Set("Authorization", "Bearer "+p.APIKey)
	}
	response, err := wire.Client().Do(request)
	if err != nil {
		return gjson.Result{}
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	return gjson.ParseBytes(data)
}
