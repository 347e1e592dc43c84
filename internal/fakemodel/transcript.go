package fakemodel

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

const (
	thought       = "Weighing the next step."
	maxCacheMarks = 4
	maxImages     = 100
	maxImageBytes = 5 << 20
)

// transcript is a request, in the neutral form, with its reasoning beside it.
type transcript struct {
	llm.Request
	model      string
	cacheMarks int
	images     int
	// bound holds, by message, the signatures that cover everything before them.
	bound map[int]string
	// signature is the one for the reply.
	signature string
}

// turn returns the message that content of this role belongs to. Like the real
// APIs, it joins neighbours of one role.
func (t *transcript) turn(role llm.Role) *llm.Message {
	if n := len(t.Messages); n == 0 || t.Messages[n-1].Role != role {
		t.Messages = append(t.Messages, llm.Message{Role: role})
	}
	return &t.Messages[len(t.Messages)-1]
}

func (t *transcript) declare(name, description string, schema json.RawMessage) {
	t.Tools = append(t.Tools, llm.ToolDefinition{Name: name, Description: description, Schema: schema})
}

func (t *transcript) say(role llm.Role, text string) {
	message := t.turn(role)
	if message.Text != "" && text != "" {
		message.Text += "\n\n"
	}
	message.Text += text
}

func (t *transcript) call(id, name, arguments string) error {
	if !json.Valid([]byte(arguments)) || !strings.HasPrefix(arguments, "{") {
		return fmt.Errorf("the arguments of call %s are not a JSON object", id)
	}
	message := t.turn(llm.Assistant)
	message.Calls = append(message.Calls, llm.Call{ID: id, Name: name, Arguments: arguments})
	return nil
}

func (t *transcript) result(result llm.Result) error {
	message := t.turn(llm.User)
	if message.Text != "" || len(message.Images) > 0 {
		return fmt.Errorf("the result of %s must come directly after its call", result.CallID)
	}
	message.Results = append(message.Results, result)
	return nil
}

// image checks a picture and adds it to a list.
func (t *transcript) image(to *[]llm.Image, mediaType, encoded string) error {
	data, err := base64.StdEncoding.DecodeString(encoded)
	t.images++
	switch {
	case err != nil || http.DetectContentType(data) != mediaType:
		return fmt.Errorf("the image does not match the media type %q", mediaType)
	case len(encoded) > maxImageBytes || t.images > maxImages:
		return errors.New("an image is too large, or there are too many")
	}
	*to = append(*to, llm.Image{MediaType: mediaType, Data: data})
	return nil
}

func (t *transcript) imageURL(to *[]llm.Image, url string) error {
	mediaType, encoded, _ := strings.Cut(strings.TrimPrefix(url, "data:"), ";base64,")
	return t.image(to, mediaType, encoded)
}

// bind notes a thinking block of the assistant's current turn.
func (t *transcript) bind(text, signature string) error {
	if signature == "" || text != thought {
		return errors.New("invalid `signature` in `thinking` block")
	}
	t.turn(llm.Assistant)
	if t.bound == nil {
		t.bound = map[int]string{}
	}
	t.bound[len(t.Messages)-1] = signature
	return nil
}

// check applies the rules that the APIs share, and signs the reply.
func (t *transcript) check(info llm.Info) error {
	if t.model == "" {
		return errors.New("model: field required")
	}
	if t.cacheMarks > maxCacheMarks {
		return fmt.Errorf("a maximum of 4 blocks with cache_control may be provided, found %d", t.cacheMarks)
	}
	if err := llm.ValidateHistory(t.Messages); err != nil {
		return err
	}
	if size := llm.EstimateTokens(t.Request); info.ContextWindow > 0 && size > info.ContextWindow {
		return &llm.Error{Kind: llm.TooLong, Message: fmt.Sprintf("%d tokens > %d maximum", size, info.ContextWindow)}
	}
	t.signature = sign(t.model, t.System, t.Tools)
	for i, message := range t.Messages {
		if signature, ok := t.bound[i]; ok && signature != t.signature {
			return fmt.Errorf("messages.%d: the block is bound to a different conversation", i)
		}
		t.signature = sign(t.signature, t.bound[i], message)
	}
	return nil
}

func sign(parts ...any) string {
	sum := sha256.Sum256([]byte(marshal(parts)))
	return base64.StdEncoding.EncodeToString(sum[:18])
}

// decodeStrictly refuses unknown fields, as the makers' APIs do.
func decodeStrictly(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// parts is content that may be written as a list of T or as a bare string.
type parts[T any] struct {
	text string
	list []T
}

func (p *parts[T]) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return decodeStrictly(data, &p.list)
	}
	return json.Unmarshal(data, &p.text)
}

// halves splits a text in two, so that clients must join what is streamed.
func halves(text string) []string {
	runes := []rune(text)
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}

func isName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	return name != "" && len(name) <= 64 && strings.Trim(name, allowed) == ""
}

// stopWord picks an API's word for the end of a reply.
func stopWord(response llm.Response, done, calls, truncated, refused string) string {
	switch {
	case response.Stop == llm.StopTruncated:
		return truncated
	case response.Stop == llm.StopRefused:
		return refused
	case len(response.Message.Calls) > 0:
		return calls
	}
	return done
}
