package wire

import (
	"bytes"
	"fmt"
	"image"
	_ "image/gif" // DecodeConfig needs the formats
	_ "image/jpeg"
	_ "image/png"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

// The strictest limits that any provider puts on a request, before base64.
const (
	maxImages       = 20 // with more, Anthropic refuses sides over 2,000 pixels
	maxImagesWeight = 12 << 20
)

// fitImages replaces each image that cannot be sent with a note. When there are
// too many, the older half goes at once, so that the prefix seldom changes. It
// returns the message at which that last happened.
func (m *Model) fitImages(messages []llm.Message) (changedAt int) {
	var sizes []int
	var gone, weight int
	for i := range messages {
		filterImages(&messages[i], func(picture llm.Image) string {
			if reason := m.unfit(picture); reason != "" {
				return reason
			}
			sizes = append(sizes, len(picture.Data))
			weight += len(picture.Data)
			return ""
		})
		if len(sizes)-gone <= maxImages && weight <= maxImagesWeight {
			continue
		}
		changedAt = i
		for len(sizes)-gone > maxImages/2 || weight > maxImagesWeight/2 {
			weight -= sizes[gone]
			gone++
		}
	}
	for i := 0; gone > 0; i++ {
		filterImages(&messages[i], func(llm.Image) string {
			gone--
			if gone >= 0 {
				return "room was needed for newer ones"
			}
			return ""
		})
	}
	return changedAt
}

// unfit returns why an image cannot be sent, or "".
func (m *Model) unfit(picture llm.Image) string {
	known := slices.Contains(llm.ImageTypes(), picture.MediaType)
	switch {
	case !m.Facts.SeesImages:
		return "this model cannot see images"
	case !known || picture.MediaType == m.RefusedImage || len(picture.Data) == 0:
		return "this model cannot read its format"
	case len(picture.Data) > llm.MaxImageBytes:
		return fmt.Sprintf("it is larger than %.2f MB", llm.MaxImageBytes/1e6)
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(picture.Data))
	if err == nil && max(size.Width, size.Height) > llm.MaxImageSide {
		return fmt.Sprintf("a side is longer than %d pixels", llm.MaxImageSide)
	}
	return ""
}

// filterImages removes the images that judge gives a reason against, leaving
// the caller's slices as they were.
func filterImages(message *llm.Message, judge func(llm.Image) string) {
	filter := func(text *string, images *[]llm.Image) {
		var kept []llm.Image
		for _, picture := range *images {
			if reason := judge(picture); reason != "" {
				*text = strings.TrimPrefix(*text+"\n[An image was left out: "+reason+".]", "\n")
			} else {
				kept = append(kept, picture)
			}
		}
		*images = kept
	}
	if slices.ContainsFunc(message.Results, func(result llm.Result) bool { return len(result.Images) > 0 }) {
		message.Results = slices.Clone(message.Results)
		for i := range message.Results {
			filter(&message.Results[i].Text, &message.Results[i].Images)
		}
	}
	filter(&message.Text, &message.Images)
}
