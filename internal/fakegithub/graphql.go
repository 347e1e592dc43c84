package fakegithub

func (c *call) serveGraphQL() error { return notFound() }
