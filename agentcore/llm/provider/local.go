package provider

import (
	"cmp"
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

// askLocal returns what a local server says of its model. Its context is set when
// the server starts, so no catalogue can know it.
func askLocal(ctx context.Context, p place) (_ wire.Description, answered bool) {
	switch p.host.name {
	case "llamacpp":
		props := ask(ctx, p, askTime, "/props", "")
		return wire.Description{
			Window:     tokens(props.Get("default_generation_settings.n_ctx")),
			SeesImages: new(props.Get("modalities.vision").Bool()),
			LacksTools: props.Get("chat_template_caps.supports_tools").Type == gjson.False,
		}, props.Exists()
	case "vllm":
		models := ask(ctx, p, askTime, "/v1/models", "")
		window := entry(models.Get("data"), "id", p.id).Get("max_model_len")
		return wire.Description{Window: tokens(window)}, models.Exists()
	case "ollama":
		return askOllama(ctx, p)
	}
	return wire.Description{}, true
}

func askOllama(ctx context.Context, p place) (_ wire.Description, answered bool) {
	name, _ := wire.Marshal(map[string]string{"model": p.id}) // strings always encode
	shown := ask(ctx, p, askTime, "/api/show", string(name))
	can := shown.Get("capabilities").Raw
	told := wire.Description{
		SeesImages: new(strings.Contains(can, `"vision"`)),
		LacksTools: can != "" && !strings.Contains(can, `"tools"`),
		Sampling:   ollamaSampling(shown.Get("parameters").Str),
	}
	if strings.Contains(can, `"thinking"`) {
		told.Efforts = append([]string{"none"}, wire.UsualEfforts()...)
	}
	if p.ContextWindow == 0 {
		// With no prompt this only loads the model, which fixes its context.
		ask(ctx, p, loadTime, "/api/generate", string(name))
		loaded := entry(ask(ctx, p, askTime, "/api/ps", "").Get("models"), "name", p.id)
		told.Window = cmp.Or(tokens(loaded.Get("context_length")), ollamaWindow)
	}
	return told, shown.Exists()
}

func tokens(count gjson.Result) int { return max(int(count.Int()), 0) }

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
		value := element.Get(field).Str
		if strings.EqualFold(value, name) || strings.EqualFold(value, name+":latest") {
			return element
		}
	}
	return gjson.Result{}
}

// ask gets a route, or posts to it. A failure is left for the first real request
// to report.
func ask(ctx context.Context, p place, limit time.Duration, route, body string) gjson.Result {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	address := strings.TrimSuffix(p.address(), "/v1") + route
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	if err != nil {
		return gjson.Result{}
	}
	request.Header = p.header()
	if p.APIKey != "" && request.Header.Get("Authorization") == "" {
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
