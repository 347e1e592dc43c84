package provider_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws/protocol/eventstream"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/provider"
	"github.com/issueresolver/issue-resolver/internal/fakemodel"
)

// front stands before the fake as a cloud does before a model: it has a route,
// a credential and a dialect of its own.
type front struct {
	route, header, credential string
	inner                     string // the fake's route
	version                   string // what a Messages body has in place of its model
}

func (f front) start(r *rig) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path != f.route || !strings.HasPrefix(request.Header.Get(f.header), f.credential) {
			http.Error(w, fmt.Sprint("refused: ", request.URL.Path, request.Header), http.StatusForbidden)
			return
		}
		body, _ := io.ReadAll(request.Body)
		if f.version != "" {
			var fields map[string]json.RawMessage
			if json.Unmarshal(body, &fields) != nil || string(fields["anthropic_version"]) != `"`+f.version+`"` || fields["model"] != nil {
				http.Error(w, "refused: "+string(body), http.StatusBadRequest)
				return
			}
			delete(fields, "anthropic_version")
			fields["model"], fields["stream"] = []byte(`"claude"`), []byte("true")
			body = []byte(toJSON(fields))
		}
		inner, _ := http.NewRequestWithContext(request.Context(), http.MethodPost, r.server.URL+f.inner, bytes.NewReader(body))
		inner.Header = http.Header{"Authorization": {"Bearer " + fakemodel.Key}, "X-Goog-Api-Key": {fakemodel.Key}, "Anthropic-Version": {"1"}}
		response, err := http.DefaultClient.Do(inner)
		if err != nil {
			r.Error(err)
			return
		}
		defer response.Body.Close()
		stream, _ := io.ReadAll(response.Body)
		if strings.HasPrefix(f.route, "/model/") {
			writeAWSEvents(w, string(stream))
		} else {
			_, _ = w.Write(stream)
		}
	}))
	r.Cleanup(server.Close)
	return server.URL
}

func writeAWSEvents(w http.ResponseWriter, stream string) {
	w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
	for line := range strings.Lines(stream) {
		if data, ok := strings.CutPrefix(line, "data: "); ok {
			message := eventstream.Message{Payload: []byte(toJSON(map[string][]byte{"bytes": []byte(strings.TrimSpace(data))}))}
			message.Headers.Set(":message-type", eventstream.StringValue("event"))
			message.Headers.Set(":event-type", eventstream.StringValue("chunk"))
			_ = eventstream.NewEncoder().Encode(w, message)
		}
	}
}

// ownCredentials gives both clouds' libraries credentials that end their search
// before it reaches the home folder or a metadata service.
func ownCredentials(t *testing.T, refreshToken string) {
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("Content-Type", "application/json"); r.FormValue("refresh_token") != "good" {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, `{"error":"invalid_grant"}`)
			return
		}
		fmt.Fprint(w, `{"access_token":"minted","token_type":"Bearer","expires_in":3600}`)
	}))
	t.Cleanup(tokens.Close)
	file := filepath.Join(t.TempDir(), "google.json")
	user := map[string]string{"type": "authorized_user", "client_id": "i", "client_secret": "s", "refresh_token": refreshToken, "token_uri": tokens.URL}
	if err := os.WriteFile(file, []byte(toJSON(user)), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]string{
		"GOOGLE_APPLICATION_CREDENTIALS": file, "AWS_ACCESS_KEY_ID": "AKID", "AWS_SECRET_ACCESS_KEY": "s", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_PROFILE": "", "AWS_SESSION_TOKEN": "",
		"AWS_BEARER_TOKEN_BEDROCK": "", "LLM_MODEL": "", "LLM_API_KEY": "",
	} {
		t.Setenv(name, value)
	}
}

func TestClouds(t *testing.T) {
	const (
		bedrock = "/model/us.anthropic.claude-sonnet-4-6/invoke-with-response-stream"
		vertex  = "/v1/projects/p/locations/r/publishers/"
		gemini  = "/models/gemini-3.1-pro-preview:streamGenerateContent"
	)
	for name, cloud := range map[string]struct {
		model, key string
		front
	}{
		"Azure":          {"azure/gpt-5", "k", front{"/openai/v1/responses", "Api-Key", "k", "/v1/responses", ""}},
		"Bedrock key":    {"bedrock/us.anthropic.claude-sonnet-4-6", "k", front{bedrock, "Authorization", "Bearer k", "/v1/messages", "bedrock-2023-05-31"}},
		"Bedrock signed": {"bedrock/us.anthropic.claude-sonnet-4-6", "", front{bedrock, "Authorization", "AWS4-HMAC-SHA256 Credential=AKID/", "/v1/messages", "bedrock-2023-05-31"}},
		"Vertex Claude":  {"vertex_ai/claude-sonnet-4-6", "", front{vertex + "anthropic/models/claude-sonnet-4-6:streamRawPredict", "Authorization", "Bearer minted", "/v1/messages", "2026-10-21"}},
		"Vertex Gemini":  {"vertex/gemini-3.1-pro-preview", "k", front{vertex + "google" + gemini, "Authorization", "Bearer k", "/v1beta" + gemini + "?alt=sse", ""}},
	} {
		t.Run(name, func(t *testing.T) {
			ownCredentials(t, "good")
			r := newRig(t, "", runs(2)...)
			r.spec = llm.Spec{Model: cloud.model, APIKey: cloud.key, BaseURL: cloud.start(r), Region: "r", Project: "p", RetrySeconds: 0.1}
			if t.Setenv("LLM_BASE_URL", r.spec.BaseURL); cloud.key != "" {
				t.Setenv("AWS_BEARER_TOKEN_BEDROCK", "ambient")
			}
			if err := llm.Check(t.Context(), r.open()); err != nil {
				t.Error(err)
			}
			r.step()
			if response := r.step(); response.Message.Native == nil || response.Cost <= 0 || r.model.Info().PriceAssumed {
				t.Errorf("got %+v", response)
			}
			r.expect(2, 0)
		})
	}
}

func TestRefusedCloudCredentialsAreNamedAtOnce(t *testing.T) {
	ownCredentials(t, "revoked")
	r := newRig(t, "")
	r.spec = llm.Spec{Model: "vertex/gemini-2.5-pro", BaseURL: r.server.URL, Project: "p"}
	t.Setenv("LLM_BASE_URL", r.server.URL)
	if err := llm.Check(t.Context(), r.open()); llm.KindOf(err) != llm.Unauthorized {
		t.Errorf("got %v", err)
	}
	r.fails(llm.Unauthorized, "GOOGLE_APPLICATION_CREDENTIALS")
}

func TestTheSDKsSendNothingFromTheEnvironment(t *testing.T) {
	for _, name := range []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_ADMIN_KEY", "GOOGLE_API_KEY"} {
		t.Setenv(name, "ambient")
	}
	t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Secret: ambient")
	t.Setenv("OPENAI_CUSTOM_HEADERS", "X-Secret: ambient")
	for _, api := range fakemodel.APIs() {
		r := newRig(t, api, run("ls"))
		if r.step(); strings.Contains(fmt.Sprint(r.server.Exchanges()[0].Header), "ambient") {
			t.Errorf("%s sent %v", api, r.server.Exchanges()[0].Header)
		}
	}
}

func TestAzureRefusalsAreNamedAndNoRedirectIsFollowed(t *testing.T) {
	t.Parallel()
	r := newRig(t, llm.Responses)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Method == http.MethodPost {
			http.Redirect(w, request, r.server.URL+"/v1/responses", http.StatusTemporaryRedirect)
		} else if request.RequestURI == "/openai/v1/models?api-version=v1" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	r.spec = llm.Spec{Model: "azure/gpt-5", APIKey: "k", BaseURL: server.URL}
	if err := llm.Check(t.Context(), r.open()); llm.KindOf(err) != llm.Unauthorized {
		t.Errorf("got %v", err)
	}
	r.fails(llm.Invalid, "redirected")
	r.expect(0, 0)
	if _, err := provider.Open(llm.Spec{Model: "azure/gpt-5", APIKey: "k", BaseURL: "http://r.test"}); !strings.Contains(fmt.Sprint(err), "https://") {
		t.Errorf("got %v", err)
	}
}
