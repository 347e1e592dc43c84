package record

import "strings"

// Adding returns the outcome with one more sentence in its reason. The phrase begins with a small letter.
func (o Outcome) Adding(phrase string) Outcome {
	if o.Reason != "" {
		phrase = strings.TrimSuffix(o.Reason, ".") + ". " + strings.ToUpper(phrase[:1]) + phrase[1:]
	}
	o.Reason = phrase
	return o
}
