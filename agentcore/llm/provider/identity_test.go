package provider_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/provider"
	"github.com/issueresolver/issue-resolver/internal/fakemodel"
)

const jobToken = "job-token-7c41e0"

// issuers plays GitHub's OIDC service and each provider's token exchange, and
// passes all else on to the fake model.
type issuers struct {
	*httptest.Server
	exchanges atomic.Int32
}

func newIssuers(r *rig) *issuers {
	s := &issuers{}
	mux := http.NewServeMux()
	s.Server = httptest.NewServer(mux)
	r.Cleanup(s.Close)
	mux.HandleFunc("GET /oidc", func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Authorization") != "Bearer "+jobToken {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprintf(w, `{"value":"jwt for %s"}`, request.FormValue("audience"))
	})
	mux.HandleFunc("POST /v1/oauth/token", func(w http.ResponseWriter, request *http.Request) {
		s.grant(w, fields(request, "assertion", "federation_rule_id", "organization_id", "workspace_id"),
			"jwt for https://api.anthropic.com,trusted,org,wrkspc_01")
	})
	mux.HandleFunc("POST /oauth/token", func(w http.ResponseWriter, request *http.Request) {
		s.grant(w, fields(request, "subject_token", "identity_provider_id", "service_account_id"),
			"jwt for https://api.openai.com/v1,trusted,account")
	})
	mux.HandleFunc("GET /tenant/v2.0/.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		const tenant = "https://entra.test/tenant"
		fmt.Fprintf(w, `{"token_endpoint":"%s/token","authorization_endpoint":"%[1]s/a","issuer":"%[1]s/v2.0"}`, tenant)
	})
	mux.HandleFunc("POST /tenant/token", func(w http.ResponseWriter, request *http.Request) {
		s.grant(w, request.FormValue("client_assertion")+","+request.FormValue("client_id"),
			"jwt for api://AzureADTokenExchange,trusted")
	})
	fake, _ := url.Parse(r.server.URL)
	mux.Handle("/", httputil.NewSingleHostReverseProxy(fake))
	mux.Handle("/openai/", http.StripPrefix("/openai", httputil.NewSingleHostReverseProxy(fake)))

	usual := http.DefaultTransport
	own := &http.Transport{Protocols: &http.Protocols{}}
	own.Protocols.SetHTTP1(true)
	own.RegisterProtocol("https", inProcess{mux})
	http.DefaultTransport = own
	r.Cleanup(func() { http.DefaultTransport = usual })
	return s
}

// inProcess answers every https request itself, so that none leaves the test. The
// SDKs take no other scheme for two of the exchanges.
type inProcess struct{ handler http.Handler }

func (p inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Host != "entra.test" && request.URL.Path != "/oauth/token" {
		return nil, errors.New("unexpected request for " + request.URL.String())
	}
	recorder := httptest.NewRecorder()
	p.handler.ServeHTTP(recorder, request)
	response := recorder.Result()
	response.Request = request
	return response, nil
}

func fields(request *http.Request, names ...string) string {
	body, _ := io.ReadAll(request.Body)
	var values []string
	for _, value := range gjson.GetManyBytes(body, names...) {
		values = append(values, value.Str)
	}
	return strings.Join(values, ",")
}

func (s *issuers) grant(w http.ResponseWriter, got, want string) {
	s.exchanges.Add(1)
	w.Header().Set("Content-Type", "application/json")
	if got != want {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"error":"invalid_grant","error_description":"No rule matches."}`)
		return
	}
	fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer","expires_in":3600}`, fakemodel.Key)
}

func TestTheJobsIdentitySignsInWithoutAKey(t *testing.T) {
	for trust, variables := range map[string]map[string]string{
		"ANTHROPIC_FEDERATION_RULE_ID": {"ANTHROPIC_ORGANIZATION_ID": "org", "ANTHROPIC_WORKSPACE_ID": "wrkspc_01"},
		"OPENAI_IDENTITY_PROVIDER_ID":  {"OPENAI_SERVICE_ACCOUNT_ID": "account"},
		"AZURE_CLIENT_ID": {
			"LLM_MODEL": "azure/gpt-6.2-sol", "AZURE_TENANT_ID": "tenant", "AZURE_AUTHORITY_HOST": "https://entra.test",
		},
	} {
		t.Run(trust, func(t *testing.T) {
			r := newRig(t, "", runs(2)...)
			s := newIssuers(r)
			setenv(t, variables, map[string]string{
				trust: "trusted", "LLM_BASE_URL": s.URL, "LLM_RETRY_SECONDS": "0.1",
				"ACTIONS_ID_TOKEN_REQUEST_URL": s.URL + "/oidc?api-version=2.0", "ACTIONS_ID_TOKEN_REQUEST_TOKEN": jobToken,
			})
			r.fromEnv()
			if err := llm.Check(t.Context(), r.open()); err != nil {
				t.Fatal(err)
			}
			r.step()
			r.step()
			r.expect(2, 0)
			if s.exchanges.Load() != 1 || !slices.Contains(llm.Keys(r.model), jobToken) {
				t.Errorf("%d exchanges; masked are %q", s.exchanges.Load(), llm.Keys(r.model))
			}

			_, err := provider.Open(llm.Spec{Model: r.spec.Model, BaseURL: r.server.URL})
			if !strings.Contains(fmt.Sprint(err), "has no key") {
				t.Errorf("at another address: %v", err)
			}

			t.Setenv(trust, "unknown")
			r.fromEnv()
			if err := llm.Check(t.Context(), r.open()); llm.KindOf(err) != llm.Unauthorized {
				t.Errorf("an identity that is not trusted: %v", err)
			}
			r.fails(llm.Unauthorized, "trusts this workflow's OIDC identity")

			t.Setenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "expired")
			r.fromEnv()
			r.fails(llm.Unauthorized, "id-token: write")
		})
	}
}
