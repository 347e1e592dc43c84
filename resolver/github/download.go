package github

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
)

var errNotAttachment = errors.New("not hosted by GitHub")

// servesAttachments reports whether u is on the configured server, or on a host
// where that server keeps what people upload.
func (e Endpoints) servesAttachments(u *url.URL) bool {
	if u.User != nil {
		return false
	}
	if within(u, e.Server) || within(u, strings.Replace(e.Server, "://", "://media.", 1)) {
		return true
	}
	return e.Server == publicServer && u.Scheme == "https" && slices.Contains([]string{
		"user-images.githubusercontent.com",
		"private-user-images.githubusercontent.com",
		"raw.githubusercontent.com",
		"objects.githubusercontent.com",
		"github-production-user-asset-6210df.s3.amazonaws.com",
	}, strings.ToLower(u.Host))
}

// attachmentTransport checks every hop, redirects included.
type attachmentTransport struct{ client *Client }

func (t attachmentTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	endpoints := t.client.host.endpoints
	if !endpoints.servesAttachments(req.URL) {
		return nil, errNotAttachment
	}
	// With the token, any other path would let an issue's author read what the token can.
	upload := path.Clean(req.URL.Path) == req.URL.Path && strings.HasPrefix(req.URL.Path, "/user-attachments/assets/")
	if within(req.URL, endpoints.Server) && upload && req.URL.RawQuery == "" {
		return tokenTransport(t).RoundTrip(req)
	}
	return t.client.host.network.RoundTrip(req)
}

// download starts to read an address that is not the API's. Its errors never hold
// the address, which may be signed.
func download(ctx context.Context, address string, through http.RoundTripper) (io.ReadCloser, error) {
	return retry(ctx, func() (io.ReadCloser, bool, error) {
		body, err := get(ctx, address, through)
		status, _ := errors.AsType[downloadStatus](err)
		broken := uncertain(err) && !errors.Is(err, errNotAttachment)
		return body, broken || status >= http.StatusInternalServerError, err
	})
}

type downloadStatus int

func (s downloadStatus) Error() string {
	return fmt.Sprintf("the download was answered with status %d", int(s))
}

func get(ctx context.Context, address string, through http.RoundTripper) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	resp, err := (&http.Client{Transport: through}).Do(req)
	if err != nil {
		return nil, asConnectionError(ctx, errors.Unwrap(err)) // a *url.Error holds the address
	}
	if resp.StatusCode != http.StatusOK {
		resp.Body.Close()
		return nil, downloadStatus(resp.StatusCode)
	}
	return resp.Body, nil
}
