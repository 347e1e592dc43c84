package egress

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// reserved are the ranges that netip calls global, yet are not the internet.
var reserved = sync.OnceValue(func() (prefixes []netip.Prefix) {
	for _, text := range []string{
		"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "198.18.0.0/15",
		"198.51.100.0/24", "203.0.113.0/24", "240.0.0.0/4",
		"168.63.129.16/32", // Azure's host agent, which GitHub's runners can reach
		"2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20",
	} {
		prefixes = append(prefixes, netip.MustParsePrefix(text))
	}
	return prefixes
})

// isPublic reports whether addr is on the internet at large.
func isPublic(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	if addr.Is6() {
		raw := addr.As16()
		if netip.MustParsePrefix("64:ff9b::/96").Contains(addr) { // NAT64 leads to the IPv4 address inside
			return isPublic(netip.AddrFrom4([4]byte(raw[12:])))
		}
		if raw[0]>>5 != 1 { // only 2000::/3 is given out
			return false
		}
	}
	return addr.IsGlobalUnicast() && !addr.IsPrivate() &&
		!slices.ContainsFunc(reserved(), func(p netip.Prefix) bool { return p.Contains(addr) })
}

// target is a host, in its one canonical spelling, and a port.
type target struct{ host, port string }

func (t target) String() string { return net.JoinHostPort(t.host, t.port) }

// name leaves out the web's usual ports.
func (t target) name() string {
	if t.port == "443" || t.port == "80" {
		return t.host
	}
	return t.String()
}

// parseTarget reads "host" or "host:port".
func parseTarget(text, defaultPort string) (target, error) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port = strings.TrimSuffix(strings.TrimPrefix(text, "["), "]"), defaultPort
	}
	if port != defaultPort {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return target{}, fmt.Errorf("%.80q has no valid port", text)
		}
		port = strconv.FormatUint(number, 10)
	}
	if addr, err := netip.ParseAddr(host); err == nil && addr.Zone() == "" {
		return target{addr.Unmap().String(), port}, nil
	}
	host = strings.TrimSuffix(host, ".")
	if !isHostName(host) {
		return target{}, fmt.Errorf("%.80q is not a host name or address", text)
	}
	return target{strings.ToLower(host), port}, nil
}

// isHostName also turns down 0x7f.1 and its kin, which some resolvers read as addresses.
func isHostName(host string) bool {
	const digits = "0123456789"
	const alphabet = digits + "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_."
	labels := strings.Split(strings.ToLower(host), ".")
	last := labels[len(labels)-1]
	return len(host) <= 253 && strings.Trim(host, alphabet) == "" && !slices.Contains(labels, "") &&
		strings.Trim(last, digits) != "" && !strings.HasPrefix(last, "0x")
}

func targetOf(u *url.URL) (target, error) {
	switch u.Scheme {
	case "http":
		return parseTarget(u.Host, "80")
	case "https":
		return parseTarget(u.Host, "443")
	}
	return target{}, fmt.Errorf("%.80q is not an http or https URL", u.Redacted())
}

// hostPatterns are targets whose host may start with "*." and whose port may be empty.
type hostPatterns []target

func parseHostPatterns(entries []string) (hostPatterns, error) {
	var patterns hostPatterns
	for _, entry := range entries {
		domain, wild := strings.CutPrefix(strings.TrimSpace(entry), "*.")
		t, err := parseTarget(domain, "")
		if err != nil {
			return nil, fmt.Errorf("allow-hosts: %w: write example.com, *.example.com or example.com:8443", err)
		}
		if wild {
			t.host = "*." + t.host
		}
		patterns = append(patterns, t)
	}
	return patterns, nil
}

func (patterns hostPatterns) match(t target) bool {
	return slices.ContainsFunc(patterns, func(p target) bool {
		suffix, wild := strings.CutPrefix(p.host, "*")
		return (p.port == "" || p.port == t.port) && (p.host == t.host || wild && strings.HasSuffix(t.host, suffix))
	})
}
