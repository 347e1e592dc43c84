package config

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/egress"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
	"github.com/issueresolver/issue-resolver/resolver/state"
)

// SandboxFor describes a sandbox around dir that shows neither the state folder
// nor the hidden paths. Hosts may be private only if the operator's own layer names them.
func (c Config) SandboxFor(dir string, operator Layer, hidden ...string) sandbox.Config {
	home, _ := os.UserHomeDir() // without one, there are no registry settings in it
	network := egress.Config{RegistryAuth: c.RegistryAuth, Env: os.Environ(), Home: home, Untrusted: []string{dir}}
	if operator.Has("allow-hosts") {
		network.OperatorHosts = c.AllowHosts
	} else {
		network.AllowHosts = c.AllowHosts
	}
	start := string(c.Start)
	if start == None {
		start = ""
	}
	return sandbox.Config{
		Kind: sandbox.Kind(c.Sandbox), Image: c.Image, Dir: dir, Start: start,
		Env: slices.Clone(c.Env), Mounts: slices.Clone(c.Mounts), ForwardPorts: c.ForwardPorts,
		Hide: append([]string{state.Folder(c.StateDir).Path()}, hidden...), Network: network,
	}
}

// BindSecrets gives a registry the secrets that commands may name, and has it
// mask the registries' credentials. The registry must already hide the bot's
// own credentials: no setting may pass those into a sandbox.
func (c Config) BindSecrets(registry *secret.Registry) error {
	for _, entry := range slices.Concat(c.Env, c.Secrets) {
		name, value := variable(entry)
		if registry.Contains([]byte(value)) {
			return fmt.Errorf("%s holds the bot's GitHub or model credential, which no command is given: "+
				"remove it from env and secrets", registry.Mask(name))
		}
	}
	for _, entry := range c.Secrets {
		name, value := variable(entry)
		if value == "" {
			return fmt.Errorf("secrets: %s has no value: set that variable, or write NAME=value", name)
		}
		registry.Set(name, value)
	}
	proxy, err := egress.New(egress.Config{RegistryAuth: c.RegistryAuth})
	if err != nil {
		return err
	}
	for _, credential := range proxy.Secrets() {
		registry.Hide(credential)
	}
	return proxy.Close()
}

func variable(entry string) (name, value string) {
	name, value, given := strings.Cut(entry, "=")
	if !given {
		value = os.Getenv(name)
	}
	return name, value
}
