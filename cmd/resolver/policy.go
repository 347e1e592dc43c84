package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/signal"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/internal/text"
)

const maxCommandLine = 16 << 20

// decision is what the bot's policy does with a command.
type decision struct {
	Command string        `json:"command"`
	Allowed bool          `json:"allowed"`
	Risk    security.Risk `json:"risk"`
	Rule    string        `json:"rule"`
	reason  string
}

func policyCommand() *cobra.Command {
	const summary = "Say what the policy would do with a command, without running it"
	check := &cobra.Command{
		Use:     "check [COMMAND]",
		Short:   summary,
		Long:    summary + ". Without COMMAND, it is read from standard input.",
		Example: "  resolver policy check 'git push origin main'",
	}
	lines := check.Flags().Bool("jsonl", false, `Read {"command": …} lines, and print a decision for each.`)
	check.Flags().SetInterspersed(false)
	addSettings(check, "protected-paths", "allow-commands", "deny-commands")
	check.RunE = func(command *cobra.Command, args []string) error {
		signal.Reset() // there is no work to save, and reading the input would not end
		decide, err := newDecider(command)
		if err != nil {
			return err
		}
		if *lines && len(args) > 0 {
			return wrong(errors.New("--jsonl reads standard input: write resolver policy check --jsonl < FILE"))
		} else if *lines {
			return decideLines(command.InOrStdin(), command.OutOrStdout(), decide)
		}
		if len(args) > 0 {
			return explain(command.OutOrStdout(), decide(strings.Join(args, " ")))
		}
		script, err := io.ReadAll(io.LimitReader(command.InOrStdin(), maxCommandLine))
		if err != nil {
			return err
		}
		return explain(command.OutOrStdout(), decide(text.Decode(script)))
	}
	return group("policy", "Look at the confirmation policy", check)
}

func newDecider(command *cobra.Command) (func(string) decision, error) {
	here, err := openProject(command)
	if err != nil {
		return nil, err
	}
	analyzer, err := security.NewStrict(here.settings.Rules())
	// The answer is for a checkout, wherever the question is asked.
	const checkout = "/checkout/repo"
	dir := path.Join(checkout, strings.TrimPrefix(here.dir, here.root))
	return func(script string) decision {
		assessment := analyzer.Assess(security.Action{Tool: "bash", Root: checkout, Dir: dir, Command: script})
		allowed := !security.Risky(security.High).Confirms(assessment.Risk)
		return decision{script, allowed, assessment.Risk, assessment.Rule, assessment.Reason}
	}, wrong(err)
}

func explain(out io.Writer, d decision) error {
	if strings.TrimSpace(d.Command) == "" {
		return wrong(errors.New("give a command to check"))
	}
	line := fmt.Sprintf("%s: %s risk", map[bool]string{true: "allowed", false: "refused"}[d.Allowed], d.Risk)
	if d.Rule != "" {
		line += fmt.Sprintf(" (%s). %s", d.Rule, d.reason)
	}
	return printResult(out, strings.TrimSpace(line))
}

func decideLines(in io.Reader, out io.Writer, decide func(string) decision) error {
	scanner, encoder := bufio.NewScanner(text.NewReader(in)), json.NewEncoder(out)
	scanner.Buffer(nil, maxCommandLine)
	encoder.SetEscapeHTML(false)
	for number := 1; scanner.Scan(); number++ {
		if len(bytes.TrimSpace(scanner.Bytes())) == 0 {
			continue
		}
		var line struct{ Command *string }
		if err := json.Unmarshal(scanner.Bytes(), &line); err != nil || line.Command == nil {
			return wrong(fmt.Errorf(`line %d is not of the form {"command": "…"}`, number))
		}
		if err := encoder.Encode(decide(*line.Command)); err != nil {
			return err
		}
	}
	return wrong(scanner.Err())
}
