// Package security decides whether a tool call may run. An Analyzer assesses
// the risk of a call; a Policy says which risks need confirmation.
package security

// Risk rates a call.
type Risk string

// The ratings. The empty Risk is an analyzer that has no opinion.
const (
	Low     Risk = "low"
	Medium  Risk = "medium"
	High    Risk = "high"
	Unknown Risk = "unknown"
)

// Action is what a tool call would do, as its tool describes it.
type Action struct {
	Tool string
	// Root is the workspace's root, and Dir the folder that Command starts in.
	Root, Dir string
	// Command is the shell text that the call would run, if any.
	Command string
	// Reads and Writes are the paths that the call names, absolute or from Root.
	Reads, Writes []string
	// Claimed is the model's own rating, if it gave one.
	Claimed Risk
}

// Assessment is a rating and the reason for it.
type Assessment struct {
	Risk Risk `json:"risk,omitempty"`
	// Rule is the stable name of the rule that set the rating.
	Rule string `json:"rule,omitempty"`
	// Reason says what is wrong and a safer way, for the model to read.
	Reason string `json:"reason,omitempty"`
}

// Analyzer assesses actions.
type Analyzer interface {
	Assess(action Action) Assessment
}
