package report

import "github.com/issueresolver/issue-resolver/internal/text"

// taken lists the comments that steer the run. Its summary says what became of each.
func (r *Run) taken() string {
	var lines []string
	for _, steering := range r.steering {
		lines = append(lines, "Took "+steering.Link()+" for the model's next step.")
	}
	return bullets(text.Abridge(lines, maxListed))
}
