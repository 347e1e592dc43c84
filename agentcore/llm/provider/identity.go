package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	anthropic "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3/auth"
	"github.com/openai/openai-go/v3/azure"
	openai "github.com/openai/openai-go/v3/option"
	"github.com/sethvargo/go-githubactions"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

// The variables through which a job of GitHub Actions gets its OIDC tokens.
const (
	identityURL   = "ACTIONS_ID_TOKEN_REQUEST_URL"
	identityToken = "ACTIONS_ID_TOKEN_REQUEST_TOKEN"
)

// IdentitySecrets returns what lets a job of GitHub Actions prove who it is. Pass
// [os.Getenv], or a function over it.
func IdentitySecrets(getenv func(string) string) []string {
	return environment(getenv).values(identityURL, identityToken)
}

// wantsIdentity reports whether the variable is set that asks for keyless sign-in.
func (env environment) wantsIdentity(h host) bool {
	return len(h.identityVars) > 0 && env.get(h.identityVars[0]) != ""
}

func (p place) checkIdentity(env environment) error {
	if !p.usesIdentity {
		return nil
	}
	missing := slices.IndexFunc(p.host.identityVars, func(name string) bool { return env.get(name) == "" })
	switch {
	case missing >= 0:
		return fmt.Errorf("%s has no key: set LLM_API_KEY, or %s to sign in without one",
			p.Model, p.host.identityVars[missing])
	case env.get(identityURL) == "" || env.get(identityToken) == "":
		return fmt.Errorf("%s has no key, and no OIDC identity to sign in with: set LLM_API_KEY, "+
			"or give the job of GitHub Actions the permission id-token: write", p.Model)
	}
	return nil
}

// tokenSource returns a new OIDC token of the job at each call, since one lasts
// only minutes.
type tokenSource func(context.Context) (string, error)

func (env environment) tokensFor(audience string) tokenSource {
	job := githubactions.New(githubactions.WithGetenv(githubactions.GetenvFunc(env)))
	return func(ctx context.Context) (string, error) {
		token, err := job.GetIDToken(ctx, audience)
		if refusal, ok := errors.AsType[*githubactions.RequestFailedError](err); ok && refusal.StatusCode < 500 {
			const message = "GitHub refused an OIDC token: give the job the permission id-token: write"
			return "", &llm.Error{Kind: llm.Unauthorized, Message: message}
		}
		return token, err
	}
}

func (tokenSource) TokenType() auth.SubjectTokenType { return auth.SubjectTokenTypeJWT }

func (s tokenSource) GetToken(ctx context.Context, _ auth.HTTPDoer) (string, error) { return s(ctx) }

func (env environment) anthropicIdentity(p place) anthropic.RequestOption {
	tokens := env.tokensFor("https://api.anthropic.com")
	return anthropic.WithFederationTokenProvider(anthropic.IdentityTokenFunc(tokens), anthropic.FederationOptions{
		FederationRuleID: env.get("ANTHROPIC_FEDERATION_RULE_ID"),
		OrganizationID:   env.get("ANTHROPIC_ORGANIZATION_ID"),
		ServiceAccountID: env.get("ANTHROPIC_SERVICE_ACCOUNT_ID"),
		WorkspaceID:      p.workspace,
	})
}

// openAIIdentity returns nil for a model that signs in with a key.
func (env environment) openAIIdentity(p place) (openai.RequestOption, error) {
	switch {
	case !p.usesIdentity:
		return nil, nil
	case p.host.name == "azure":
		return env.azureIdentity()
	}
	return openai.WithWorkloadIdentity(auth.WorkloadIdentity{
		IdentityProviderID: env.get("OPENAI_IDENTITY_PROVIDER_ID"),
		ServiceAccountID:   env.get("OPENAI_SERVICE_ACCOUNT_ID"),
		Provider:           env.tokensFor("https://api.openai.com/v1"),
	}), nil
}

func (env environment) azureIdentity() (openai.RequestOption, error) {
	authority := cmp.Or(env.get("AZURE_AUTHORITY_HOST"), cloud.AzurePublic.ActiveDirectoryAuthorityHost)
	options := &azidentity.ClientAssertionCredentialOptions{
		ClientOptions: azcore.ClientOptions{
			Cloud:     cloud.Configuration{ActiveDirectoryAuthorityHost: authority},
			Transport: &http.Client{Timeout: credentialTime},
		},
		DisableInstanceDiscovery: true, // the operator has named the authority
	}
	tokens := env.tokensFor("api://AzureADTokenExchange")
	credential, err := azidentity.NewClientAssertionCredential(
		env.get("AZURE_TENANT_ID"), env.get("AZURE_CLIENT_ID"), tokens, options)
	if err != nil {
		return nil, fmt.Errorf("check AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_AUTHORITY_HOST: %w", err)
	}
	return azure.WithTokenCredential(entra{credential, tokens}), nil
}

// entra tells a refusal by GitHub or by Microsoft Entra from an outage.
type entra struct {
	azcore.TokenCredential
	assertions tokenSource
}

func (e entra) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	token, err := e.TokenCredential.GetToken(ctx, options)
	if err == nil {
		return token, nil
	}
	// The library keeps only the text of an error from GitHub.
	if _, refusal := e.assertions(ctx); llm.KindOf(refusal) == llm.Unauthorized {
		return token, refusal
	}
	refusal, ok := errors.AsType[*azidentity.AuthenticationFailedError](err)
	if ok && refusal.RawResponse != nil && refusal.RawResponse.StatusCode < http.StatusInternalServerError {
		message := "check that Azure trusts this workflow's OIDC identity: " + refusal.Error()
		return token, &llm.Error{Kind: llm.Unauthorized, Message: message}
	}
	return token, err
}
