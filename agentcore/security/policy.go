package security

import "fmt"

// Mode says when a Policy asks for confirmation.
type Mode string

// The modes.
const (
	ModeNever  Mode = "never"
	ModeAlways Mode = "always"
	ModeRisky  Mode = "risky"
)

// Policy says which calls need confirmation. The zero Policy is not valid,
// and confirms everything.
type Policy struct {
	Mode Mode `json:"mode"`
	// Threshold is the lowest risk that ModeRisky confirms.
	Threshold Risk `json:"threshold,omitempty"`
}

// Never lets every call run.
func Never() Policy { return Policy{Mode: ModeNever} }

// Always confirms every call.
func Always() Policy { return Policy{Mode: ModeAlways} }

// Risky confirms the calls rated threshold or higher, and those of unknown risk.
func Risky(threshold Risk) Policy { return Policy{Mode: ModeRisky, Threshold: threshold} }

// Validate reports a mode or threshold that does not exist.
func (p Policy) Validate() error {
	switch p.Mode {
	case ModeNever, ModeAlways:
		if p.Threshold != "" {
			return fmt.Errorf("confirmation policy %q takes no threshold: remove it, or use mode risky", p.Mode)
		}
	case ModeRisky:
		if !p.Threshold.rated() {
			return fmt.Errorf("confirmation threshold %q: use low, medium or high", p.Threshold)
		}
	default:
		return fmt.Errorf("confirmation policy %q: use never, always or risky", p.Mode)
	}
	return nil
}

// Confirms reports whether a call of this risk must be confirmed before it runs.
func (p Policy) Confirms(risk Risk) bool {
	if p.Mode == ModeRisky && p.Threshold.rated() && risk.rated() {
		return risk.rank() >= p.Threshold.rank()
	}
	return p.Mode != ModeNever
}
