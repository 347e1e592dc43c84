package trigger

import "strings"

// Merge makes one request of several, which come oldest first. It keeps the
// last, which approves the newest text, with the instructions of all.
func Merge(acts []Trigger) Trigger {
	merged := acts[0]
	for _, later := range acts[1:] {
		if merged.Instruction != later.Instruction {
			later.Instruction = strings.TrimSpace(merged.Instruction + "\n\n" + later.Instruction)
		}
		if merged.ReviewID != 0 || later.ReviewID != 0 || merged.ThreadID != 0 || later.ThreadID != 0 {
			// Either may be about one thread only; together they are about all.
			later.ReviewID, later.ThreadID, later.CommentID = 0, 0, 0
		}
		merged = later
	}
	return merged
}
