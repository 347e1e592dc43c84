package egress

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestProvisionKeepsRegistriesAndDropsCredentials(t *testing.T) {
	w := newWorld(t)
	w.config.Env = append(w.config.Env, "GITHUB_TOKEN=MARKER", "HTTPS_PROXY=http://me:MARKER@upstream.test",
		"GOPROXY=https://me:MARKER@go1.test,https://MARKER@go2.test|direct", "CARGO_REGISTRIES_TEAM_TOKEN=MARKER",
		"UV_INDEX=team=https://me:a/MARKER@uv1.test/simple?key=MARKER",
		"CURL_CA_BUNDLE="+w.file("client.pem", "-----BEGIN PRIVATE KEY-----\nMARKER\n-----END PRIVATE KEY-----\n"))
	w.file(".npmrc", "\ufeffregistry=https://npm1.test/feed@Release/\r\n//npm1.test/:_authToken=MARKER\r\n@team:registry=\"https://npm2.test\"\r\n")
	w.file(".config/pip/pip.conf", "[global]\nindex_url: https://me:MARKER@pip1.test\nproxy = http://me:MARKER@upstream.test\n"+
		"extra-index-url =\n  https://me:MARKER=@pip2.test\n  https://pip3.test\n")
	w.file(".config/go/env", "GOPRIVATE=corp.test\nGOAUTH=MARKER\n")
	w.file(".config/uv/uv.toml", "publish-url = 'https://upstream.test'\n[[index]]\nurl = 'https://me:MARKER@uv2.test'\ndefault = true\n")
	w.file(".cargo/config.toml", "[source.crates-io]\nreplace-with = 'team'\n[registries]\nteam = { index = 'sparse+https://cargo.test/', token = 'MARKER' }\n")
	w.file(".m2/settings.xml", `<?xml version="1.0" encoding="ISO-8859-1"?><settings xmlns="urn:settings">
		<servers><server><password>MARKER</password></server></servers>
		<proxies><proxy><host>upstream.test</host></proxy></proxies>
		<mirrors><mirror><id>m</id><url>https://me:MARKER@maven.test/all</url><mirrorOf>*</mirrorOf></mirror></mirrors></settings>`)
	p := w.start(false)
	provision, err := p.Provision("127.0.0.1:3128", "/home/agent")
	if err != nil {
		t.Fatal(err)
	}
	all := strings.Join(provision.Env, "\n") + string(slices.Concat(slices.Collect(maps.Values(provision.Files))...))
	for _, unwanted := range []string{"MARKER", "upstream.test"} {
		if strings.Contains(all, unwanted) {
			t.Errorf("the sandbox gets %s", unwanted)
		}
	}
	for _, want := range []string{
		"GOPROXY=https://go1.test,https://go2.test|direct", "GOPRIVATE=corp.test", "registry=https://npm1.test/feed@Release/\n",
		"extra-index-url=https://pip2.test https://pip3.test", "replace-with = 'team'", "default = true", "<mirrorOf>*</mirrorOf>",
		"https_proxy=http://127.0.0.1:3128", "<port>3128</port>", "systemProp.https.proxyPort=3128",
	} {
		if !strings.Contains(all, want) {
			t.Errorf("the sandbox lacks %s", want)
		}
	}
	for name := range strings.FieldsSeq("go1 go2 uv1 uv2 npm1 npm2 pip1 pip2 pip3 cargo maven") {
		if host := name + ".test"; !p.registries.known(target{host, "443"}) || !strings.Contains(all, host) {
			t.Errorf("%s is not a registry", host)
		}
	}
}

func TestSettingsSavedAsUTF16AreRead(t *testing.T) {
	w := newWorld(t)
	for name, content := range map[string]string{
		".npmrc":             "registry=https://npm.test\r\n",
		".cargo/config.toml": "[registries.team]\r\nindex = 'sparse+https://cargo.test/'\r\n",
		".m2/settings.xml":   `<?xml version="1.0" encoding="UTF-16"?><settings><mirrors><mirror><url>https://maven.test</url></mirror></mirrors></settings>`,
	} {
		w.file(name, "\xff\xfe"+strings.Join(strings.Split(content, ""), "\x00")+"\x00")
	}
	p := w.start(false)
	for _, host := range []string{"npm.test", "cargo.test", "maven.test"} {
		if !p.registries.known(target{host, "443"}) {
			t.Errorf("%s is not a registry", host)
		}
	}
}

func TestBadSettingsAreNamedWithoutTheirSecrets(t *testing.T) {
	w := newWorld(t)
	w.config.RegistryAuth, w.config.AllowHosts = []string{"https://me:MARKER@index.test"}, []string{"a b"}
	broken := w.file(".cargo/config.toml", "[registry")
	_, err := New(w.config)
	for _, want := range []string{"registry-auth: entry 1", "allow-hosts", broken} {
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "MARKER") {
			t.Errorf("want %s in: %v", want, err)
		}
	}
}

func FuzzSettings(f *testing.F) {
	f.Add("[global]\nindex-url =\n  https://me:pw@a.test/x,http://b.test")
	f.Fuzz(func(t *testing.T, text string) {
		for _, s := range parseINI(text) {
			if clean, _ := stripCredentials(s.value); strings.Contains(s.key+clean, "\n") {
				t.Errorf("%q would add a line to the sandbox's file", s)
			}
		}
		if c, ok := parseCredential(text); ok && strings.ContainsAny(c.header, "\r\n") {
			t.Errorf("%q would add a header", text)
		}
	})
}
