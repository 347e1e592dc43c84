package remote

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/libp2p/go-yamux/v5"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

// misbehaving returns a client whose server greets it, and then answers as told.
func misbehaving(t *testing.T, answer func(w io.Writer)) (*Client, *yamux.Session) {
	near, far := net.Pipe()
	session, err := yamux.Server(far, sessionConfig(maxCalls), nil)
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		for {
			stream, err := session.AcceptStream()
			if err != nil {
				return
			}
			var req request
			if _, _ = receive(stream, &req, maxRequest, maxData); req.Op == opRoot {
				_ = send(stream, reply{Path: "/project"}, nil)
			} else {
				go answer(stream)
			}
		}
	}()
	client, err := Connect(t.Context(), near)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { client.Close() })
	return client, session
}

func TestMisbehavingServer(t *testing.T) {
	t.Parallel()
	run := func(ctx context.Context, c *Client) error {
		_, err := c.Run(ctx, workspace.Command{Args: []string{"true"}, MaxOutput: 100})
		return err
	}
	for name, test := range map[string]struct {
		answer func(w io.Writer)
		call   func(context.Context, *Client) error
		want   string
	}{
		"huge header":     {func(w io.Writer) { _, _ = w.Write(bytes.Repeat([]byte{0xff}, 8)) }, run, "over the limit"},
		"garbage":         {func(w io.Writer) { _, _ = io.WriteString(w, "\x00\x00\x00\x04\x00\x00\x00\x00junk") }, run, "malformed"},
		"too much output": {func(w io.Writer) { _ = send(w, reply{}, make([]byte, 1<<20)) }, run, "over the limit"},
		"no description": {
			func(w io.Writer) { _ = send(w, reply{}, nil) },
			func(ctx context.Context, c *Client) error { _, err := c.Stat(ctx, "x"); return err }, "no description",
		},
		"endless folder": {
			func(w io.Writer) {
				for send(w, reply{Entries: make([]workspace.FileInfo, 100_000), More: true}, nil) == nil {
					continue
				}
			},
			func(ctx context.Context, c *Client) error { _, err := c.ReadDir(ctx, "x"); return err }, "too large",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			client, _ := misbehaving(t, test.answer)
			if err := test.call(t.Context(), client); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Fatalf("got %v, want %q", err, test.want)
			}
		})
	}
}

func TestSilentServerEndsWithTheContext(t *testing.T) {
	t.Parallel()
	client, _ := misbehaving(t, func(io.Writer) {})
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := client.Run(ctx, workspace.Command{}); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatal(err)
	}
}

func TestCutStaysWithinTheOutput(t *testing.T) {
	t.Parallel()
	client, _ := misbehaving(t, func(w io.Writer) { _ = send(w, reply{Result: workspace.Result{Cut: 99, Omitted: -1}}, []byte("ab")) })
	if result, err := client.Run(t.Context(), workspace.Command{}); err != nil || result.Cut != 2 || result.Omitted != 0 {
		t.Fatalf("got %+v, %v", result, err)
	}
}

func TestServerCannotOpenStreams(t *testing.T) {
	t.Parallel()
	_, session := misbehaving(t, func(io.Writer) {})
	stream, err := session.OpenStream(t.Context())
	if err == nil {
		_, err = stream.Read(make([]byte, 1))
	}
	if !errors.Is(err, yamux.ErrStreamReset) {
		t.Fatalf("got %v, want a reset", err)
	}
}

func FuzzReceive(f *testing.F) {
	var valid bytes.Buffer
	_ = send(&valid, reply{Path: "p", Entries: []workspace.FileInfo{{Name: "n"}}, Failure: &failure{Message: "m"}}, []byte("data"))
	f.Add(valid.Bytes())
	f.Fuzz(func(t *testing.T, input []byte) {
		data, err := receive(bytes.NewReader(input), new(reply), maxReply, 64)
		if err == nil && (len(data) > 64 || !bytes.Contains(input, data)) {
			t.Fatalf("got the data %q", data)
		}
	})
}
