package main

import (
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
)

func TestServeNamesEachWrongSetting(t *testing.T) {
	t.Parallel()
	app := story.New(t).GitHub.NewApp("resolver")
	model, _ := hosted(t, llm.Chat)
	for _, c := range []struct{ flag, variable, value, want string }{
		{flag: "|--sandbox=none", want: "refuses --sandbox none"},
		{variable: "RESOLVER_SANDBOX", value: "NONE", want: "refuses --sandbox none"},
		{variable: "GITHUB_WEBHOOK_SECRET", value: " \n", want: "set GITHUB_WEBHOOK_SECRET"},
		{variable: "GITHUB_APP_ID", value: "999", want: "GITHUB_APP_ID"},
		{variable: "RESOLVER_DAILY_BUDGET", value: "lots", want: `RESOLVER_DAILY_BUDGET: "lots" is not an amount`},
		{flag: "|--workers=-1", variable: "RESOLVER_WORKERS", value: "many", want: "--workers must be"},
		{flag: "|--cache-size=20", want: "such as 20GB"},
		{flag: "|--public-url=resolver.example", want: "--public-url"},
		{flag: "|--database=mysql://127.0.0.1", want: "postgres://"},
		{flag: "|--listen=127.0.0.1", want: "--listen"},
	} {
		env := fakegithub.Env{"RESOLVER_SANDBOX": "auto", "RESOLVER_LISTEN": "127.0.0.1:0"}
		if c.variable != "" {
			env[c.variable] = c.value
		}
		story.Holds(t, program(t, "serve"+c.flag, app.Env(), model, env).exits(exitWrong).stderr.String(), c.want)
	}
}

func TestLogsAreKeptForDaysUnlessAUnitSaysOtherwise(t *testing.T) {
	t.Parallel()
	const day = 24 * time.Hour
	for text, want := range map[string]time.Duration{
		"7": 7 * day, "30d": 30 * day, "1 day": day, "90 days": 90 * day, "12h": 12 * time.Hour, "10s": 10 * time.Second,
		"0": 0, "-1d": 0, "1.5": 0, "70000": 0, "1d12h": 0, "": 0,
	} {
		if got, err := parseDays(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
}
