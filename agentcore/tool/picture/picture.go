// Package picture makes images fit to send to any model. One that a provider
// refuses would fail every later request of its conversation.
package picture

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	_ "image/gif" // decoded by image.Decode
	"image/jpeg"
	_ "image/png" // decoded by image.Decode

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // decoded by image.Decode

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

const (
	// MaxInput bounds the bytes of an image before Fit.
	MaxInput = 32 << 20
	// MaxSide bounds the pixels of a side after Fit, as a request with many images must.
	MaxSide = 2000
	// MaxBytes bounds the bytes of an image after Fit.
	MaxBytes = 1 << 20

	maxPixels = 50_000_000
)

// Fit checks a JPEG, PNG, GIF or WebP image, and scales it down if it is past
// the limits. A GIF, which not every provider takes, becomes its first frame.
func Fit(data []byte) (llm.Image, error) {
	data = withoutDamagedMetadata(data)
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return llm.Image{}, fmt.Errorf("not a JPEG, PNG, GIF or WebP image: %w", err)
	}
	if pixels := config.Width * config.Height; pixels == 0 || pixels > maxPixels || len(data) > MaxInput {
		return llm.Image{}, fmt.Errorf(
			"the image has %d×%d pixels in %d bytes; the limits are 1 to %d pixels and %d bytes",
			config.Width, config.Height, len(data), maxPixels, MaxInput)
	}
	decoded, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return llm.Image{}, fmt.Errorf("the image is damaged: %w", err)
	}
	longest := max(config.Width, config.Height)
	if format != "gif" && longest <= MaxSide && len(data) <= MaxBytes {
		return llm.Image{MediaType: "image/" + format, Data: data}, nil
	}
	for side := min(longest, MaxSide); ; side = side * 2 / 3 {
		scaled := image.NewRGBA(image.Rect(0, 0, max(1, config.Width*side/longest), max(1, config.Height*side/longest)))
		draw.Draw(scaled, scaled.Rect, image.White, image.Point{}, draw.Src)
		draw.ApproxBiLinear.Scale(scaled, scaled.Rect, decoded, decoded.Bounds(), draw.Over, nil)
		var encoded bytes.Buffer
		if err := jpeg.Encode(&encoded, scaled, &jpeg.Options{Quality: 85}); err != nil {
			return llm.Image{}, err
		}
		if encoded.Len() <= MaxBytes {
			return llm.Image{MediaType: "image/jpeg", Data: encoded.Bytes()}, nil
		}
	}
}

// withoutDamagedMetadata drops a PNG's optional chunks whose checksum is wrong.
// Viewers ignore those, so they are common, but Go's decoder stops at them.
func withoutDamagedMetadata(data []byte) []byte {
	const signature, framing, optional = "\x89PNG\r\n\x1a\n", 12, 0x20
	rest, isPNG := bytes.CutPrefix(data, []byte(signature))
	if !isPNG {
		return data
	}
	kept := append(make([]byte, 0, len(data)), signature...)
	for len(rest) >= framing {
		size := int64(binary.BigEndian.Uint32(rest)) + framing
		if size > int64(len(rest)) {
			break
		}
		typeAndData, checksum := rest[4:size-4], binary.BigEndian.Uint32(rest[size-4:])
		if typeAndData[0]&optional == 0 || crc32.ChecksumIEEE(typeAndData) == checksum {
			kept = append(kept, rest[:size]...)
		}
		rest = rest[size:]
	}
	return append(kept, rest...)
}
