package proof

func (p *prover) flags() []Flag { return nil }
