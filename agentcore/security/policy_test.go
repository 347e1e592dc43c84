package security_test

import (
	"encoding/json"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/security"
)

func TestPolicy(t *testing.T) {
	risks := []security.Risk{security.Low, security.Medium, security.High, security.Unknown, ""}
	for _, c := range []struct {
		policy   security.Policy
		valid    bool
		confirms string
	}{
		{security.Never(), true, "nnnnn"},
		{security.Always(), true, "yyyyy"},
		{security.Risky(security.Low), true, "yyyyy"},
		{security.Risky(security.Medium), true, "nyyyy"},
		{security.Risky(security.High), true, "nnyyy"},
		{security.Risky(security.Unknown), false, "yyyyy"},
		{security.Policy{Mode: security.ModeAlways, Threshold: security.Low}, false, "yyyyy"},
		{security.Policy{}, false, "yyyyy"},
	} {
		var policy security.Policy
		stored, _ := json.Marshal(c.policy)
		if err := json.Unmarshal(stored, &policy); err != nil {
			t.Fatal(err)
		}
		if err := policy.Validate(); (err == nil) != c.valid {
			t.Errorf("%s: Validate = %v", stored, err)
		}
		for i, risk := range risks {
			if got := policy.Confirms(risk); got != (c.confirms[i] == 'y') {
				t.Errorf("%s: Confirms(%q) = %v", stored, risk, got)
			}
		}
	}
}

func TestEnsembleOnlyRises(t *testing.T) {
	rising := []security.Risk{"", security.Low, security.Medium, security.Unknown, security.High}
	says := func(risk security.Risk) security.Analyzer {
		return security.AnalyzerFunc(func(security.Action) security.Assessment { return security.Assessment{Risk: risk} })
	}
	for i, first := range rising {
		for j, second := range rising {
			want := rising[max(i, j)]
			if want == "" {
				want = security.Unknown
			}
			if got := security.Ensemble(says(first), says(second)).Assess(security.Action{}); got.Risk != want {
				t.Errorf("%q and %q give %q, want %q", first, second, got.Risk, want)
			}
		}
	}
}
