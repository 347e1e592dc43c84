package egress

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/issueresolver/issue-resolver/internal/text"
)

// The sandbox's files are written anew from the few keys known to be harmless;
// nothing is copied and then cleaned.

// setting is a key and value of an INI-like file.
type setting struct{ key, value string }

// parseINI reads keys and values, with pip's colons and continuation lines. Sections are flattened.
func parseINI(content string) (settings []setting) {
	for line := range strings.Lines(content) {
		trimmed := strings.TrimSpace(line)
		key, value, found := strings.Cut(trimmed, "=")
		if k, v, ok := strings.Cut(trimmed, ": "); ok && len(k) < len(key) {
			key, value, found = k, v, true
		}
		switch {
		case trimmed == "" || strings.ContainsAny(trimmed[:1], "#;["):
		case line[0] <= ' ' && len(settings) > 0 && (!found || strings.Contains(key, "://")):
			settings[len(settings)-1].value += " " + trimmed
		case found:
			settings = append(settings, setting{strings.TrimSpace(key), strings.Trim(value, " \t\"'")})
		}
	}
	return settings
}

// readINI writes to name the wanted keys of the files at paths, of which later ones win.
func (m *machine) readINI(tool, name, header string, wanted func(key string) bool, paths ...string) error {
	kept := map[string]string{}
	for _, path := range paths {
		data, err := readSettings(path)
		if err != nil {
			return err
		}
		for _, s := range parseINI(text.Decode(data)) {
			if tool == "pip" {
				s.key = strings.ReplaceAll(s.key, "_", "-")
			}
			if s.key == "cert" || s.key == "cafile" {
				m.trust(s.value)
			} else if wanted(s.key) {
				kept[s.key] = s.value
			}
		}
	}
	file := []byte(header)
	for _, key := range slices.Sorted(maps.Keys(kept)) {
		file = fmt.Appendf(file, "%s=%s\n", key, m.adopt(tool, kept[key]))
		m.files[name] = file
	}
	return nil
}

func (m *machine) readGo() error {
	return m.readINI("go", ".config/go/env", "", func(key string) bool { return toolOfVariable(key) == "go" },
		m.inHome("", "Library/Application Support", "go/env"),
		cmp.Or(m.env["GOENV"], m.inHome("XDG_CONFIG_HOME", ".config", "go/env")))
}

func (m *machine) readPip() error {
	wanted := func(key string) bool {
		// A hosted runner sets the first, and its workflows count on that.
		return key == "break-system-packages" || toolOfVariable("PIP_"+strings.ReplaceAll(key, "-", "_")) != ""
	}
	return m.readINI("pip", ".config/pip/pip.conf", "[global]\n", wanted,
		"/etc/xdg/pip/pip.conf", "/etc/pip.conf", m.inHome("", ".pip", "pip.conf"),
		m.inHome("", "Library/Application Support", "pip/pip.conf"),
		m.inHome("XDG_CONFIG_HOME", ".config", "pip/pip.conf"), m.env["PIP_CONFIG_FILE"])
}

func (m *machine) readNPM() error {
	wanted := func(key string) bool {
		return key == "registry" || strings.HasPrefix(key, "@") && strings.HasSuffix(key, ":registry")
	}
	return m.readINI("npm", ".npmrc", "", wanted, "/etc/npmrc", "/usr/local/etc/npmrc",
		cmp.Or(m.variable("npm_config_userconfig", "NPM_CONFIG_USERCONFIG"), m.inHome("", "", ".npmrc")))
}

func (m *machine) readCargo() error {
	return m.readTOML("cargo", ".cargo/config.toml",
		[]string{"source.*.registry", "source.*.replace-with", "registries.*.index", "registry.default"},
		m.inHome("CARGO_HOME", ".cargo", "config"), m.inHome("CARGO_HOME", ".cargo", "config.toml"))
}

func (m *machine) readUV() error {
	return m.readTOML("pip", ".config/uv/uv.toml",
		[]string{
			"index.url", "index.name", "index.default", "index.explicit",
			"index-url", "extra-index-url", "pip.index-url", "pip.extra-index-url",
		},
		m.env["UV_CONFIG_FILE"], m.inHome("XDG_CONFIG_HOME", ".config", "uv/uv.toml"), "/etc/uv/uv.toml")
}

// readTOML writes to name the wanted keys of the first of paths that exists.
func (m *machine) readTOML(tool, name string, wanted []string, paths ...string) error {
	for _, path := range paths {
		data, err := readSettings(path)
		if err != nil {
			return err
		}
		if len(data) == 0 {
			continue
		}
		var document map[string]any
		if err := toml.Unmarshal([]byte(text.Decode(data)), &document); err != nil {
			return fmt.Errorf("read the registry settings in %s: %w", path, err)
		}
		if kept := m.keepKeys(tool, document, "", wanted); kept != nil {
			m.files[name], err = toml.Marshal(kept)
		}
		return err
	}
	return nil
}

// keepKeys returns the parts of value, found at the dotted key, that are wanted; or nil.
func (m *machine) keepKeys(tool string, value any, key string, wanted []string) any {
	switch value := value.(type) {
	case map[string]any:
		for name, inner := range value {
			value[name] = m.keepKeys(tool, inner, strings.TrimPrefix(key+"."+name, "."), wanted)
		}
		maps.DeleteFunc(value, func(_ string, inner any) bool { return inner == nil })
		if len(value) > 0 {
			return value
		}
	case []any:
		for i, inner := range value {
			value[i] = m.keepKeys(tool, inner, key, wanted)
		}
		value = slices.DeleteFunc(value, func(inner any) bool { return inner == nil })
		if len(value) > 0 {
			return value
		}
	default:
		if !slices.ContainsFunc(wanted, func(pattern string) bool { ok, _ := path.Match(pattern, key); return ok }) {
			return nil
		}
		if setting, ok := value.(string); ok {
			return m.adopt(tool, setting)
		}
		return value
	}
	return nil
}
