package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/issueresolver/issue-resolver/agentcore/llm/provider"
	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/agentcore/server"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/state"
)

const agentServerKey = "RESOLVER_AGENT_SERVER_KEY"

func agentServerCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "agent-server",
		Short:   "Offer conversations and sandboxes over REST and WebSocket",
		Example: "  " + agentServerKey + "=$(openssl rand -hex 32) resolver agent-server",
		Args:    cobra.NoArgs,
	}
	var limits server.Limits
	flags := command.Flags()
	listen := flags.String("listen", "127.0.0.1:8010", "The `address` to listen on.")
	certificate := flags.String("tls-cert", "", "Serve HTTPS with the certificate in this PEM `file`.")
	privateKey := flags.String("tls-key", "", "The PEM `file` with the certificate's private key.")
	flags.IntVar(&limits.Conversations, "max-conversations", 0, "How many conversations to keep. (default 1000)")
	flags.IntVar(&limits.Sandboxes, "max-sandboxes", 0, "How many sandboxes may be open at once. (default 32)")
	command.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	addSettings(command, "start", "allow-hosts", "image", "env", "secrets",
		"mounts", "forward-ports", "registry-auth", "sandbox", "state-dir")
	command.RunE = func(command *cobra.Command, _ []string) error {
		agents, err := newAgentServer(command, limits)
		if err != nil {
			return wrong(err)
		}
		listener, err := net.Listen("tcp", *listen)
		if err != nil {
			return errors.Join(wrong(err), agents.Close())
		}
		fmt.Fprintln(os.Stderr, "listening on", listener.Addr())
		return serveAgents(command.Context(), agents, listener, *certificate, *privateKey)
	}
	return command
}

func newAgentServer(command *cobra.Command, limits server.Limits) (*server.Server, error) {
	if os.Getenv(agentServerKey) == "" {
		return nil, fmt.Errorf("set %s to the key that clients must send: make one with openssl rand -hex 32",
			agentServerKey)
	}
	operator, err := operatorSettings(command)
	if err != nil {
		return nil, err
	}
	model, err := provider.FromEnv(os.Getenv)
	if err != nil {
		return nil, err
	}
	settings := config.Merge(operator)
	return server.New(server.Config{
		Key: os.Getenv(agentServerKey), Model: model, Limits: limits,
		Dir: filepath.Join(state.Folder(settings.StateDir).Path(), "agent-server"),
		Sandbox: func(dir string) sandbox.Config {
			return settings.SandboxFor(dir, operator, credentialFiles(os.Getenv)...)
		},
		Secrets: func(secrets *secret.Registry) error {
			hideCredentials(secrets, os.Getenv)
			return settings.BindSecrets(secrets)
		},
	})
}

func serveAgents(
	ctx context.Context, agents *server.Server, listener net.Listener, certificate, privateKey string,
) (err error) {
	web := &http.Server{
		Handler:           agents,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
	}
	failed := make(chan error, 1)
	var serving sync.WaitGroup
	defer serving.Wait()
	serving.Go(func() {
		if certificate != "" {
			failed <- wrong(web.ServeTLS(listener, certificate, privateKey))
		} else {
			failed <- web.Serve(listener)
		}
	})
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	return errors.Join(err, agents.Close(), web.Close())
}
