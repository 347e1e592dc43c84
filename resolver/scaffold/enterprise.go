package scaffold

import (
	"net/url"
	"regexp"
)

// IsEnterpriseServer tells GitHub Enterprise Server from the servers that GitHub runs.
func IsEnterpriseServer(server string) bool {
	address, err := url.Parse(server)
	return err == nil && !regexp.MustCompile(`(^|\.)(github|ghe)\.com$`).MatchString(address.Hostname())
}

// forEnterpriseServer replaces what that server lacks.
func forEnterpriseServer(workflow string) string {
	for _, change := range [][2]string{
		{`runs-on: ubuntu-latest`, `runs-on: [self-hosted, linux]`},
		{`(?m)^ *queue: max\n`, ``},
		{`The others wait, and none is cancelled\.`, `One more can wait, and a newer one takes its place.`},
		{`actions/upload-artifact@.*`, `actions/upload-artifact@c24449f33cd45d4826c6702db7e49f7cdb9b551d # v3.2.1-node20`},
	} {
		workflow = regexp.MustCompile(change[0]).ReplaceAllLiteralString(workflow, change[1])
	}
	return workflow
}
