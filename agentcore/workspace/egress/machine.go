package egress

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// machine is what the host's variables and files say about the network.
type machine struct {
	env       map[string]string
	home      string
	untrusted []string
	roots     []byte   // PEM
	trusted   []string // the files that roots came from

	// The registry settings, without credentials.
	variables  map[string]string
	files      map[string][]byte // by path below HOME
	maven      mavenSettings
	registries []registry
}

// registry is a URL that a package manager downloads from.
type registry struct {
	tool string
	url  *url.URL
}

func readMachine(config Config) (*machine, error) {
	m := &machine{
		env: map[string]string{}, home: config.Home, untrusted: config.Untrusted,
		variables: map[string]string{}, files: map[string][]byte{},
	}
	for _, entry := range config.Env {
		name, value, _ := strings.Cut(entry, "=")
		m.env[name] = value
	}
	for _, name := range slices.Sorted(maps.Keys(m.env)) {
		if tool := toolOfVariable(name); tool != "" {
			m.variables[name] = m.adopt(tool, m.env[name])
		}
	}
	m.readRoots()
	return m, errors.Join(m.readGo(), m.readPip(), m.readNPM(), m.readCargo(), m.readUV(), m.readMaven())
}

// toolOfVariable names the package manager whose registry the variable sets, if any.
func toolOfVariable(name string) string {
	name = strings.ToUpper(name)
	switch name {
	case "GOPROXY", "GOSUMDB", "GOPRIVATE", "GONOPROXY", "GONOSUMDB":
		return "go"
	case "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "PIP_TRUSTED_HOST",
		"UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL":
		return "pip"
	case "NPM_CONFIG_REGISTRY", "YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER", "COREPACK_NPM_REGISTRY":
		return "npm"
	}
	if strings.HasPrefix(name, "CARGO_REGISTRIES_") && strings.HasSuffix(name, "_INDEX") {
		return "cargo"
	}
	return ""
}

// variable returns the first of the variables that is set.
func (m *machine) variable(names ...string) (value string) {
	for _, name := range names {
		value = cmp.Or(value, m.env[name])
	}
	return value
}

// adopt notes the URLs in a setting as registries, and returns it without their credentials.
func (m *machine) adopt(tool, setting string) string {
	setting, urls := stripCredentials(setting)
	for _, u := range urls {
		m.registries = append(m.registries, registry{tool, u})
	}
	return setting
}

// stripCredentials drops the user, password and query of each URL in a list,
// and returns the web's URLs among them.
func stripCredentials(list string) (clean string, urls []*url.URL) {
	var words []string
	for word := range strings.FieldsSeq(list) {
		parts := strings.Split(word, "://")
		for i := 1; i < len(parts); i++ {
			rest := withoutUser(parts[i])
			end := strings.IndexAny(rest+",", ",|")
			address, _, _ := strings.Cut(rest[:end], "?")
			parts[i] = address + rest[end:]
			for _, scheme := range []string{"http", "https"} {
				if u, err := url.Parse(scheme + "://" + address); err == nil && strings.HasSuffix(parts[i-1], scheme) {
					urls = append(urls, u)
				}
			}
		}
		words = append(words, strings.Join(parts, "://"))
	}
	return strings.Join(words, " "), urls
}

// withoutUser drops the user and password from what follows a URL's "://".
// An @ in the path stays, unless the "path" is the end of an unescaped password.
func withoutUser(rest string) string {
	authority, _, _ := strings.Cut(rest, "/")
	host := authority[strings.LastIndex(authority, "@")+1:]
	if _, err := parseTarget(host[:strings.IndexAny(host+",", ",|?")], ""); err != nil && host != "" {
		return rest[strings.LastIndex(rest, "@")+1:]
	}
	return rest[len(authority)-len(host):]
}

// inHome is a path below the folder that variable names, else below home's fallback folder.
func (m *machine) inHome(variable, fallback, name string) string {
	if dir := m.env[variable]; dir != "" {
		return filepath.Join(dir, name)
	}
	return filepath.Join(m.home, fallback, name)
}

// readSettings reads a package manager's file, which need not exist. A
// relative path would lead into the current folder, perhaps a repository.
func readSettings(path string) ([]byte, error) {
	if !filepath.IsAbs(path) {
		return nil, nil
	}
	data, err := os.ReadFile(path)
	missing := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	if err != nil && !missing && !errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("read the machine's registry settings: %w", err)
	}
	return data, nil
}
