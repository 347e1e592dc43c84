package remote_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/remote"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/workspacetest"
)

// connect returns a client of ws, and the server's end of their stream.
func connect(t testing.TB, ws workspace.Workspace) (*remote.Client, io.Closer) {
	t.Helper()
	near, far := net.Pipe()
	go func() { _ = remote.Serve(context.Background(), far, ws) }()
	client, err := remote.Connect(t.Context(), near)
	must(t, err)
	t.Cleanup(func() { client.Close() })
	return client, far
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestConformance(t *testing.T) {
	t.Parallel()
	workspacetest.Run(t, func(t *testing.T) workspace.Workspace {
		client, _ := connect(t, workspacetest.Local(t))
		return client
	})
}

func TestBytesThatAreNotTextSurvive(t *testing.T) {
	t.Parallel()
	client, _ := connect(t, workspacetest.Local(t))
	result, err := client.Run(t.Context(), workspace.Command{Args: []string{"printf", "%s", "caf\xe9"}})
	if err != nil || string(result.Output) != "caf\xe9" {
		t.Fatalf("got %q, %v", result.Output, err)
	}
}

func TestLargeFolderIsListedWhole(t *testing.T) {
	t.Parallel()
	local := workspacetest.Local(t)
	const files = 2100
	for i := range files {
		must(t, os.WriteFile(filepath.Join(local.Root(), fmt.Sprintf("%04d", i)), nil, 0o644))
	}
	client, _ := connect(t, local)
	entries, err := client.ReadDir(t.Context(), ".")
	if err != nil || len(entries) != files || entries[files-1].Name != "2099" {
		t.Fatalf("got %d entries, %v", len(entries), err)
	}
}

func TestDeathOfTheServerIsAnErrorAndNotAnEnd(t *testing.T) {
	t.Parallel()
	client, server := connect(t, workspacetest.Local(t))
	must(t, client.WriteFile(t.Context(), "large", make([]byte, 4<<20)))
	file, err := client.Open(t.Context(), "large")
	must(t, err)
	running := make(chan error)
	go func() {
		_, err := client.Run(t.Context(), workspace.Command{Args: []string{"sleep", "600"}})
		running <- err
	}()
	server.Close()
	if _, err := io.ReadAll(file); !errors.Is(err, remote.ErrLost) {
		t.Errorf("reading: %v", err)
	}
	if err := <-running; !errors.Is(err, remote.ErrLost) {
		t.Errorf("running: %v", err)
	}
}

// accepting hands over the connections to one listener.
type accepting struct {
	workspace.Workspace
	listener net.Listener
}

func (a accepting) Accept(context.Context, int) (net.Conn, error) { return a.listener.Accept() }

func TestConnectionsGoBothWaysWithHalfClose(t *testing.T) {
	t.Parallel()
	inside, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer inside.Close()
	port := inside.Addr().(*net.TCPAddr).Port
	client, _ := connect(t, accepting{workspacetest.Local(t), inside})
	listener := client.Listen(port)
	go func() {
		if conn, err := listener.Accept(); err == nil {
			question, _ := io.ReadAll(conn)
			_, _ = conn.Write(bytes.ToUpper(question))
			conn.Close()
		}
	}()

	conn, err := client.Dial(t.Context(), port)
	must(t, err)
	defer conn.Close()
	question := strings.Repeat("ping", 1<<18)
	_, err = io.WriteString(conn, question)
	must(t, errors.Join(err, conn.(interface{ CloseWrite() error }).CloseWrite()))
	if answer, err := io.ReadAll(conn); err != nil || string(answer) != strings.ToUpper(question) {
		t.Fatalf("got %d bytes, %v", len(answer), err)
	}
	listener.Close()
	if _, err := listener.Accept(); !errors.Is(err, net.ErrClosed) {
		t.Fatalf("accepting after Close: %v", err)
	}
}

func BenchmarkRoundTrip(b *testing.B) {
	client, _ := connect(b, workspacetest.Local(b))
	for b.Loop() {
		_, err := client.Stat(b.Context(), ".")
		must(b, err)
	}
}
