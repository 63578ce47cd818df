package testbed

import "fmt"

// numbering checks that one instance of a listener counts its pages and events without a gap or a repeat.
type numbering struct {
	instance  string
	page, seq uint64
	// anyPage and anySeq accept any first number, where otherwise it is 1.
	anyPage, anySeq bool
}

func (n *numbering) check(page Page) error {
	if page.Instance == "" || n.instance != "" && page.Instance != n.instance {
		return fmt.Errorf("page %d has instance %q after %q", page.Page, page.Instance, n.instance)
	}
	if !n.anyPage && page.Page != n.page+1 {
		return fmt.Errorf("page %d follows page %d", page.Page, n.page)
	}
	n.instance, n.page, n.anyPage = page.Instance, page.Page, false
	for _, event := range page.Events {
		if !n.anySeq && event.Seq != n.seq+1 {
			return fmt.Errorf("seq %d follows seq %d, on page %d", event.Seq, n.seq, page.Page)
		}
		n.seq, n.anySeq = event.Seq, false
	}
	return nil
}
