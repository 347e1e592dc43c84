package provider_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"image"
	"image/png"
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/agentcore/llm/provider"
	"github.com/issueresolver/issue-resolver/internal/fakemodel"
)

// rig is a conversation with a scripted model, through a real adapter.
type rig struct {
	*testing.T
	api     llm.API
	script  *llmtest.Model
	server  *fakemodel.Server
	spec    llm.Spec
	model   llm.Model
	request llm.Request
}

func newRig(t *testing.T, api llm.API, steps ...llmtest.Step) *rig {
	r := &rig{T: t, api: api, script: llmtest.New(steps...), request: task()}
	r.server = fakemodel.Start(r.script)
	t.Cleanup(r.server.Close)
	r.spec = r.server.Spec(api)
	return r
}

func eachAPI(t *testing.T, steps []llmtest.Step, test func(*rig)) {
	t.Parallel()
	for _, api := range fakemodel.APIs() {
		t.Run(string(api), func(t *testing.T) {
			t.Parallel()
			test(newRig(t, api, steps...))
		})
	}
}

func task() llm.Request {
	schema := json.RawMessage(`{"type":"object","properties":{"command":{"type":"string"}}}`)
	return llm.Request{
		System: "Be brief.", CacheKey: "run/1",
		Tools:    []llm.ToolDefinition{{Name: "bash", Description: "Runs a command.", Schema: schema}},
		Messages: []llm.Message{{Role: llm.User, Text: "Fix <it> & go."}},
	}
}

func run(command string) llmtest.Step {
	return llmtest.Call("bash", map[string]string{"command": command})
}

func runs(n int) (steps []llmtest.Step) {
	for range n {
		steps = append(steps, run("ls"))
	}
	return steps
}

func (r *rig) open() llm.Model {
	if r.model == nil {
		var err error
		if r.model, err = provider.Open(r.spec); err != nil {
			r.Fatal(err)
		}
	}
	return r.model
}

// step gets a reply, stores it as a log would, and answers it.
func (r *rig) step(images ...llm.Image) llm.Response {
	r.Helper()
	response, err := r.open().Complete(r.Context(), r.request)
	if err != nil {
		r.Fatal(err)
	}
	var stored llm.Message
	if data, err := json.Marshal(response.Message); err != nil || json.Unmarshal(data, &stored) != nil {
		r.Fatalf("the reply cannot be stored: %v", err)
	}
	answer := llm.Message{Role: llm.User}
	for _, call := range stored.Calls {
		answer.Results = append(answer.Results, llm.Result{CallID: call.ID, Text: "ran " + call.Arguments, Images: images})
	}
	if len(stored.Calls) == 0 {
		answer.Text = "Go on."
	}
	r.request.Messages = append(r.request.Messages, stored, answer)
	return response
}

func (r *rig) fails(kind llm.ErrorKind, phrase string) {
	r.Helper()
	_, err := r.open().Complete(r.Context(), r.request)
	if llm.KindOf(err) != kind || !strings.Contains(err.Error(), phrase) || strings.Contains(err.Error(), "\n") {
		r.Fatalf("got %q (%s), want one line of %s with %q", err, llm.KindOf(err), kind, phrase)
	}
}

func (r *rig) expect(requests, rejections int) {
	r.Helper()
	if got := len(r.server.Exchanges()); got != requests || len(r.server.Rejections()) != rejections {
		r.Fatalf("%d requests with rejections %q, want %d with %d", got, r.server.Rejections(), requests, rejections)
	}
}

func (r *rig) lastBody() string {
	exchanges := r.server.Exchanges()
	return string(exchanges[len(exchanges)-1].Body)
}

func (r *rig) lastSeen() llm.Request {
	requests := r.script.Requests()
	return requests[len(requests)-1]
}

func picture(width int) llm.Image {
	var data bytes.Buffer
	_ = png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 1)))
	return llm.Image{MediaType: "image/png", Data: data.Bytes()}
}

func countImages(request llm.Request) (n int) {
	for _, message := range request.Messages {
		n += len(message.Images)
		for _, result := range message.Results {
			n += len(result.Images)
		}
	}
	return n
}

func TestAConversationArrivesWhole(t *testing.T) {
	steps := []llmtest.Step{llmtest.Together(llmtest.Say("Looking: é日本"), run("ls"), run("pwd")), llmtest.Say("Which?"), run("id"), llmtest.Say("Done.")}
	eachAPI(t, steps, func(r *rig) {
		first := r.step()
		if calls := first.Message.Calls; first.Message.Text != "Looking: é日本" || len(calls) != 2 || calls[1].Arguments != `{"command":"pwd"}` ||
			first.Stop != llm.StopComplete || first.Model != r.spec.Model {
			r.Fatalf("got %+v", first)
		}
		answer := &r.request.Messages[2]
		answer.Text, answer.Results[0], answer.Results[1] = "Also this.", answer.Results[1], answer.Results[0]
		r.step()
		r.step()
		r.step()
		r.expect(4, 0)

		seen := r.lastSeen()
		if seen.System != r.request.System || !cmp.Equal(seen.Tools, r.request.Tools) || len(seen.Messages) != 7 {
			r.Fatalf("the model saw %+v", seen)
		}
		for i, message := range seen.Messages {
			if message.Text != r.request.Messages[i].Text {
				r.Errorf("message %d became %q", i, message.Text)
			}
			for _, call := range message.Calls {
				if want := (llm.Result{CallID: call.ID, Text: "ran " + call.Arguments}); !strings.Contains(toJSON(seen.Messages[i+1].Results), toJSON(want)) {
					r.Errorf("call %v was answered with %v", call, seen.Messages[i+1].Results)
				}
			}
		}
		seal := map[llm.API]string{llm.Messages: `"signature"`, llm.Responses: `"encrypted_content"`, llm.Chat: `"signature"`, llm.Gemini: `"thoughtSignature"`}[r.api]
		if body := r.lastBody(); strings.Count(body, seal) != 3 || strings.Contains(body, "skip_thought") || !strings.Contains(body, "<it> &") && r.api != llm.Gemini {
			r.Errorf("want all reasoning replayed, and nothing escaped: %s", body)
		}
		if marks := strings.Count(r.lastBody(), "cache_control"); (r.api == llm.Messages || r.api == llm.Chat) && marks != 3 {
			r.Errorf("%d cache marks", marks)
		}
	})
}

func toJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func TestUsageAndCost(t *testing.T) {
	usage := llm.Usage{Input: 1000, CacheRead: 20_000, Output: 301}
	step := func(llm.Request) (llm.Response, error) {
		return llm.Response{Message: llm.Message{Text: "Done."}, Usage: usage}, nil
	}
	eachAPI(t, []llmtest.Step{step}, func(r *rig) {
		want := map[llm.API]float64{llm.Messages: 0.013515, llm.Responses: 0.012015, llm.Chat: 0.013515, llm.Gemini: 0.009612}[r.api]
		if got := r.step(); got.Usage != usage || math.Abs(got.Cost-want) > 1e-9 {
			r.Errorf("got %+v for $%v, want $%v", got.Usage, got.Cost, want)
		}
	})
}

func TestOddRepliesLeaveAValidHistory(t *testing.T) {
	refusal := func(llm.Request) (llm.Response, error) { return llm.Response{Stop: llm.StopRefused}, nil }
	twin := llmtest.Reply(llm.Message{Calls: []llm.Call{{ID: "same", Name: "bash", Arguments: "{}"}, {ID: "same", Name: "bash", Arguments: "{}"}}})
	steps := []llmtest.Step{run(strings.Repeat("long ", 99)), refusal, llmtest.Say(" \n"), twin, twin, llmtest.Call("bash", `{"command": "ls`), llmtest.Call("ba sh<", nil), run("ls")}
	eachAPI(t, steps, func(r *rig) {
		r.request.MaxOutputTokens = 50
		for _, want := range []llm.StopReason{llm.StopTruncated, llm.StopRefused} {
			if got := r.step(); got.Stop != want {
				r.Errorf("stopped as %s, want %s", got.Stop, want)
			}
		}
		r.step()
		ids := map[string]bool{}
		for _, call := range append(r.step().Message.Calls, r.step().Message.Calls...) {
			ids[call.ID] = true
		}
		if len(ids) != 4 || ids[""] {
			r.Errorf("ids %v", ids)
		}
		if got := r.step().Message.Calls[0].Arguments; got != `{"command": "ls` && r.api != llm.Gemini {
			r.Errorf("broken arguments became %q", got)
		}
		r.step()
		r.step()
		r.expect(8, 0)
	})
}

func TestAHistoryPassesBetweenAllModels(t *testing.T) {
	odd := llmtest.Reply(llm.Message{Calls: []llm.Call{{ID: "functions.bash:0", Name: "bash", Arguments: "{}"}}})
	eachAPI(t, append([]llmtest.Step{odd}, runs(9)...), func(r *rig) {
		for _, api := range append(append([]llm.API{r.api}, fakemodel.APIs()...), fakemodel.APIs()...) {
			r.model, r.spec = nil, r.server.Spec(api)
			r.step()
		}
		for i := range r.request.Messages { // as after condensing
			r.request.Messages[i].Native = nil
		}
		r.model, r.spec, r.request.System = nil, r.server.Spec(r.api), "Changed."
		r.step()
		r.expect(10, 0)
	})
}

func TestStaleReasoningIsRefusedOnlyOnce(t *testing.T) {
	eachAPI(t, runs(4), func(r *rig) {
		r.step()
		if r.api == llm.Messages || r.api == llm.Chat {
			r.request.Messages[0].Text = "A masked task."
		} else {
			native := r.request.Messages[1].Native
			native.Data = []byte(strings.NewReplacer(`_content":"`, `_content":"AAAA`, `Signature":"`, `Signature":"AAAA`).Replace(string(native.Data)))
		}
		r.step()
		r.step()
		r.step()
		r.expect(5, 1)
	})
}

func TestImages(t *testing.T) {
	eachAPI(t, runs(10), func(r *rig) {
		huge := picture(1)
		huge.Data = append(huge.Data, make([]byte, 4<<20)...)
		r.request.Messages[0].Images = []llm.Image{picture(1), picture(8001), huge, {MediaType: "image/bmp", Data: []byte("BM")}}
		r.step(picture(2))
		r.step()
		if seen := r.lastSeen(); countImages(seen) != 2 || strings.Count(seen.Messages[0].Text, "left out") != 3 || countImages(r.request) != 5 {
			r.Fatalf("%d images, with %q", countImages(seen), seen.Messages[0].Text)
		}
		for range 7 {
			r.step(picture(3), picture(4), picture(5), picture(6), picture(7))
			if n := countImages(r.lastSeen()); n > 20 || n < 2 {
				r.Errorf("%d images were sent", n)
			}
		}
		r.expect(9, 0)
	})
}

func TestABlindModelGetsANote(t *testing.T) {
	eachAPI(t, runs(2), func(r *rig) {
		r.spec.SeesImages = new(false)
		r.step(picture(1))
		r.step()
		if countImages(r.lastSeen()) != 0 || !strings.Contains(r.lastBody(), "cannot see images") {
			r.Error(r.lastBody())
		}
	})
}

func TestPassingFaultsAreRetried(t *testing.T) {
	soon := http.Header{"Retry-After-Ms": {"1"}}
	eachAPI(t, runs(8), func(r *rig) {
		r.spec.RetrySeconds = 3
		cost := r.step().Cost
		r.request = task()
		faults := []fakemodel.Fault{
			{Status: 429, Header: soon}, {Status: 529, Header: soon}, {Status: 502, Body: "<html>Bad gateway</html>", Header: soon},
			{Break: true}, {Kind: llm.Unavailable, After: true}, {Break: true, After: true},
		}
		var response llm.Response
		for _, fault := range faults {
			r.server.Inject(fault)
			r.request = task()
			if response = r.step(); len(response.Message.Calls) != 1 || response.Message.Calls[0].Arguments != `{"command":"ls"}` {
				r.Errorf("after %+v: %+v", fault, response)
			}
		}
		r.expect(1+2*len(faults), 0)
		if response.Cost <= cost {
			r.Errorf("a broken stream was not paid for: $%v, and $%v without", response.Cost, cost)
		}
	})
}

func TestAStallIsGivenUp(t *testing.T) {
	eachAPI(t, nil, func(r *rig) {
		r.script.ThenAlways(run("ls"))
		r.spec.StallSeconds = 0.2
		r.server.Inject(fakemodel.Fault{Stall: true}, fakemodel.Fault{Stall: true, After: true})
		if r.step(); len(r.server.Exchanges()) < 3 {
			r.Error("the stalls were not met")
		}
		r.model, r.spec.RetrySeconds = nil, 1e-9
		stall := fakemodel.Fault{Stall: true, After: true}
		r.server.Inject(stall, stall) // a coarse clock allows a second attempt
		r.fails(llm.Unavailable, "silent for 200ms")
	})
}

func TestFinalFailuresAreNotRetried(t *testing.T) {
	eachAPI(t, nil, func(r *rig) {
		for kind, phrase := range map[llm.ErrorKind]string{llm.NoCredit: "add credit", llm.Invalid: "injected", llm.Unauthorized: "LLM_API_KEY"} {
			r.server.Inject(fakemodel.Fault{Kind: kind})
			r.fails(kind, phrase)
		}
		r.server.Inject(fakemodel.Fault{Status: 429, Header: http.Header{"Retry-After": {"3600"}}})
		r.fails(llm.Unavailable, "due in 1h")
		r.server.Inject(fakemodel.Fault{Status: 500, Header: http.Header{"X-Should-Retry": {"false"}}, Body: "bad key\n" + fakemodel.Key})
		r.fails(llm.Unavailable, "bad key ***")
		r.server.Inject(fakemodel.Fault{Status: 307, Header: http.Header{"Location": {r.server.URL + "/elsewhere"}}})
		r.fails(llm.Invalid, "LLM_BASE_URL")
		r.script.WithInfo(llm.Info{ContextWindow: 10})
		r.fails(llm.TooLong, "maximum")
		r.expect(7, 1)
	})
}

func TestTheServersWaitIsKept(t *testing.T) {
	eachAPI(t, runs(1), func(r *rig) {
		r.spec.RetrySeconds = 2 // its own first wait would be 125 ms
		r.server.Inject(fakemodel.Fault{Status: 429, Body: `{"error":{"details":[{"@type":"Help"},{"retryDelay":"0.3s"}]}}`})
		began := time.Now()
		if r.step(); time.Since(began) < 300*time.Millisecond {
			r.Errorf("asked again after %s", time.Since(began))
		}
	})
}

func TestCancellingEndsTheWait(t *testing.T) {
	eachAPI(t, nil, func(r *rig) {
		ctx, cancel := context.WithCancel(r.Context())
		r.script.ThenAlways(func(llm.Request) (llm.Response, error) { cancel(); return llm.Response{}, nil })
		r.server.Inject(fakemodel.Fault{Stall: true, After: true})
		if _, err := r.open().Complete(ctx, r.request); !errors.Is(err, context.Canceled) {
			r.Errorf("got %v", err)
		}
	})
}

func TestCheck(t *testing.T) {
	eachAPI(t, nil, func(r *rig) {
		if err := llm.Check(r.Context(), r.open()); err != nil {
			r.Errorf("a good key: %v", err)
		}
		r.model, r.spec.APIKey = nil, "wrong-key"
		if err := llm.Check(r.Context(), r.open()); llm.KindOf(err) != llm.Unauthorized {
			r.Errorf("a wrong key: %v", err)
		}
		r.model, r.spec.BaseURL = nil, r.server.URL+"/gateway"
		if err := llm.Check(r.Context(), r.open()); err != nil {
			r.Errorf("a gateway that lists no models: %v", err)
		}
		r.expect(0, 0)
	})
}
