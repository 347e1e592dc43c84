// Command resolver turns labelled GitHub issues into proven pull requests.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/internal/version"
	"github.com/issueresolver/issue-resolver/resolver/config"
)

// The exit statuses, besides 0 for something delivered or nothing to do.
const (
	exitFailed = 1
	exitWrong  = 2 // a wrong call or setting
)

// exit is an error that has been reported, and only sets the exit status.
type exit int

func (e exit) Error() string { return fmt.Sprint("exit status ", int(e)) }

// wrong marks an error as the caller's.
func wrong(err error) error {
	if err == nil {
		return nil
	}
	return &config.SettingError{Err: err}
}

func main() { os.Exit(execute(untilSignal())) }

// untilSignal lets the work be saved. Actions follows SIGINT with SIGTERM,
// so only a second Ctrl-C ends the process at once.
func untilSignal() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		<-signals
		cancel()
		time.Sleep(time.Second) // a wrapper such as npm or timeout repeats the first one
		signal.Reset(os.Interrupt)
	}()
	return ctx
}

func execute(ctx context.Context) int {
	called := false
	root := &cobra.Command{
		Use:           "resolver",
		Short:         "Turn a GitHub issue into a pull request that shows its fix works",
		Version:       version.String(),
		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRun: func(*cobra.Command, []string) { called = true },
	}
	addCommands(root)
	command, err := root.ExecuteContextC(ctx)
	if err != nil && !called {
		err = wrong(fmt.Errorf("%w; see %s --help", err, command.CommandPath()))
	}
	if _, reported := errors.AsType[exit](err); err != nil && !reported {
		fmt.Fprintln(os.Stderr, "resolver:", text.Printable(text.Line(err.Error(), 2000)))
	}
	return exitStatus(err)
}

// addCommands lists the commands by who needs them, each group in the order of first use.
func addCommands(root *cobra.Command) {
	cobra.EnableCommandSorting = false
	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, command := range commands {
			command.GroupID = title
		}
		root.AddCommand(commands...)
	}
	section("For maintainers who set up a repository:", rehearseCommand(), initCommand(), doctorCommand())
	section("For developers at a terminal:", fixCommand(), reviewCommand(), runCommand(), undoCommand(), logCommand())
	section("For operators who host the bot:", appCommand(), serveCommand(), actionCommand(), policyCommand())
	section("For those who build on the agent or measure it:", agentServerCommand(), evalCommand())
}

// group makes a command that only holds others. Unlike cobra's own, it refuses an unknown one.
func group(name, summary string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{Use: name, Short: summary, Args: cobra.NoArgs}
	parent.RunE = func(command *cobra.Command, _ []string) error { return command.Help() }
	parent.AddCommand(commands...)
	return parent
}

func exitStatus(err error) int {
	if status, ok := errors.AsType[exit](err); ok {
		return int(status)
	} else if _, ok := errors.AsType[*config.SettingError](err); ok {
		return exitWrong
	} else if err != nil {
		return exitFailed
	}
	return 0
}
