package egress

import (
	"encoding/pem"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// Provision is what a sandbox needs for its tools to use the proxy.
type Provision struct {
	// Env holds NAME=value entries.
	Env []string
	// Files holds contents by their slash-separated path below HOME.
	Files map[string][]byte
}

// Provision configures a sandbox that reaches the proxy at proxyAddress
// ("host:port") and whose HOME is home. Nothing in it is a credential.
func (p *Proxy) Provision(proxyAddress, home string) (Provision, error) {
	const bundleFile, trustStoreFile = ".sandbox/ca-bundle.pem", ".sandbox/truststore.jks"
	proxy, err := parseTarget(proxyAddress, "80")
	if err != nil {
		return Provision{}, fmt.Errorf("the proxy's address: %w", err)
	}
	files, env := maps.Clone(p.machine.files), maps.Clone(p.machine.variables)
	files[".m2/settings.xml"], err = p.machine.maven.through(proxy)
	if err != nil {
		return Provision{}, fmt.Errorf("write Maven's settings: %w", err)
	}
	// Tunnels show a server's own certificate, so the machine's CAs are needed too.
	own := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.authority.certificate.Raw})
	files[bundleFile] = append(own, p.machine.roots...)
	files[trustStoreFile] = javaTrustStore(files[bundleFile])
	for _, name := range caVariables() {
		env[name] = path.Join(home, bundleFile)
	}
	files[".wgetrc"] = []byte("ca_certificate = " + path.Join(home, bundleFile) + "\n") // wget has no such variable
	for _, name := range []string{
		"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY",
	} {
		env[name] = "http://" + proxy.String()
	}
	const loopback = "localhost,127.0.0.1,::1,0.0.0.0"
	env["NO_PROXY"], env["no_proxy"] = loopback, loopback
	env["npm_config_audit"] = "false" // an audit is an upload

	// JAVA_TOOL_OPTIONS would reach every JVM, but makes each print a line that breaks tests of output.
	properties := javaProperties(proxy, path.Join(home, trustStoreFile))
	files[".gradle/gradle.properties"] = []byte("systemProp." + strings.Join(properties, "\nsystemProp.") + "\n")
	env["GRADLE_USER_HOME"] = path.Join(home, ".gradle")
	for _, name := range []string{"MAVEN_OPTS", "GRADLE_OPTS", "SBT_OPTS"} {
		env[name] = "-Duser.home=" + home + " -D" + strings.Join(properties, " -D") // a JVM ignores HOME
	}

	provision := Provision{Files: files}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		provision.Env = append(provision.Env, name+"="+env[name])
	}
	return provision, nil
}
