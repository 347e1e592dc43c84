// Package remote carries a workspace over one byte stream: a pipe, a socket or
// a WebSocket. Serve answers for any workspace, and Client is one.
//
// The client trusts nothing that the server sends. Every answer has a size
// limit, every wait ends with its context, and the server can open no stream.
package remote

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

const (
	maxRequest = 16 << 20 // arguments and variables
	maxReply   = 1 << 20  // everything but output and file content
	maxData    = 1 << 30  // a written file or a command's input
	maxEntries = 1 << 20  // in one folder
	maxListing = 64 << 20 // the names in one folder
	entryBatch = 2048
)

type operation uint8

const (
	opRoot operation = iota + 1
	opRun
	opStart
	opWait
	opKill
	opOpen
	opWrite
	opStat
	opReadDir
	opDial
	opAccept
)

// request opens every stream.
type request struct {
	Op      operation
	Path    string
	Port    int
	Process uint32
	Command workspace.Command
}

// reply answers a request. Listings and file content take several.
type reply struct {
	Failure *failure
	Path    string
	Process uint32
	Result  workspace.Result
	Entries []workspace.FileInfo
	More    bool
}

// send writes a message: two lengths, the header, and data. The header is gob,
// which unlike JSON keeps file names and arguments that are not UTF-8.
func send(w io.Writer, header any, data []byte) error {
	frame := bytes.NewBuffer(make([]byte, 8, 1024))
	if err := gob.NewEncoder(frame).Encode(header); err != nil {
		return err
	}
	binary.BigEndian.PutUint32(frame.Bytes(), uint32(frame.Len()-8))
	binary.BigEndian.PutUint32(frame.Bytes()[4:], uint32(len(data)))
	if _, err := w.Write(frame.Bytes()); err != nil || len(data) == 0 {
		return err
	}
	_, err := w.Write(data)
	return err
}

// receive reads a message into header and returns its data.
func receive(r io.Reader, header any, headerLimit, dataLimit int) ([]byte, error) {
	var sizes [2]uint32
	if err := binary.Read(r, binary.BigEndian, &sizes); err != nil {
		return nil, err
	}
	encoded, err := readExactly(r, sizes[0], headerLimit)
	if err != nil {
		return nil, err
	}
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(header); err != nil {
		return nil, fmt.Errorf("malformed message: %w", err)
	}
	return readExactly(r, sizes[1], dataLimit)
}

// readExactly takes memory as bytes arrive, not as they are announced.
func readExactly(r io.Reader, size uint32, limit int) ([]byte, error) {
	if int64(size) > int64(limit) {
		return nil, fmt.Errorf("a message of %d bytes is over the limit of %d", size, limit)
	}
	data, err := io.ReadAll(io.LimitReader(r, int64(size)))
	if err == nil && len(data) < int(size) {
		err = io.ErrUnexpectedEOF
	}
	return data, err
}

// failure is an error from the other side that errors.Is can still classify.
type failure struct {
	Message string
	Kinds   uint8 // one bit for each of errorKinds
}

func errorKinds() []error {
	return []error{
		fs.ErrNotExist, fs.ErrPermission, fs.ErrExist, fs.ErrClosed,
		context.DeadlineExceeded, errors.ErrUnsupported, workspace.ErrClosed,
	}
}

func newFailure(err error) *failure {
	if err == nil {
		return nil
	}
	f := &failure{Message: err.Error()}
	for bit, kind := range errorKinds() {
		if errors.Is(err, kind) {
			f.Kinds |= 1 << bit
		}
	}
	return f
}

func (f *failure) Error() string { return f.Message }

func (f *failure) Unwrap() []error {
	var kinds []error
	for bit, kind := range errorKinds() {
		if f.Kinds&(1<<bit) != 0 {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}
