package files_test

import (
	"bytes"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/tool/files"
	"github.com/issueresolver/issue-resolver/agentcore/tool/tooltest"
)

func TestReadText(t *testing.T) {
	t.Parallel()
	read := files.Read(tooltest.Env(t, map[string]string{
		"d/windows": "\uFEFFa\r\ncaf\xe9\r\nc", "d/empty": "", "d/sub/f": "", "binary": "\x7fELF\x00\x00",
		"many": strings.Repeat("x\n", 2500), "wide": strings.Repeat("word ", 50_000) + "\nnext\n",
	}))
	for want, arguments := range map[string]args{
		"1\ta\n2\tcaf\uFFFD\n3\tc":           {"path": "d/windows"},
		"2\tcaf\uFFFD\n[more from offset 3]": {"path": "d/windows", "offset": 2, "limit": 1},
		"(empty file)":                       {"path": "d/empty"},
		"empty\nsub/\nwindows":               {"path": "d"},
		"sub/\n[more from offset 3]":         {"path": "d", "offset": 2, "limit": 1},
		"2\tnext":                            {"path": "wide", "offset": 2},
	} {
		if got := tooltest.Call(t, read, arguments); got.Text != want || got.IsError {
			t.Errorf("%v: got %q, want %q", arguments, got.Text, want)
		}
	}
	tooltest.Succeeds(t, read, args{"path": "many"}, "2000\tx\n[more from offset 2001]")
	tooltest.Succeeds(t, read, args{"path": "wide"}, "word [this line goes on")
	tooltest.Fails(t, read, args{"path": "many", "offset": 3000}, "many has 2500 lines")
	tooltest.Fails(t, read, args{"path": "binary"}, "not UTF-8 text")
	tooltest.Fails(t, read, args{"path": "./missing"}, "./missing: no such file or folder")
	if call := tooltest.Bind(t, read, args{"path": "many"}); !call.ReadOnly || call.Action.Reads[0] != "many" {
		t.Errorf("got %+v", call)
	}
}

func TestReadSniffsImages(t *testing.T) {
	t.Parallel()
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4, 4))); err != nil {
		t.Fatal(err)
	}
	read := files.Read(tooltest.Env(t, map[string]string{"lies.jpg": picture.String(), "text.png": "words", "cut.png": picture.String()[:45]}))
	if got := tooltest.Succeeds(t, read, args{"path": "lies.jpg"}, "lies.jpg").Images; len(got) != 1 || got[0].MediaType != "image/png" {
		t.Errorf("got %v", got)
	}
	tooltest.Succeeds(t, read, args{"path": "text.png"}, "1\twords")
	if got := tooltest.Fails(t, read, args{"path": "cut.png"}, "damaged"); len(got.Images) > 0 {
		t.Error("a damaged image goes to the model")
	}
}
