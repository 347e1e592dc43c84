package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"sync"

	"github.com/issueresolver/issue-resolver/agentcore/workspace/egress"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox/internal/executor"
)

// shared is what the sandboxes of one Config have in common.
type shared struct {
	config  Config
	host    host
	named   []executor.Mount // Config.Mounts
	scratch scratch
	home    string // HOME on the host
	tools   toolchains
	// privateFiles are covered when the sandbox has the bot's own user.
	privateFiles func() []string

	proxy  *egress.Proxy
	wiring wiring
	// stopProxy ends the listener on the host that None has.
	stopProxy func() error
}

func newShared(config Config) (*shared, error) {
	config, err := config.complete()
	if err != nil {
		return nil, err
	}
	config.Dir = resolve(config.Dir)
	s := &shared{config: config, host: inspectHost(os.Getenv, config.Hide)}
	s.privateFiles = sync.OnceValue(s.findPrivateFiles)
	for _, entry := range config.Mounts {
		source, target, err := s.host.parseMount(entry)
		if err != nil {
			return nil, err
		}
		s.named = append(s.named, executor.Mount{Source: source, Target: target})
	}
	if s.proxy, err = egress.New(s.network()); err != nil {
		return nil, err
	}
	if s.scratch, err = newScratch(config.ScratchDir); err != nil {
		return nil, errors.Join(err, s.proxy.Close())
	}
	s.host.hidden = append(s.host.hidden, s.scratch.path)
	s.home = s.scratch.join("home")
	s.tools = s.host.findToolchains(config.Dir)
	if err := s.provision(); err != nil {
		return nil, errors.Join(fmt.Errorf("preparing the sandbox's HOME: %w", err), s.close())
	}
	return s, nil
}

// network describes this machine to the proxy, unless the caller has.
func (s *shared) network() egress.Config {
	network := s.config.Network
	if network.Env == nil {
		network.Env = os.Environ()
	}
	network.Home = cmp.Or(network.Home, s.host.home)
	network.Untrusted = append(slices.Clip(network.Untrusted), s.config.Dir)
	return network
}

// provision makes HOME, with the files by which tools find the proxy.
func (s *shared) provision() error {
	if err := makeFolders(s.home); err != nil {
		return err
	}
	address, home := "127.0.0.1:"+strconv.Itoa(proxyPort), insideHome
	if s.config.Kind == None {
		// Nothing is confined, so the proxy only stands in for the host's registry settings.
		listener, err := net.Listen("tcp4", "127.0.0.1:0")
		if err != nil {
			return err
		}
		s.stopProxy = s.serveProxy(listener, true)
		address, home = listener.Addr().String(), s.home
	}
	provision, err := s.proxy.Provision(address, home)
	if err != nil {
		return err
	}
	s.wiring = newWiring(provision, s.config.Network.RegistryAuth)
	if err := writeBelow(s.home, provision.Files); err != nil {
		return err
	}
	return writeBelow(s.home, s.userPackages())
}

func (s *shared) close() error {
	var err error
	if s.stopProxy != nil {
		err = s.stopProxy()
	}
	return errors.Join(err, s.proxy.Close(), s.scratch.remove())
}
