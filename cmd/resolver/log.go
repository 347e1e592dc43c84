package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/resolver/state"
)

func logCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "log [RUN]",
		Short: "List recent runs, or show a run's event log",
		Long: "List recent runs, or show a run's event log. " +
			"RUN is a run's id or part of it, the word last, or the path of a log or of its folder.",
		Example: "  resolver log\n  resolver log last\n  resolver log events.jsonl --format html > run.html",
		Args:    cobra.MaximumNArgs(1),
	}
	format := command.Flags().String("format", "text", "One of text, markdown, html, json.")
	asJSON := command.Flags().Bool("json", false, "The same as --format json.")
	addSettings(command, "state-dir")
	command.RunE = func(command *cobra.Command, args []string) error {
		settings, err := operatorSettings(command)
		if err != nil {
			return err
		}
		if *asJSON {
			*format = "json"
		}
		folder := state.Folder(config.Merge(settings).StateDir)
		if len(args) == 0 {
			return listRuns(command.OutOrStdout(), folder, *format)
		}
		path, err := findLog(folder, args[0])
		if err != nil {
			return wrong(err)
		}
		events, err := event.ReadFile(path)
		if err != nil {
			return wrong(err)
		}
		out := bufio.NewWriter(command.OutOrStdout())
		if err := writeLog(out, events, filepath.Dir(path), *format); err != nil {
			return err
		}
		return out.Flush()
	}
	return command
}

func findLog(folder state.Folder, name string) (string, error) {
	for _, path := range []string{filepath.Join(name, "events.jsonl"), name} {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return path, nil
		}
	}
	id, err := folder.Find(name)
	return folder.LogPath(id), err
}

func writeLog(out io.Writer, events []event.Event, dir, format string) (err error) {
	switch strings.ToLower(format) {
	case "text":
		_, err = io.WriteString(out, report.Summarize(events).Text())
	case "markdown", "md":
		_, err = io.WriteString(out, report.Summarize(events).Markdown())
	case "html":
		err = withPatch(report.Summarize(events), filepath.Join(dir, "change.patch")).WriteHTML(out)
	case "json":
		err = json.NewEncoder(out).Encode(append([]event.Event{}, events...))
	default:
		err = wrong(fmt.Errorf("--format: %q is not one of text, markdown, html, json", format))
	}
	return err
}

// withPatch completes a diff of which the log has only the start, if the run's patch is at hand.
func withPatch(run *report.Run, path string) *report.Run {
	if file, err := os.Open(path); err == nil {
		defer file.Close()
		patch, _ := io.ReadAll(io.LimitReader(file, report.MaxPatch)) // the page says what it lacks
		run.CompletePatch(patch)
	}
	return run
}
