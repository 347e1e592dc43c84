package provider_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/provider"
	"github.com/issueresolver/issue-resolver/internal/fakemodel"
)

const gatewayHeaders = "\uFEFFX-Gateway-Auth: Bearer gw-51c2d8\r\n\r\nx-route: anthropic\r\n"

// setenv leaves only these of the variables that choose a model or sign in to one.
func setenv(t *testing.T, envs ...map[string]string) {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		prefix, _, _ := strings.Cut(name, "_")
		if slices.Contains([]string{"LLM", "ANTHROPIC", "OPENAI", "AZURE", "MSAL", "ACTIONS"}, prefix) {
			t.Setenv(name, "")
		}
	}
	for _, env := range envs {
		for name, value := range env {
			t.Setenv(name, value)
		}
	}
}

func (r *rig) fromEnv() {
	var err error
	if r.spec, err = provider.FromEnv(os.Getenv); err != nil {
		r.Fatal(err)
	}
	r.model = nil
}

func (r *rig) lastHeader(name string) string {
	exchanges := r.server.Exchanges()
	return exchanges[len(exchanges)-1].Header.Get(name)
}

func TestHeadersAreSentMaskedAndBoundToTheirAddress(t *testing.T) {
	for _, api := range fakemodel.APIs() {
		r := newRig(t, api, runs(3)...)
		setenv(t, r.server.Env(api), map[string]string{"LLM_HEADERS": gatewayHeaders})
		r.fromEnv()
		r.step()
		if r.lastHeader("X-Gateway-Auth") != "Bearer gw-51c2d8" || r.lastHeader("X-Route") != "anthropic" {
			t.Errorf("%s sent %v", api, r.server.Exchanges()[0].Header)
		}
		if keys := llm.Keys(r.model); !slices.Equal(keys, []string{fakemodel.Key, "gw-51c2d8"}) || strings.Contains(toJSON(r.spec), "gw-") {
			t.Errorf("%s masks %q, and is stored as %s", api, keys, toJSON(r.spec))
		}
		r.server.Inject(fakemodel.Fault{Status: 400, Body: "bad token gw-51c2d8"})
		r.fails(llm.Invalid, "bad token ***")

		r.model, r.spec = nil, r.server.Spec(api) // as an agent server opens one
		r.step()
		elsewhere := newRig(t, api, run("ls"))
		elsewhere.step()
		if r.lastHeader("X-Gateway-Auth") == "" || elsewhere.lastHeader("X-Gateway-Auth") != "" {
			t.Errorf("%s sent %q to its address and %q to another", api, r.lastHeader("X-Gateway-Auth"), elsewhere.lastHeader("X-Gateway-Auth"))
		}
	}
}

func TestOnlyAModelAtTheSameAddressSharesTheHeaders(t *testing.T) {
	r, spare := newRig(t, llm.Messages, run("ls")), newRig(t, llm.Messages, run("ls"))
	setenv(t, r.server.Env(llm.Messages), map[string]string{
		"LLM_HEADERS": gatewayHeaders, "LLM_SUMMARY_MODEL": "claude-haiku-5-5",
		"LLM_FALLBACK_MODEL": "claude-opus-5-6", "LLM_FALLBACK_BASE_URL": spare.server.URL, "LLM_FALLBACK_API_KEY": fakemodel.Key,
	})
	r.fromEnv()
	r.server.Inject(fakemodel.Fault{Kind: llm.NoCredit})
	r.step()
	r.request.Purpose = llm.PurposeSummary
	r.step()
	if r.lastHeader("X-Route") == "" || spare.lastHeader("X-Route") != "" {
		t.Errorf("the summary got %q, and the fallback %q", r.lastHeader("X-Route"), spare.lastHeader("X-Route"))
	}
}

func TestAGatewayMayTakeAHeaderInPlaceOfAKey(t *testing.T) {
	for api, header := range map[llm.API]string{llm.Messages: "X-Api-Key: ", llm.Responses: "Authorization: Bearer "} {
		r := newRig(t, api, run("ls"))
		setenv(t, r.server.Env(api), map[string]string{"LLM_API_KEY": "", "LLM_HEADERS": header + fakemodel.Key})
		r.fromEnv()
		r.step()
		r.expect(1, 0)
	}
}

func TestAnAnthropicWorkspaceIsNamedOnlyToAnthropic(t *testing.T) {
	setenv(t, map[string]string{"ANTHROPIC_WORKSPACE_ID": "wrkspc_01"})
	var got []string
	for _, api := range fakemodel.APIs() {
		r := newRig(t, api, run("ls"))
		r.step()
		got = append(got, r.lastHeader("Anthropic-Workspace-Id"))
	}
	if fmt.Sprintf("%q", got) != `["wrkspc_01" "" "" ""]` {
		t.Errorf("got %q", got)
	}
	r := newRig(t, llm.Messages)
	r.server.Inject(fakemodel.Fault{Status: 400, Body: `{"error":{"message":"anthropic-workspace-id is required"}}`})
	r.fails(llm.Invalid, "set ANTHROPIC_WORKSPACE_ID")
}
