package sandbox

import (
	"path/filepath"
	"regexp"
	"sync"

	"github.com/issueresolver/issue-resolver/internal/text"
)

var (
	// An SSH address's user name is no secret, but over HTTP it is often a token.
	urlCredentials = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(https?://)[^/\s"<]*@`) })
	gitSecrets     = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(
			`(?im)\b(extraheader|helper|[\w-]*(password|pass|token|secret))[ \t]*=(.*\\\r?\n)*.*$`)
	})
	xmlRemarks   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)<!--.*?-->|<\?xml.*?\?>`) })
	mavenSecrets = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?is)(<(?:servers|proxies)\s*>).*?(</(?:servers|proxies)\s*>)|` +
			`(<[\w.-]*(?:pass|pwd|token|secret|key|login)[\w.-]*\s*>)(?:[^<]|<!\[CDATA\[.*?\]\]>)*`)
	})
)

// cleanGitConfig drops the passwords and tokens that people and actions/checkout keep there.
func cleanGitConfig(config string) string {
	return gitSecrets().ReplaceAllString(urlCredentials().ReplaceAllString(config, "$1"), "$1 =")
}

// cleanMavenSettings keeps the mirrors, and empties the elements and properties
// that hold credentials. The result is UTF-8, whatever the file declared.
func cleanMavenSettings(settings string) string {
	settings = xmlRemarks().ReplaceAllString(text.Decode([]byte(settings)), "")
	return urlCredentials().ReplaceAllString(mavenSecrets().ReplaceAllString(settings, "$1$2$3"), "$1")
}

// standIn is what a sandbox sees in place of one of the credentialFiles.
func standIn(file string) string {
	switch filepath.Base(file) {
	case "gitconfig": // it also sets up Git LFS
		return cleanGitConfig(readSmall(file)) + "\n"
	case "settings.xml":
		return cleanMavenSettings(readSmall(file))
	}
	return ""
}
