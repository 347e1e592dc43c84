// Package gemini speaks Google's Gemini API, directly or on Vertex.
package gemini

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"google.golang.org/genai"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/wire"
)

type adapter struct {
	wire.Target
	models *genai.Models
}

// New returns an adapter. A configuration for Vertex takes the place of the
// target's key.
func New(target wire.Target, vertex *genai.ClientConfig) (wire.Adapter, error) {
	config := cmp.Or(vertex, &genai.ClientConfig{
		Backend:    genai.BackendGeminiAPI,
		APIKey:     cmp.Or(target.Key, "none"),
		HTTPClient: wire.Client(),
	})
	slash := strings.LastIndex(target.BaseURL, "/")
	config.HTTPOptions = genai.HTTPOptions{
		BaseURL:    target.BaseURL[:slash+1],
		APIVersion: target.BaseURL[slash+1:],
		Headers:    target.Header,
	}
	client, err := genai.NewClient(context.Background(), config)
	if err != nil {
		reason, _, _ := strings.Cut(err.Error(), "ClientConfig") // the rest prints the key
		return nil, errors.New(reason)
	}
	return &adapter{target, client.Models}, nil
}

func (a *adapter) Send(ctx context.Context, request wire.Request) (llm.Response, error) {
	// The body goes in through the SDK's last hook, which spares the history three
	// trips through JSON and keeps large numbers in old calls exact.
	body := encode(a.Target, request)
	config := &genai.GenerateContentConfig{HTTPOptions: &genai.HTTPOptions{
		ExtrasRequestProvider: func(map[string]any) map[string]any { return body },
	}}
	var reply reply
	for chunk, err := range a.models.GenerateContentStream(ctx, a.ID, nil, config) {
		if err != nil {
			partial, _ := reply.response() // err says why it is not whole
			return partial, explain(err)
		}
		reply.take(chunk)
	}
	return reply.response()
}

func explain(err error) error {
	if failure, ok := errors.AsType[genai.APIError](err); ok {
		data, _ := json.Marshal(map[string]any{"error": failure}) // it was JSON a moment ago
		return &wire.Failure{Body: string(data)}
	}
	if _, ok := errors.AsType[*json.MarshalerError](err); ok {
		return wire.Unsendable(errors.New("a schema or a Native is not JSON"))
	}
	return err
}

func (a *adapter) Probe(ctx context.Context) (wire.Description, error) {
	model, err := a.models.Get(ctx, a.ID, nil)
	if err != nil {
		return wire.Description{}, err
	}
	told := wire.Description{Window: max(int(model.InputTokenLimit), 0), MaxOutput: max(int(model.OutputTokenLimit), 0)}
	if model.Thinking {
		told.Efforts = wire.UsualEfforts()
	}
	return told, nil
}

// reply gathers a stream.
type reply struct {
	parts  []*genai.Part
	usage  llm.Usage
	finish genai.FinishReason
	// blocked is why the prompt was refused, if it was.
	blocked string
}

func (r *reply) take(chunk *genai.GenerateContentResponse) {
	if u := chunk.UsageMetadata; u != nil && u.PromptTokenCount > 0 {
		output := int(u.CandidatesTokenCount) + int(u.ThoughtsTokenCount)
		r.usage = wire.Usage(int(u.PromptTokenCount), int(u.CachedContentTokenCount), 0, output)
	}
	if chunk.PromptFeedback != nil && chunk.PromptFeedback.BlockReason != "" {
		r.finish = genai.FinishReasonSafety
		r.blocked = string(chunk.PromptFeedback.BlockReason)
	}
	if len(chunk.Candidates) == 0 || chunk.Candidates[0] == nil {
		return
	}
	r.finish = cmp.Or(chunk.Candidates[0].FinishReason, r.finish)
	if content := chunk.Candidates[0].Content; content != nil {
		r.parts = append(r.parts, content.Parts...)
	}
}

func (r *reply) response() (llm.Response, error) {
	message, err := r.message()
	response := llm.Response{Usage: r.usage, Message: message}
	switch r.finish {
	case "":
		err = wire.ErrCutOff
	case genai.FinishReasonStop:
	case genai.FinishReasonMaxTokens, genai.FinishReasonContinuation:
		response.Stop = llm.StopTruncated
	case genai.FinishReasonMissingThoughtSignature:
		err = &wire.Failure{Status: http.StatusBadRequest, Body: "a thought signature is missing"}
	case genai.FinishReasonMalformedFunctionCall, genai.FinishReasonMalformedResponse,
		genai.FinishReasonUnexpectedToolCall, genai.FinishReasonTooManyToolCalls, genai.FinishReasonOther:
		err = fmt.Errorf("%w: %s", wire.ErrGarbled, r.finish)
	default:
		response.Stop = llm.StopRefused
		response.Refusal = cmp.Or(r.blocked, string(r.finish))
	}
	return response, err
}

func (r *reply) message() (message llm.Message, err error) {
	var parts []any
	var text, unsigned strings.Builder // runs of plain text are kept as one part
	flush := func() {
		if unsigned.Len() > 0 {
			parts = append(parts, part{Text: unsigned.String()})
			unsigned.Reset()
		}
	}
	signed := false
	for _, piece := range r.parts {
		if piece == nil {
			continue
		}
		if !piece.Thought {
			text.WriteString(piece.Text)
		}
		if piece.FunctionCall == nil && len(piece.ThoughtSignature) == 0 {
			if !piece.Thought {
				unsigned.WriteString(piece.Text)
			}
			continue
		}
		flush()
		signed = signed || len(piece.ThoughtSignature) > 0
		parts = append(parts, replayable(piece))
		if call := piece.FunctionCall; call != nil {
			encoded, _ := wire.Marshal(call.Args) // decoded JSON always encodes
			arguments := string(wire.Object(string(encoded)))
			message.Calls = append(message.Calls, llm.Call{ID: call.ID, Name: call.Name, Arguments: arguments})
		}
	}
	flush()
	message.Text = text.String()
	if signed {
		message.Native, err = wire.Native(parts)
	}
	return message, err
}

// replayable keeps the empty text of a part that only carries a signature. The
// SDK would leave it out, and a part without data is refused.
func replayable(piece *genai.Part) any {
	if piece.FunctionCall == nil && piece.Text == "" {
		return map[string]any{"text": "", "thoughtSignature": piece.ThoughtSignature}
	}
	return piece
}
