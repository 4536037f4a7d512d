package pipeline

// A step does one thing to a call, or refuses it. A call takes its steps in the
// order of this file, whichever door it came through, and is then recorded.
type step func(*call) error

var admission = []step{
	(*call).checkLoop,
	(*call).authenticate,
	(*call).authorize,
	(*call).checkConnections,
}

var cardSteps = []step{
	(*call).serveCard,
}

var remoteSteps = []step{
	(*call).limitRate,
	(*call).readEnvelope,
	(*call).chooseEndpoint,
	(*call).checkPush,
	(*call).checkOwnership,
	(*call).roomForRequest,
	(*call).screenRequest,
	(*call).resolveCredentials,
	(*call).send,
	(*call).passReply,
}

// A hosted agent keeps its conversations private itself, and needs no credentials.
var hostedSteps = []step{
	(*call).limitRate,
	(*call).readEnvelope,
	(*call).roomForRequest,
	(*call).screenRequest,
	(*call).askHosted,
	(*call).passReply,
}

// replySteps are what passReply does to a plain reply, and to each event of a stream.
var replySteps = []func(*call, *payload) error{
	(*call).inspect,
	(*call).roomForReply,
	(*call).hideSecrets,
	(*call).commitOwnership, // Even a reply that is then blocked may repeat an id.
	(*call).screenReply,
	(*call).deliver,
}

func (c *call) run() error {
	if err := c.take(admission); err != nil {
		return err
	}
	switch {
	case c.wantsCard:
		return c.take(cardSteps)
	case c.Hosted:
		return c.take(hostedSteps)
	}
	return c.take(remoteSteps)
}

func (c *call) take(steps []step) error {
	for _, step := range steps {
		if err := step(c); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) pass(p *payload) error {
	defer c.memory.Rewriting.Release()
	for _, step := range replySteps {
		if err := step(c, p); err != nil {
			return err
		}
	}
	return nil
}
