package picture_test

import (
	"bytes"
	"image"
	"image/gif"
	"image/png"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/tool/picture"
)

func TestFit(t *testing.T) {
	noise := image.NewGray(image.Rect(0, 0, 1100, 1100))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	asGIF := func(w io.Writer, m image.Image) error { return gif.Encode(w, m, nil) }
	for name, c := range map[string]struct {
		source    image.Image
		encode    func(io.Writer, image.Image) error
		mediaType string
		width     int
	}{
		"small":      {image.NewGray(image.Rect(0, 0, 30, 20)), png.Encode, "image/png", 30},
		"wide":       {image.NewGray(image.Rect(0, 0, 9000, 2)), png.Encode, "image/jpeg", picture.MaxSide},
		"many bytes": {noise, png.Encode, "image/jpeg", 1100},
		"GIF":        {image.NewGray(image.Rect(0, 0, 30, 20)), asGIF, "image/jpeg", 30},
	} {
		var data bytes.Buffer
		if err := c.encode(&data, c.source); err != nil {
			t.Fatal(err)
		}
		got, err := picture.Fit(data.Bytes())
		config, _, _ := image.DecodeConfig(bytes.NewReader(got.Data))
		if err != nil || got.MediaType != c.mediaType || config.Width != c.width || len(got.Data) > picture.MaxBytes {
			t.Errorf("%s: got %s, %d wide, %d bytes, %v", name, got.MediaType, config.Width, len(got.Data), err)
		}
	}
}

func TestFitRefuses(t *testing.T) {
	for data, want := range map[string]string{"<svg/>": "not a JPEG", "GIF89a\xff\xff\xff\xff\x00\x00\x00": "65535×65535 pixels"} {
		if _, err := picture.Fit([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", data, err)
		}
	}
}

func FuzzDamagedMetadataIsDropped(f *testing.F) {
	var whole bytes.Buffer
	if err := png.Encode(&whole, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
		f.Fatal(err)
	}
	const afterHeader = 33
	f.Add([]byte("\x00\x00\x00\x01iCCPxbad!"))
	f.Add([]byte("\xff\xff\xff\xffiCCP"))
	f.Fuzz(func(t *testing.T, chunk []byte) {
		got, err := picture.Fit(slices.Concat(whole.Bytes()[:afterHeader], chunk, whole.Bytes()[afterHeader:]))
		if string(chunk) == "\x00\x00\x00\x01iCCPxbad!" && !bytes.Equal(got.Data, whole.Bytes()) {
			t.Errorf("the chunk was not dropped: %v", err)
		}
		if _, _, decodeErr := image.Decode(bytes.NewReader(got.Data)); err == nil && decodeErr != nil {
			t.Errorf("the result is damaged: %v", decodeErr)
		}
	})
}
