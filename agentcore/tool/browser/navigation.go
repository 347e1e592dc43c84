package browser

import (
	"context"
	"sync"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
)

// navigation follows the tab from page to page. Until a server answers, the
// page that is being left stays in view and looks settled.
type navigation struct {
	mu       sync.Mutex
	main     cdp.FrameID
	pages    int
	underWay chan struct{} // closed when the next page has come, or none will
}

func (n *navigation) notice(event any) {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch event := event.(type) {
	case *page.EventFrameStartedLoading:
		if event.FrameID == n.main && n.underWay == nil {
			n.underWay = make(chan struct{})
		}
	case *page.EventFrameNavigated:
		if event.Frame.ParentID == "" {
			n.main, n.pages = event.Frame.ID, n.pages+1
			n.end()
		}
	case *page.EventFrameStoppedLoading:
		if event.FrameID == n.main {
			n.end()
		}
	}
}

func (n *navigation) end() {
	if n.underWay != nil {
		close(n.underWay)
		n.underWay = nil
	}
}

// arrive waits for a page that is on its way, and returns how many have come.
func (n *navigation) arrive(ctx context.Context) int {
	n.mu.Lock()
	underWay := n.underWay
	n.mu.Unlock()
	if underWay != nil {
		select {
		case <-underWay:
		case <-ctx.Done():
		}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.pages
}
