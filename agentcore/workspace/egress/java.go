package egress

import (
	"crypto/sha1"
	"encoding/binary"
	"encoding/pem"
	"encoding/xml"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/issueresolver/issue-resolver/internal/text"
)

// mavenSettings is the part of settings.xml that says where downloads come from.
type mavenSettings struct {
	XMLName  xml.Name          `xml:"settings"`
	Proxies  []mavenProxy      `xml:"proxies>proxy"`
	Mirrors  []mavenRepository `xml:"mirrors>mirror"`
	Profiles []struct {
		ID           string            `xml:"id"`
		Active       bool              `xml:"activation>activeByDefault"`
		Repositories []mavenRepository `xml:"repositories>repository"`
		Plugins      []mavenRepository `xml:"pluginRepositories>pluginRepository"`
	} `xml:"profiles>profile"`
	ActiveProfiles []string `xml:"activeProfiles>activeProfile"`
}

type mavenRepository struct {
	ID       string `xml:"id"`
	URL      string `xml:"url"`
	MirrorOf string `xml:"mirrorOf,omitempty"`
}

type mavenProxy struct {
	ID            string `xml:"id"`
	Protocol      string `xml:"protocol"`
	Host          string `xml:"host"`
	Port          string `xml:"port"`
	NonProxyHosts string `xml:"nonProxyHosts"`
}

func (m *machine) readMaven() error {
	path := m.inHome("", ".m2", "settings.xml")
	data, err := readSettings(path)
	settings := text.Decode(data)
	if strings.TrimSpace(settings) == "" {
		return err
	}
	decoder := xml.NewDecoder(strings.NewReader(settings))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	if err := decoder.Decode(&m.maven); err != nil {
		return fmt.Errorf("read the registry settings in %s: %w", path, err)
	}
	lists := [][]mavenRepository{m.maven.Mirrors}
	for _, profile := range m.maven.Profiles {
		lists = append(lists, profile.Repositories, profile.Plugins)
	}
	for _, list := range lists {
		for i := range list {
			list[i].URL = m.adopt("mvn", list[i].URL)
		}
	}
	return nil
}

// through returns settings.xml for a sandbox whose proxy is at proxy.
func (s mavenSettings) through(proxy target) ([]byte, error) {
	s.Proxies = []mavenProxy{
		{"sandbox-https", "https", proxy.host, proxy.port, javaLoopback},
		{"sandbox-http", "http", proxy.host, proxy.port, javaLoopback},
	}
	return xml.MarshalIndent(s, "", "  ")
}

const javaLoopback = "localhost|127.*|[::1]"

// javaProperties point a JVM at the proxy and the trust store. By default it keeps loopback direct.
func javaProperties(proxy target, trustStore string) []string {
	return []string{
		"http.proxyHost=" + proxy.host, "http.proxyPort=" + proxy.port,
		"https.proxyHost=" + proxy.host, "https.proxyPort=" + proxy.port,
		"javax.net.ssl.trustStore=" + trustStore,
	}
}

// javaTrustStore writes PEM certificates in the JKS format, which every JVM
// reads without a password. Asking keytool would take half a second.
func javaTrustStore(bundle []byte) []byte {
	const magic, version, trustedCertificate = 0xFEEDFEED, 2, 2
	order := binary.BigEndian
	appendText := func(out []byte, s string) []byte { return append(order.AppendUint16(out, uint16(len(s))), s...) }
	store := order.AppendUint32(order.AppendUint32(make([]byte, 0, len(bundle)), magic), version)
	store = order.AppendUint32(store, 0)
	count := 0
	for block, rest := pem.Decode(bundle); block != nil; block, rest = pem.Decode(rest) {
		store = appendText(order.AppendUint32(store, trustedCertificate), "ca-"+strconv.Itoa(count))
		store = appendText(order.AppendUint64(store, 0), "X.509") // after the creation time
		store = append(order.AppendUint32(store, uint32(len(block.Bytes))), block.Bytes...)
		count++
	}
	order.PutUint32(store[8:], uint32(count))
	// The format's checksum: the customary password in UTF-16, a fixed phrase, the content.
	digest := sha1.New()
	digest.Write([]byte("\x00c\x00h\x00a\x00n\x00g\x00e\x00i\x00tMighty Aphrodite"))
	digest.Write(store)
	return digest.Sum(store)
}
