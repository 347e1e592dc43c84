package report

import (
	"encoding/base64"
	"html/template"
	"slices"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

// maxPageImages bounds the bytes of a page's images, since a live page is fetched again at each step.
const maxPageImages = 8 << 20

// withLatestImages returns a timeline that keeps only as many of its last images as fit a page.
func withLatestImages(timeline []Entry) []Entry {
	timeline = slices.Clone(timeline)
	size := 0
	for i, entry := range slices.Backward(timeline) {
		for _, image := range entry.Images {
			size += len(image.Data)
		}
		if size > maxPageImages && len(entry.Images) > 0 {
			timeline[i].Images = nil
			timeline[i].Output += "\nIts image is in the log only, since the page holds the latest."
		}
	}
	return timeline
}

// imageURL holds an image itself. It is empty for a type that could hold a script, such as SVG.
func imageURL(image llm.Image) template.URL {
	if !slices.Contains(llm.ImageTypes(), image.MediaType) {
		return ""
	}
	return template.URL("data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data))
}
