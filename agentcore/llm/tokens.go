package llm

// The estimate errs high: prose averages four bytes a token and code a little
// over three, and providers scale a picture down to about this many tokens.
const (
	bytesPerToken  = 3
	tokensPerImage = 1600
	tokensPerPart  = 8 // the framing of a message, call, result or tool
)

// EstimateTokens returns a cheap, high guess at the size of a request's prompt.
// It looks only at lengths, so its cost does not grow with the size of the text.
// It leaves out Natives, whose bytes are mostly signatures and not tokens.
func EstimateTokens(request Request) int {
	tokens := textTokens(len(request.System))
	for _, tool := range request.Tools {
		tokens += tokensPerPart + textTokens(len(tool.Name)+len(tool.Description)+len(tool.Schema))
	}
	for i := range request.Messages {
		tokens += request.Messages[i].EstimateTokens()
	}
	return tokens
}

// EstimateTokens returns this message's share of [EstimateTokens].
func (m Message) EstimateTokens() int {
	size := len(m.Text)
	parts := 1 + len(m.Calls) + len(m.Results)
	images := len(m.Images)
	for _, call := range m.Calls {
		size += len(call.Name) + len(call.Arguments)
	}
	for _, result := range m.Results {
		size += len(result.Text)
		images += len(result.Images)
	}
	return textTokens(size) + parts*tokensPerPart + images*tokensPerImage
}

func textTokens(size int) int { return (size + bytesPerToken - 1) / bytesPerToken }
