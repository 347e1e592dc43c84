package egress

import (
	"bytes"
	"slices"
)

// readRoots gathers the system's CAs and those that the machine's tools are told to trust.
func (m *machine) readRoots() {
	for _, path := range []string{
		"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
		"/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem",
	} {
		m.trust(path)
		if len(m.roots) > 0 {
			break
		}
	}
	for _, name := range caVariables() {
		m.trust(m.env[name])
	}
}

func (m *machine) trust(path string) {
	if slices.Contains(m.trusted, path) {
		return
	}
	m.trusted = append(m.trusted, path)
	data, _ := readSettings(path) // an unreadable bundle vouches for nobody
	// Only certificates are taken: such a file may hold a client's key as well.
	const begin, end = "-----BEGIN CERTIFICATE-----", "-----END CERTIFICATE-----"
	m.roots = slices.Grow(m.roots, len(data))
	for part := range bytes.SplitAfterSeq(data, []byte(end)) {
		if start := bytes.Index(part, []byte(begin)); start >= 0 && bytes.HasSuffix(part, []byte(end)) {
			m.roots = append(append(m.roots, part[start:]...), '\n')
		}
	}
}

// caVariables name the CA bundle to Go, OpenSSL, uv, pip, Node, npm, cargo, curl, git and others.
func caVariables() []string {
	return []string{
		"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "PIP_CERT", "NODE_EXTRA_CA_CERTS",
		"npm_config_cafile", "CARGO_HTTP_CAINFO", "GIT_SSL_CAINFO", "CONDA_SSL_VERIFY", "DENO_CERT",
	}
}
