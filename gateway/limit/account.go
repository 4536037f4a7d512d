package limit

import "time"

const (
	// slowAfter is how long a reply waits for room, and another has been on its way
	// to its caller, before the second gives way to the first.
	slowAfter = 2 * time.Second
	// interruptEvery lets one interrupted call free its memory before the next is chosen.
	interruptEvery = 100 * time.Millisecond
)

// Account is what one call holds of the budget.
type Account struct {
	Request, Reply Share
	// Rewriting covers the copies that screening and translating make.
	Rewriting Share
	// Loaded covers what the call reads from Portico's own database, which burdens no agent.
	Loaded Share

	delivering bool
}

// Account opens an empty account for a call.
func (m *Memory) Account(caller, agent string) Account {
	bodies, copies := holder{caller, callerBodies}, holder{caller, callerCopies}
	return Account{
		Request:   Share{memory: m, caller: bodies, agent: holder{agent, agentRequests}},
		Reply:     Share{memory: m, caller: bodies, agent: holder{agent, agentReplies}},
		Rewriting: Share{memory: m, caller: copies, agent: holder{agent, agentCopies}},
		Loaded:    Share{memory: m, caller: copies},
	}
}

// IsOpen is false for the zero Account.
func (a *Account) IsOpen() bool { return a.Request.memory != nil }

// Release empties every share.
func (a *Account) Release() {
	for _, share := range a.shares() {
		share.Release()
	}
}

func (a *Account) shares() [4]*Share {
	return [...]*Share{&a.Request, &a.Reply, &a.Rewriting, &a.Loaded}
}

// Interrupter is a write to a caller. Interrupt makes it fail, without blocking.
// It is called from another goroutine, and never after EndDelivery.
type Interrupter interface{ Interrupt() }

type delivery struct {
	write Interrupter
	began time.Time
}

// BeginDelivery says that the call now waits for its caller to read. What it holds
// then counts against that caller alone, and is interrupted if it keeps another
// caller's reply from the last of the budget.
func (a *Account) BeginDelivery(write Interrupter) {
	if a.delivering = a.Request.size+a.Reply.size+a.Rewriting.size+a.Loaded.size > 0; !a.delivering {
		return
	}
	m := a.Request.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, share := range a.shares() {
		share.leaveAgent()
	}
	m.deliveries[a] = delivery{write, time.Now()}
}

// EndDelivery says that the write has returned.
func (a *Account) EndDelivery() {
	if m := a.Request.memory; a.delivering {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.deliveries, a)
		a.delivering = false
	}
}

// isDeliveringTo needs the lock.
func (m *Memory) isDeliveringTo(caller string) bool {
	for account := range m.deliveries {
		if account.Reply.caller.id == caller {
			return true
		}
	}
	return false
}

// interruptSlowest ends one slow delivery of the caller who holds the most. It needs the lock.
func (m *Memory) interruptSlowest(spared string) {
	if time.Since(m.lastInterrupt) < interruptEvery {
		return
	}
	m.lastInterrupt = time.Now()
	var chosen *Account
	var most int64
	for account, delivery := range m.deliveries {
		held := m.held.by[account.Reply.caller] + m.held.by[account.Loaded.caller]
		if account.Reply.caller.id != spared && time.Since(delivery.began) >= slowAfter && held > most {
			chosen, most = account, held
		}
	}
	if chosen != nil {
		m.deliveries[chosen].write.Interrupt()
		delete(m.deliveries, chosen)
	}
}
