package browser

import (
	"context"
	"strings"

	"github.com/chromedp/cdproto/target"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

// noProxy cannot be connected to. Whatever its flags, Chromium calls its maker's servers, and a
// sandbox would report those as hosts to allow. So only the page gets the workspace's proxy.
const noProxy = "--proxy-server=127.0.0.1:0"

// proxy is the workspace's, if server is not empty.
type proxy struct{ server, bypass string }

func findProxy(ctx context.Context, w workspace.Workspace) (proxy, error) {
	const script = `printf '%s\n' "${all_proxy:-${https_proxy:-${HTTPS_PROXY:-${http_proxy:-$HTTP_PROXY}}}}" \
		"${no_proxy:-$NO_PROXY}"`
	result, err := w.Run(ctx, workspace.Command{Args: []string{"sh", "-c", script}})
	server, bypass, _ := strings.Cut(string(result.Output), "\n")
	return proxy{strings.TrimSuffix(server, "/"), strings.TrimSpace(bypass)}, err
}

func (p proxy) apply(page *target.CreateBrowserContextParams) {
	page.ProxyServer, page.ProxyBypassList = p.server, p.bypass
}
