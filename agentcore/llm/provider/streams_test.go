package provider_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/provider"
	"github.com/issueresolver/issue-resolver/internal/fakemodel"
)

// player answers every request with the same events, one to a line.
type player struct {
	url    string
	events atomic.Value
}

func newPlayer(t testing.TB) *player {
	p := &player{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		for event := range strings.SplitSeq(p.events.Load().(string), "\n") {
			fmt.Fprintf(w, "data: %s\n\n", event)
		}
	}))
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (p *player) play(t testing.TB, api llm.API, events string) llm.Model {
	p.events.Store(events)
	model, err := provider.Open(llm.Spec{Model: "compatible/m", API: api, BaseURL: p.url, APIKey: "k", RetrySeconds: 1e-9})
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func deltas(each ...string) string {
	return `{"choices":[{"delta":` + strings.Join(each, "}]}\n"+`{"choices":[{"delta":`) + "}]}\n" + `{"choices":[{"finish_reason":"stop"}]}`
}

// streams are what servers other than the makers' own are known to send.
var streams = map[string]struct {
	api          llm.API
	events, want string
}{
	"messages: input given whole": {llm.Messages, `{"type":"content_block_start","content_block":{"type":"tool_use","id":"t","name":"bash","input":{"a":1}}}
{"type":"message_stop"}`, `bash{"a":1}`},
	"messages: redacted thinking": {llm.Messages, `{"type":"content_block_start","content_block":{"type":"redacted_thinking","data":"xyz"}}
{"type":"message_stop"}`, `[{"data":"xyz","type":"redacted_thinking"}]`},
	"responses: only the last event": {llm.Responses,
		`{"type":"response.completed","response":{"output":[{"type":"function_call","call_id":"c","name":"bash","arguments":"{}"}]}}`, "bash{}"},
	"responses: failed": {llm.Responses, `{"type":"response.failed","response":{"error":{"code":"context_length_exceeded"}}}`, "too_long"},
	"gemini: no signature": {llm.Gemini,
		`{"candidates":[{"content":{"parts":[{"text":"hm","thought":true},{"functionCall":{"name":"bash"}}]},"finishReason":"STOP"}]}`, "bash{}"},
	"gemini: a blocked prompt": {llm.Gemini, `{"promptFeedback":{"blockReason":"SAFETY"}}`, "refused"},
	"gemini: a malformed call": {llm.Gemini, `{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}]}`, "unavailable"},
	"chat: no ids, objects, one index": {llm.Chat,
		deltas(`{"tool_calls":[{"function":{"name":"bash","arguments":{"a":1}}},{"function":{"name":"bash","arguments":{"a":2}}}]}`), `bash{"a":1} bash{"a":2}`},
	"chat: the name repeated": {llm.Chat, deltas(`{"tool_calls":[{"id":"c","function":{"name":"bash","arguments":"{\"a\""}}]}`,
		`{"tool_calls":[{"id":"c","function":{"name":"bash","arguments":":1}"}}]}`, `{"tool_calls":[{"id":"c","function":{"name":"bash","arguments":""}}]}`), `bash{"a":1}`},
	"chat: interleaved": {llm.Chat, deltas(`{"tool_calls":[{"index":0,"id":"a","function":{"name":"x"}},{"index":1,"id":"b","function":{"name":"y"}}]}`,
		`{"tool_calls":[{"index":1,"function":{"arguments":"2"}},{"index":0,"function":{"arguments":"1"}}]}`), "x1 y2"},
	"chat: a call in the text": {llm.Chat, deltas(`{"content":"{\"name\":\"bash\",\"arguments\":{}}"}`), "bash{}"},
	"chat: content in parts":   {llm.Chat, deltas(`{"content":[{"type":"thinking","thinking":[]},{"type":"text","text":"Hi"}]}`), "Hi"},
	"chat: LiteLLM's thinking": {llm.Chat, deltas(`{"reasoning_content":"a","thinking_blocks":[{"type":"thinking","thinking":"a"}]}`,
		`{"thinking_blocks":[{"type":"thinking","thinking":"b","signature":"s"}]}`), `{"thinking_blocks":[{"signature":"s","thinking":"ab","type":"thinking"}]}`},
	"chat: Gemini's signature": {llm.Chat, deltas(`{"tool_calls":[{"function":{"name":"bash"},"extra_content":{"google":1}}]}`), `bash{} {"extras":{"0":{"google":1}}}`},
	"chat: no end":             {llm.Chat, `{"choices":[{"delta":{"content":"Half"}}]}`, "unavailable"},
}

func TestStreamsOfOtherServers(t *testing.T) {
	t.Parallel()
	player := newPlayer(t)
	for name, stream := range streams {
		response, err := player.play(t, stream.api, stream.events).Complete(t.Context(), task())
		got := []string{string(llm.KindOf(err)), response.Message.Text, strings.TrimSuffix(string(response.Stop), "complete")}
		for _, call := range response.Message.Calls {
			got = append(got, call.Name+call.Arguments)
		}
		if response.Message.Native != nil {
			got = append(got, string(response.Message.Native.Data))
		}
		if got := strings.TrimSpace(strings.Join(got, " ")); got != stream.want || err == nil && response.Cost <= 0 {
			t.Errorf("%s: got %s for $%v (%v), want %s", name, got, response.Cost, err, stream.want)
		}
	}
}

func TestWhatAFailedAttemptCosts(t *testing.T) {
	t.Parallel()
	player, words := newPlayer(t), strings.Repeat("abc", 1000)
	prompt := llm.EstimateTokens(task())
	for name, c := range map[string]struct {
		api           llm.API
		events        string
		input, output int
	}{
		"chat: cut off":                 {llm.Chat, `{"choices":[{"delta":{"reasoning":"` + words + `"}}]}`, prompt, 1000},
		"chat: refused":                 {llm.Chat, `{"error":{"code":"context_length_exceeded"}}`, 0, 0},
		"responses: cut off":            {llm.Responses, `{"type":"response.output_text.delta","delta":"` + words + `"}`, prompt, 1000},
		"responses: cut off in silence": {llm.Responses, `{"type":"response.created"}`, prompt, 0},
		"responses: failed midway":      {llm.Responses, `{"type":"response.output_text.delta","delta":"` + words + `"}` + "\n" + `{"type":"error"}`, prompt, 1000},
		"responses: refused":            {llm.Responses, `{"type":"response.created"}` + "\n" + streams["responses: failed"].events, 0, 0},
		"gemini: cut off":               {llm.Gemini, `{"candidates":[{"content":{"parts":[{"text":"` + words + `"}]}}]}`, prompt, 1000},
		"messages: cut off": {llm.Messages, `{"type":"message_start","message":{"usage":{"input_tokens":500,"output_tokens":1}}}
{"type":"content_block_start","content_block":{"type":"text"}}
{"type":"content_block_delta","delta":{"text":"` + words + `"}}`, 500, 1000},
	} {
		model, request := player.play(t, c.api, c.events), task()
		var costs []float64
		request.Wasted = func(dollars float64) { costs = append(costs, dollars) }
		_, err := model.Complete(t.Context(), request)
		got, want := append(costs, 0)[0], model.Info().Price.Cost(llm.Usage{Input: c.input, Output: c.output})
		if err == nil || got < want || got > 1.05*want {
			t.Errorf("%s: got $%v, want about $%v (%v)", name, got, want, err)
		}
	}
}

// FuzzStreams checks that whatever a server sends is a named failure, or a reply
// that can be sent back.
func FuzzStreams(f *testing.F) {
	for _, stream := range streams {
		f.Add(stream.events)
	}
	player := newPlayer(f)
	f.Fuzz(func(t *testing.T, events string) {
		for _, api := range fakemodel.APIs() {
			r := &rig{T: t, model: player.play(t, api, events), request: task()}
			response, err := r.model.Complete(t.Context(), r.request)
			if err != nil && llm.KindOf(err) == "" || response.Cost < 0 {
				t.Fatalf("%s: $%v, %v", api, response.Cost, err)
			}
			if err == nil {
				r.step()
				r.step()
			}
		}
	})
}

// BenchmarkStep is one round trip over loopback, by the length of the history.
func BenchmarkStep(b *testing.B) {
	player := newPlayer(b)
	names := map[llm.API]string{
		llm.Messages: "messages: input given whole", llm.Responses: "responses: only the last event",
		llm.Chat: "chat: interleaved", llm.Gemini: "gemini: no signature",
	}
	for _, api := range fakemodel.APIs() {
		for _, steps := range []int{1, 30, 300} {
			b.Run(fmt.Sprint(api, "/", steps), func(b *testing.B) {
				model, request := player.play(b, api, streams[names[api]].events), task()
				for i := range steps {
					id := fmt.Sprint("call_", i)
					request.Messages = append(request.Messages,
						llm.Message{Role: llm.Assistant, Calls: []llm.Call{{ID: id, Name: "bash", Arguments: `{"command":"echo step"}`}}},
						llm.Message{Role: llm.User, Results: []llm.Result{{CallID: id, Text: "step\n"}}})
				}
				b.ReportAllocs()
				for b.Loop() {
					if _, err := model.Complete(b.Context(), request); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
