package main

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/webhook"
)

// serveFlags are the server's own settings, beside those of every run.
type serveFlags struct {
	*pflag.FlagSet
	webhook.Options
	listen   string
	logLevel slog.Level
}

func serveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the GitHub App's server",
		Long: "Run the GitHub App's server. " +
			"It needs GITHUB_APP_ID, GITHUB_APP_PRIVATE_KEY, GITHUB_WEBHOOK_SECRET and a model's key.\n" +
			"RESOLVER_SITE_TOKEN opens the site. Each flag is also a variable, such as RESOLVER_DATABASE.",
		Example: "  resolver serve\n  resolver serve --database postgres://resolver@db/resolver --workers 8",
		Args:    cobra.NoArgs,
	}
	flags := newServeFlags()
	command.Flags().AddFlagSet(flags.FlagSet)
	addSettings(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		options, err := flags.options(command)
		if err != nil {
			return err
		}
		listener, err := net.Listen("tcp", flags.listen)
		if err != nil {
			return wrong(fmt.Errorf("--listen: %w", err))
		}
		server, err := webhook.New(command.Context(), options)
		if err != nil {
			return errors.Join(err, listener.Close())
		}
		return server.Serve(command.Context(), listener)
	}
	return command
}

func newServeFlags() *serveFlags {
	f := &serveFlags{FlagSet: pflag.NewFlagSet("serve", pflag.ContinueOnError)}
	f.Limits = webhook.DefaultLimits()
	f.StringVar(&f.listen, "listen", ":8080", "The address to listen on.")
	f.StringVar(&f.Database, "database", "",
		"A postgres:// address, or sqlite:PATH. SQLite in the state folder if empty.")
	f.IntVar(&f.Workers, "workers", 4, "The most runs at once in this process. With 0 it only receives.")
	f.StringSliceVar(&f.Accounts, "accounts", nil,
		"The users and organisations that are served, or * for all. The App's owner if empty.")
	f.StringSliceVar(&f.Images, "images", nil, "The container images that a repository may choose.")
	f.StringVar(&f.PublicURL, "public-url", "", "The site's address, for links in comments.")
	f.IntVar(&f.IterationsCeiling, "max-iterations-ceiling", f.IterationsCeiling,
		"The highest max-iterations that a repository gets.")
	f.TextVar(&f.logLevel, "log-level", slog.LevelInfo, "One of debug, info, warn, error.")
	parsedFlag(f, &f.CostCeiling, config.ParseDollars, "max-cost-ceiling", fmt.Sprint(f.CostCeiling),
		"The highest max-cost that a repository gets.")
	parsedFlag(f, &f.TimeoutCeiling, config.ParseDuration, "timeout-ceiling", f.TimeoutCeiling.String(),
		"The longest timeout that a repository gets.")
	parsedFlag(f, &f.DailyBudget, config.ParseDollars, "daily-budget", fmt.Sprint(f.DailyBudget),
		"The dollars that an installation may spend in a day.")
	parsedFlag(f, &f.KeepLogs, parseDays, "keep-logs", fmt.Sprint(f.KeepLogs.Hours()/24, "d"),
		"How long a run is kept, in days or as 12h.")
	parsedFlag(f, &f.CacheBytes, parseSize, "cache-size", humanize.Bytes(uint64(f.CacheBytes)),
		"The disk for git mirrors and dependencies.")
	return f
}

func parsedFlag[T any](f *serveFlags, value *T, parse func(string) (T, error), name, byDefault, help string) {
	f.Func(name, help, func(text string) (err error) {
		*value, err = parse(text)
		return err
	})
	f.Lookup(name).DefValue = byDefault
}

// parseDays takes a bare number as days, where other times take it as minutes.
func parseDays(text string) (time.Duration, error) {
	number, unit, _ := strings.Cut(strings.ReplaceAll(text, " ", ""), "d")
	if days, err := strconv.ParseUint(number, 10, 16); err == nil && days > 0 && strings.HasPrefix("ays", unit) {
		return time.Duration(days) * 24 * time.Hour, nil
	} else if duration, err := time.ParseDuration(text); err == nil && duration > 0 {
		return duration, nil
	}
	return 0, fmt.Errorf("%q is not a time above zero, such as 30d or 12h", text)
}

func parseSize(text string) (int64, error) {
	size, err := humanize.ParseBytes(text)
	if err != nil || size < 1e6 || size > math.MaxInt64 {
		return 0, fmt.Errorf("%q is not a size of a megabyte or more, such as 20GB", text)
	}
	return int64(size), nil
}

// readVariables fills in the flags that were not given.
func (f *serveFlags) readVariables() (err error) {
	f.VisitAll(func(flag *pflag.Flag) {
		variable := config.Setting{Name: flag.Name}.Variable()
		if text := strings.TrimSpace(os.Getenv(variable)); text != "" && !flag.Changed {
			if failure := flag.Value.Set(text); failure != nil {
				err = fmt.Errorf("%s: %w", variable, failure)
			}
		}
	})
	return err
}

func (f *serveFlags) options(command *cobra.Command) (webhook.Options, error) {
	settings, err := operatorSettings(command)
	if err != nil {
		return f.Options, err
	}
	if err := f.readVariables(); err != nil {
		return f.Options, wrong(err)
	}
	if err := f.check(config.Merge(settings)); err != nil {
		return f.Options, wrong(err)
	}
	pipeline, err := newPipeline(os.Getenv, settings)
	if err != nil {
		return f.Options, err
	}
	for _, list := range []*[]string{&f.Accounts, &f.Images} {
		*list = strings.Fields(strings.Join(*list, " "))
	}
	f.Secret = strings.TrimSpace(os.Getenv("GITHUB_WEBHOOK_SECRET"))
	f.SiteToken = strings.TrimSpace(os.Getenv("RESOLVER_SITE_TOKEN"))
	pipeline.Credentials = append(pipeline.Credentials, f.SiteToken, f.Database)
	if path, isFile := strings.CutPrefix(f.Database, "sqlite:"); isFile {
		path, err := filepath.Abs(strings.TrimPrefix(path, "//"))
		if err == nil {
			// They hold every repository's code.
			pipeline.CredentialFiles = append(pipeline.CredentialFiles, path, path+"-wal")
		}
	}
	f.Pipeline = *pipeline
	f.Logger = slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: f.logLevel}))
	return f.Options, nil
}

func (f *serveFlags) check(settings config.Config) error {
	switch {
	case settings.Sandbox == config.None:
		return errors.New("the server refuses --sandbox none, because every repository's code could read " +
			"the App's key: use auto, namespaces or docker")
	case f.Workers < 0 || f.Workers > 1000:
		return errors.New("--workers must be from 0 to 1000")
	case f.IterationsCeiling < 1:
		return errors.New("--max-iterations-ceiling must be above zero")
	case f.PublicURL != "" && !isOrigin(f.PublicURL):
		return errors.New("--public-url must be an address without a path, such as https://resolver.example.com")
	}
	return nil
}

// isOrigin reports whether text is an http(s) address without a path.
func isOrigin(text string) bool {
	address, err := url.Parse(text)
	if err != nil || address.Host == "" {
		return false
	}
	return (address.Scheme == "https" || address.Scheme == "http") && strings.Trim(address.Path, "/") == ""
}
