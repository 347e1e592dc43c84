package github

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // for DecodeConfig
	_ "image/jpeg"
	_ "image/png"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
)

// These keep a request within what every model provider accepts.
const (
	maxImages         = 10
	maxAllImages      = 15_000_000
	attachmentTimeout = 20 * time.Second
)

const uuidLength = 36

// Image is a picture attached to a post.
type Image struct {
	URL       string // as the text has it
	MediaType string // sniffed from the content
	Data      []byte
}

// images fetches those that posts show. The addresses of private ones expire
// within minutes of reading the posts.
func (c *Client) images(ctx context.Context, posts []Post) (images []Image, skipped []Unread) {
	fetched, skipped := readFirst(ctx, attachmentsOf(posts), maxImages, "images", c.fetchImage)
	total := 0
	for _, each := range fetched {
		if total += len(each.Data); total > maxAllImages {
			skipped = append(skipped, Unread{each.URL, fmt.Sprintf("the images together exceed %d MB", maxAllImages/1_000_000)})
		} else {
			images = append(images, each)
		}
	}
	return images, skipped
}

// attachment is an image's address in a text, and all those in the text's HTML.
type attachment struct {
	written  string
	rendered []string
}

func (a attachment) String() string { return a.written }

// attachmentsOf takes the list from the text, which may have been turned back to
// an approved version, and only the signatures from the present HTML.
func attachmentsOf(posts []Post) []attachment {
	var all []attachment
	seen := map[string]bool{}
	for _, post := range posts {
		if !strings.Contains(post.Body, "![") && !strings.Contains(strings.ToLower(post.Body), "<img") {
			continue
		}
		rendered := markdown.Images("<div>" + strings.ReplaceAll(post.BodyHTML, "\n", " "))
		for _, written := range markdown.Images(markdown.Visible(post.Body)) {
			if !seen[written] {
				seen[written] = true
				all = append(all, attachment{written, rendered})
			}
		}
	}
	return all
}

// address prefers a signed address that holds the upload's id.
func (a attachment) address() string {
	id := strings.TrimSuffix(path.Base(a.written), path.Ext(a.written))
	for _, address := range a.rendered {
		u, err := url.Parse(address)
		if err == nil && u.RawQuery != "" && len(id) >= uuidLength && strings.Contains(u.Path, id) {
			return address
		}
	}
	return a.written
}

func (c *Client) fetchImage(ctx context.Context, a attachment) (Image, error) {
	ctx, cancel := context.WithTimeout(ctx, attachmentTimeout)
	defer cancel()
	body, err := download(ctx, a.address(), attachmentTransport{c})
	if err != nil {
		return Image{}, err
	}
	defer body.Close()
	data, err := io.ReadAll(io.LimitReader(body, llm.MaxImageBytes+1))
	if err != nil {
		return Image{}, err
	}
	mediaType, err := sniffImage(data)
	if err != nil {
		return Image{}, err
	}
	return Image{URL: a.written, MediaType: mediaType, Data: data}, nil
}

func sniffImage(data []byte) (mediaType string, err error) {
	mediaType = http.DetectContentType(data)
	switch size, _, err := image.DecodeConfig(bytes.NewReader(data)); {
	case !slices.Contains(llm.ImageTypes(), mediaType):
		return "", errors.New("not a PNG, JPEG, GIF or WebP picture")
	case len(data) > llm.MaxImageBytes:
		return "", fmt.Errorf("larger than %.2f MB", llm.MaxImageBytes/1e6)
	case err != nil && !errors.Is(err, image.ErrFormat):
		return "", errors.New("damaged")
	case max(size.Width, size.Height) > llm.MaxImageSide:
		return "", fmt.Errorf("more than %d pixels on a side", llm.MaxImageSide)
	}
	return mediaType, nil
}
