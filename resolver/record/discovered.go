package record

// Discovered is a set-up and a check that a model found, and with which the bot has seen a test pass on the base.
type Discovered struct {
	Setup string `json:"setup"`
	Check string `json:"check"`
}

// Topic implements Fact.
func (Discovered) Topic() string { return "discovered" }
