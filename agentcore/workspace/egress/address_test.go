package egress

import (
	"net/netip"
	"strings"
	"testing"
)

// These addresses are only classified; nothing is sent to them.
func TestIsPublic(t *testing.T) {
	for want, list := range map[bool]string{
		true: "1.1.1.1 172.32.0.1 100.128.0.1 2606:4700::1 ::ffff:1.1.1.1 64:ff9b::101:101",
		false: "127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200 168.63.129.16 " +
			"198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 ::7f00:1 ::ffff:127.0.0.1 fe80::1%eth0 fd00:ec2::254 fec0::1 ff02::1 " +
			"64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1:: 2001::1",
	} {
		for text := range strings.FieldsSeq(list) {
			if isPublic(netip.MustParseAddr(text)) != want {
				t.Errorf("isPublic(%s) = %v", text, !want)
			}
		}
	}
}

func TestHostPatterns(t *testing.T) {
	patterns, err := parseHostPatterns([]string{"Plain.test", " *.wild.test", "port.test:8443", "::1"})
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]bool{
		"PLAIN.test.:22": true, "a.b.wild.test": true, "port.test:08443": true, "[0::1]:80": true,
		"a.plain.test": false, "wild.test": false, "notwild.test": false, "port.test": false,
	} {
		if parsed, err := parseTarget(text, "443"); err != nil || patterns.match(parsed) != want {
			t.Errorf("%s: want %v, got error %v", text, want, err)
		}
	}
	for _, bad := range []string{"", "*", "https://a.test", "a.test/path", "a b", "a.test:0", "a..test", "2130706433", "0x7f.1", "127.1", "\u212a.test"} {
		if _, err := parseHostPatterns([]string{bad}); err == nil {
			t.Errorf("%q is accepted", bad)
		}
	}
}

func FuzzParseTarget(f *testing.F) {
	f.Add("Example.test.:443")
	f.Add("[::ffff:1.2.3.4]")
	f.Fuzz(func(t *testing.T, text string) {
		if first, err := parseTarget(text, "443"); err == nil {
			if second, err := parseTarget(first.String(), "80"); err != nil || second != first {
				t.Errorf("%q is %v, then %v (%v)", text, first, second, err)
			}
		}
	})
}
