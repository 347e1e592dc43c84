package git

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// The LFS batch protocol is spoken here, not by git-lfs: that program need not
// be installed, and a repository's .lfsconfig cannot choose the server.
const (
	lfsDownload  = "download"
	lfsUpload    = "upload"
	lfsMediaType = "application/vnd.git-lfs+json"
	lfsBatchSize = 100
	lfsParallel  = 8
)

type lfsAction struct {
	Href   string            `json:"href"`
	Header map[string]string `json:"header"`
}

type lfsObject struct {
	pointer
	Actions map[string]lfsAction      `json:"actions"`
	Error   *struct{ Message string } `json:"error"`
}

type lfsClient struct {
	*Repository
	http *http.Client
}

// transferLFS moves as many of the objects as it can, and returns the first failure.
func (r *Repository) transferLFS(ctx context.Context, operation string, pointers []pointer) error {
	if len(pointers) == 0 {
		return nil
	}
	transport, err := r.remote.httpTransport()
	if err != nil {
		return err
	}
	defer transport.CloseIdleConnections()
	client := lfsClient{r, &http.Client{Transport: transport, Timeout: stepTimeout}}
	var group errgroup.Group
	group.SetLimit(lfsParallel)
	for batch := range slices.Chunk(pointers, lfsBatchSize) {
		objects, err := client.batch(ctx, operation, batch)
		if err != nil {
			return errors.Join(err, group.Wait())
		}
		for _, p := range batch {
			group.Go(func() error { return client.move(ctx, operation, p, objects[p.OID]) })
		}
	}
	return group.Wait()
}

func (c lfsClient) batch(ctx context.Context, operation string, pointers []pointer) (map[string]*lfsObject, error) {
	address := strings.TrimSuffix(c.remote.url.String(), "/")
	endpoint := strings.TrimSuffix(address, ".git") + ".git/info/lfs/objects/batch"
	request := map[string]any{"operation": operation, "transfers": []string{"basic"}, "objects": pointers}
	var answer struct{ Objects []*lfsObject }
	err := c.post(ctx, lfsAction{Href: endpoint}, request, func(body io.Reader) error {
		return json.NewDecoder(io.LimitReader(body, 16<<20)).Decode(&answer)
	})
	objects := map[string]*lfsObject{}
	for _, object := range answer.Objects {
		if object != nil {
			objects[object.OID] = object
		}
	}
	return objects, err
}

func (c lfsClient) move(ctx context.Context, operation string, p pointer, object *lfsObject) error {
	if object == nil {
		return fmt.Errorf("the LFS server said nothing of object %s", p.OID)
	}
	if object.Error != nil {
		return &RefusedError{Cause: RefusedOther, Reason: "LFS: " + object.Error.Message}
	}
	action, needed := object.Actions[operation]
	if operation == lfsDownload {
		store := func(body io.Reader) error { return c.StoreLFS(p.OID, p.Size, body) }
		return c.send(ctx, http.MethodGet, action, "", nil, store)
	}
	if !needed {
		return nil
	}
	file, err := os.Open(c.lfsPath(p))
	if err != nil {
		return err
	}
	defer file.Close()
	content := io.NewSectionReader(file, 0, p.Size)
	if err := c.send(ctx, http.MethodPut, action, "application/octet-stream", content, nil); err != nil {
		return err
	}
	if verify, asked := object.Actions["verify"]; asked {
		return c.post(ctx, verify, p, nil)
	}
	return nil
}

func (c lfsClient) post(ctx context.Context, action lfsAction, value any, read func(io.Reader) error) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	content := io.NewSectionReader(bytes.NewReader(body), 0, int64(len(body)))
	return c.send(ctx, http.MethodPost, action, lfsMediaType, content, read)
}

// send makes a request, again if it may then succeed, and gives a good answer to read.
func (c lfsClient) send(
	ctx context.Context, method string, action lfsAction, mediaType string, body *io.SectionReader,
	read func(io.Reader) error,
) error {
	return retry(ctx, func() (bool, error) {
		token, err := c.remote.currentToken(ctx)
		if err != nil {
			return false, err
		}
		request, err := c.newRequest(ctx, method, action, token)
		if err != nil {
			return false, err
		}
		if body != nil {
			request.Header.Set("Content-Type", cmp.Or(request.Header.Get("Content-Type"), mediaType))
			request.GetBody = func() (io.ReadCloser, error) {
				return io.NopCloser(io.NewSectionReader(body, 0, body.Size())), nil
			}
			request.Body, _ = request.GetBody()
			request.ContentLength = body.Size()
		}
		response, err := c.http.Do(request)
		if err != nil { // without its URL, which may be signed
			return true, fmt.Errorf("%w: LFS: %w", errUnavailable, errors.Unwrap(err))
		}
		defer response.Body.Close()
		if response.StatusCode/100 != 2 {
			return lfsFailure(response, token)
		}
		if read == nil {
			return false, nil
		}
		err = read(response.Body)
		return !errors.Is(err, errWrongContent), err
	})
}

func (c lfsClient) newRequest(
	ctx context.Context, method string, action lfsAction, token string,
) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, method, action.Href, nil)
	if err != nil || !isHTTP(request.URL) {
		return nil, errors.New("there is no http(s) address for LFS objects")
	}
	if method == http.MethodPost {
		request.Header.Set("Accept", lfsMediaType)
	}
	if token != "" && origin(request.URL) == origin(c.remote.url) {
		request.SetBasicAuth(gitUser, token)
	}
	for name, value := range action.Header {
		request.Header.Set(name, value)
	}
	return request, nil
}

func lfsFailure(response *http.Response, token string) (again bool, err error) {
	var answer struct{ Message string }
	_ = json.NewDecoder(io.LimitReader(response.Body, 4096)).Decode(&answer) // the status suffices
	reason := strings.TrimSpace("LFS: " + response.Status + " " + hideToken(answer.Message, token))
	switch status := response.StatusCode; {
	case status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout:
		return true, fmt.Errorf("%w: %s", errUnavailable, reason)
	case status == http.StatusUnauthorized:
		return false, &RefusedError{Cause: RefusedToken, Reason: reason}
	case status == http.StatusForbidden:
		return false, &RefusedError{Cause: RefusedPermission, Reason: reason}
	}
	return false, &RefusedError{Cause: RefusedOther, Reason: reason}
}

// httpTransport uses the proxy and the CA bundle that git uses.
func (m *remote) httpTransport() (*http.Transport, error) {
	values := map[string]string{}
	for _, s := range m.settings {
		values[s.key] = s.value
	}
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, ResponseHeaderTimeout: stallTimeout, TLSHandshakeTimeout: stallTimeout,
	}
	if proxy := values["http.proxy"]; proxy != "" {
		if !strings.Contains(proxy, "://") {
			proxy = "http://" + proxy
		}
		address, err := url.Parse(proxy)
		if err != nil {
			return nil, errors.New("git's http.proxy setting is not a URL")
		}
		transport.Proxy = http.ProxyURL(address)
	}
	bundle := cmp.Or(os.Getenv("GIT_SSL_CAINFO"), values["http.sslcainfo"])
	if bundle != "" && m.url.Scheme == "https" {
		certificates, readErr := os.ReadFile(bundle)
		roots, err := x509.SystemCertPool()
		if err := errors.Join(readErr, err); err != nil {
			return nil, fmt.Errorf("read git's CA bundle: %w", err)
		}
		roots.AppendCertsFromPEM(certificates)
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	return transport, nil
}
