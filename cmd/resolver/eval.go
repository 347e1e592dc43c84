package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/spf13/cobra"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/eval"
	"github.com/issueresolver/issue-resolver/resolver/report"
)

type evalOptions struct {
	file, output, clones string
	only                 []string
	limit, workers       int
	asJSON               bool
}

func evalCommand() *cobra.Command {
	var o evalOptions
	command := &cobra.Command{
		Use:   "eval FILE",
		Short: "Run SWE-bench instances and write predictions; run it again to resume",
		Example: "  resolver eval verified.jsonl --limit 20 --max-cost 1\n" +
			"  resolver eval verified.jsonl --repos ~/clones --output sonnet.jsonl",
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			o.file = args[0]
			return o.run(command)
		},
	}
	flags := command.Flags()
	flags.StringVarP(&o.output, "output", "o", "predictions.jsonl",
		"The predictions. Instances that it holds are not run again.")
	flags.StringVar(&o.clones, "repos", "", "A folder of clones to use in place of GitHub.")
	flags.StringSliceVar(&o.only, "instance", nil, "Run only the instances with these ids.")
	flags.IntVar(&o.limit, "limit", 0, "Run only the first so many instances.")
	flags.IntVar(&o.workers, "workers", 4, "How many instances run at once.")
	flags.BoolVar(&o.asJSON, "json", false, "Print the totals as JSON.")
	addSettings(command, "setup", "check", "start", "max-iterations", "max-cost", "timeout",
		"protected-paths", "allow-hosts", "allow-commands", "deny-commands", "image", "tools",
		"env", "secrets", "mounts", "forward-ports", "registry-auth", "sandbox", "state-dir")
	return command
}

func (o evalOptions) run(command *cobra.Command) error {
	instances, err := o.instances()
	if err != nil {
		return wrong(err)
	}
	evaluation, err := o.open(command)
	if err != nil {
		return err
	}
	defer evaluation.Output.Close()
	progress := &evalProgress{
		out:     os.Stderr,
		total:   len(instances),
		ended:   evaluation.Output.Tally(instances).Predictions,
		running: map[string]*report.Run{},
	}
	evaluation.Watcher = progress
	ctx, stop := context.WithCancel(command.Context())
	var following sync.WaitGroup
	following.Go(func() { progress.follow(ctx) })
	err = evaluation.Run(ctx, instances)
	stop()
	following.Wait()
	if evaluation.Pipeline.Model.Info().PriceAssumed {
		fmt.Fprintln(os.Stderr, "The model's price is not known, so the cost is a guess. Set LLM_PRICE.")
	}

	tally := evaluation.Output.Tally(instances)
	if missing := tally.Instances - tally.Predictions; err == nil && missing > 0 {
		err = fmt.Errorf("no prediction yet for %d of the instances: run the same command again to go on", missing)
	}
	if o.asJSON {
		return errors.Join(err, json.NewEncoder(command.OutOrStdout()).Encode(tally))
	}
	return errors.Join(err, printResult(command.OutOrStdout(), tally.String()))
}

func (o evalOptions) instances() ([]eval.Instance, error) {
	if o.limit < 0 || o.workers < 1 {
		return nil, errors.New("--workers must be at least 1, and --limit cannot be negative")
	}
	file, err := os.Open(o.file)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	instances, err := eval.ReadInstances(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.file, err)
	}
	return eval.Select(instances, o.only, o.limit)
}

// open checks the settings and the model before the output is touched.
func (o evalOptions) open(command *cobra.Command) (*eval.Evaluation, error) {
	settings, err := operatorSettings(command)
	if err != nil {
		return nil, err
	}
	source, err := o.source()
	if err != nil {
		return nil, wrong(err)
	}
	model, keys, err := openModel(os.Getenv)
	if err != nil {
		return nil, err
	}
	// These hold the answers, and may lie in a folder that a sandbox shows.
	hidden := credentialFiles(os.Getenv)
	for _, path := range []string{o.file, o.output, o.clones} {
		if absolute, err := filepath.Abs(path); err == nil && path != "" {
			hidden = append(hidden, absolute)
		}
	}
	pipeline := &resolver.Pipeline{
		Model:           model,
		Credentials:     credentials(os.Getenv, keys...),
		CredentialFiles: hidden,
		Settings:        settings,
	}
	if err := pipeline.Check(command.Context()); err != nil {
		return nil, err
	}
	if err := llm.Check(command.Context(), model); llm.KindOf(err) == llm.Unavailable {
		return nil, err
	} else if err != nil {
		return nil, wrong(err)
	}
	output, err := eval.OpenPredictions(o.output, model.Info().Name)
	return &eval.Evaluation{Pipeline: pipeline, Source: source, Output: output, Workers: o.workers}, wrong(err)
}

func (o evalOptions) source() (eval.Source, error) {
	if o.clones == "" {
		options := gitHubOptions(os.Getenv)
		endpoints, err := options.Endpoints.Complete()
		return eval.Source{Server: endpoints.Server, Token: options.Token}, err
	}
	if _, err := os.ReadDir(o.clones); err != nil {
		return eval.Source{}, fmt.Errorf("--repos: %w", err)
	}
	clones, err := filepath.Abs(o.clones)
	return eval.Source{Clones: clones}, err
}
