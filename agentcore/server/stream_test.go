package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/agentcore/server"
	"github.com/issueresolver/issue-resolver/agentcore/server/api"
)

func (r *rig) stream(id string, from int) (*websocket.Conn, int) {
	options := &websocket.DialOptions{HTTPClient: &http.Client{Transport: r.Transport}, HTTPHeader: http.Header{"Authorization": {"Bearer " + key}}}
	socket, response, _ := websocket.Dial(r.t.Context(), fmt.Sprint(r.URL, "/conversations/", id, "/stream?from=", from), options) //nolint:bodyclose // Dial closes it
	if socket != nil {
		socket.SetReadLimit(-1)
		r.t.Cleanup(func() { _ = socket.CloseNow() })
	}
	return socket, response.StatusCode
}

func (r *rig) receive(socket *websocket.Conn) (e event.Event) {
	_, data, err := socket.Read(r.t.Context())
	must(r.t, err)
	var value any
	must(r.t, json.Unmarshal(data, &value))
	must(r.t, contracts.Components.Schemas["Event"].Value.VisitJSON(value))
	must(r.t, json.Unmarshal(data, &e))
	return e
}

func writes(count int) (steps []llmtest.Step) {
	for i := range count {
		steps = append(steps, llmtest.Call("write", map[string]string{"path": fmt.Sprint("f", i), "content": "text"}))
	}
	return append(steps, llmtest.Say("done"))
}

func TestAReaderThatKeepsReconnectingGetsEachEventOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, llmtest.New(writes(105)...))
	c := r.converse(agentcore.Spec{})
	wait := ask(t.Context(), c, "go")
	var got []event.Event
	for round, ended := 0, false; !ended; round++ {
		socket, _ := r.stream(c.ID(), len(got))
		for i := 0; i <= round*7%13 && !ended; i++ {
			got = append(got, r.receive(socket))
			ended = got[len(got)-1].Payload == event.Payload(event.StatusChange{Status: event.Finished})
		}
		_ = socket.CloseNow()
	}
	ends(t, event.Finished, "")(wait())
	same(t, c.Events(), got)

	late, err := r.Open(t.Context(), c.ID()) // reads more than one page
	must(t, err)
	defer late.Close()
	same(t, got, late.Events())
	same(t, c.State(), late.State())
	for _, from := range []int{-1, len(got) + 1} {
		_, status := r.stream(c.ID(), from)
		same(t, http.StatusBadRequest, status)
	}
}

func TestTheClientsStreamSurvivesCuts(t *testing.T) {
	t.Parallel()
	var r *rig
	steps := writes(4)
	for i, step := range steps {
		steps[i] = func(request llm.Request) (llm.Response, error) {
			for r.cutSockets() == 0 && t.Context().Err() == nil {
				time.Sleep(5 * time.Millisecond)
			}
			return step(request)
		}
	}
	r = newRig(t, llmtest.New(steps...))
	c := r.converse(agentcore.Spec{})
	var seen []event.Event
	c.Subscribe(func(e event.Event) { seen = append(seen, e) })
	ends(t, event.Finished, "")(c.Ask(t.Context(), "go"))
	body, _ := r.request("GET", "/conversations/"+c.ID()+"/events", "Bearer "+key, "")
	var page api.Page
	must(t, json.Unmarshal([]byte(body), &page))
	same(t, page.Events, seen)
}

func TestStreamsAreLimited(t *testing.T) {
	t.Parallel()
	r := newRig(t, llmtest.New(), func(c *server.Config) { c.Limits.Streams = 1 })
	body, _ := r.request("POST", "/conversations", bearer, `{"agent": {}}`)
	var created api.Conversation
	must(t, json.Unmarshal([]byte(body), &created))
	for _, want := range []int{http.StatusSwitchingProtocols, http.StatusTooManyRequests} {
		_, status := r.stream(created.ID, 0)
		same(t, want, status)
	}
}

func TestAReaderThatDoesNotReadStallsNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, llmtest.New(writes(2)...))
	r.Transport = r.Transport.(validating).next
	c := r.converse(agentcore.Spec{})
	stalled, _ := r.stream(c.ID(), 0)
	must(t, c.Send("look", llm.Image{MediaType: "image/gif", Data: []byte(strings.Repeat("GIF89a", 1<<20))})) // more than a socket buffers
	ends(t, event.Finished, "")(c.Run(t.Context()))
	for _, e := range c.Events() {
		_, data, err := stalled.Read(t.Context())
		must(t, err)
		same(t, true, strings.HasPrefix(string(data), fmt.Sprintf(`{"v":1,"seq":%d,`, e.Seq)))
	}
}

func TestASubscriberMayCloseItsConversation(t *testing.T) {
	t.Parallel()
	r := newRig(t, llmtest.New())
	writer := r.converse(agentcore.Spec{})
	must(t, writer.Send("first"))
	reader, err := r.Open(t.Context(), writer.ID())
	must(t, err)
	closed := make(chan error, 1)
	reader.Subscribe(func(event.Event) { closed <- reader.Close() })
	must(t, writer.Send("second"))
	must(t, <-closed)
}
