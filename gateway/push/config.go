package push

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"golang.org/x/net/http/httpguts"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/agent"
	"portico/gateway/credential/secret"
	"portico/gateway/fault"
	"portico/gateway/input"
	"portico/gateway/wire"
)

// CallbackPath is below the public URL, and is followed by a configuration's id.
const CallbackPath = "/push_/"

const (
	maxPerTask = 10
	maxName    = 256
	maxToken   = 8 << 10
	// maxTaskID keeps an id within what PostgreSQL can index.
	maxTaskID = 2048
)

// config is a row with what is sealed in it.
type config struct {
	db.PushConfig
	values
}

// values are what is sealed of a configuration.
type values struct {
	URL, Token string
	Auth       *a2a.PushAuthInfo
	// Version is the caller's.
	Version wire.Version
	// Header is sent with Portico's own calls about the task.
	Header http.Header
	// Secret is what the agent proves its notifications with. It is empty if the agent has no callback.
	Secret string
	// ContextID is the conversation that the send named, if any.
	ContextID string
	// Target is the instance of the agent that the message went to, if it has several.
	Target string
	// Joined says that the task may have begun before the configuration did.
	Joined bool
	// Groups are those of the caller's JWT, which may be all that lets them reach the agent.
	Groups access.GroupClaim
	// Exchanged recognizes the tokens that were got for the caller and sent to the task. They are stored nowhere.
	Exchanged []secret.Fingerprint
}

func (s *Service) open(row db.PushConfig) (config, error) {
	c := config{PushConfig: row}
	err := s.db.Unseal(db.PushConfigsTable, row.ID, row.Sealed, &c.values)
	return c, err
}

func (s *Service) find(ctx context.Context, id string) (config, error) {
	row, err := s.db.FindPushConfig(ctx, id)
	if err != nil {
		return config{}, err
	}
	return s.open(row)
}

func (s *Service) list(ctx context.Context, agentID, taskID, principalID string) ([]config, error) {
	if !isStorable(taskID, maxTaskID) {
		return nil, wire.ErrTaskNotFound
	}
	rows, err := s.db.ListPushConfigs(ctx, agentID, taskID, principalID)
	configs := make([]config, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		configs[i], err = s.open(rows[i])
	}
	return configs, err
}

// shown is the configuration as its caller gave it.
func (c config) shown() *a2a.PushConfig {
	return &a2a.PushConfig{TaskID: a2a.TaskID(c.TaskID), ID: c.Name, URL: c.URL, Token: c.Token, Auth: c.Auth}
}

// callback is what the agent gets in its place. The secret is there twice, as SDKs differ in which they send.
func (s *Service) callback(c config) *a2a.PushConfig {
	return &a2a.PushConfig{
		TaskID: a2a.TaskID(c.TaskID), ID: c.ID, URL: s.deps.Public.JoinPath(CallbackPath, c.ID).String(),
		Token: c.Secret, Auth: &a2a.PushAuthInfo{Scheme: "Bearer", Credentials: c.Secret},
	}
}

// draft checks what a caller asks for, and gives the configuration that is not stored yet.
func (s *Service) draft(ctx context.Context, a *agent.Agent, call *agent.Call, asked *a2a.PushConfig) (config, error) {
	address, err := input.URL("url", &asked.URL)
	if err != nil {
		return config{}, invalid("The push configuration cannot be used. %s", fault.From(err).Message)
	}
	if err := checkValues(asked); err != nil {
		return config{}, err
	}
	if !a.Policy.ListsOrigin(address) && s.deps.Egress.IsPrivate(ctx, address.Hostname()) {
		return config{}, invalid("The push URL is not a public address, so its origin must be in the agent's " +
			"pushOrigins. Ask for it to be added.")
	}
	now := db.Now()
	c := config{
		db.PushConfig{
			ID: rand.Text(), TenantID: call.Folder.TenantID, AgentID: a.ID, PrincipalID: call.Principal.ID,
			TaskID: string(asked.TaskID), Name: asked.ID, CreatedAt: now, PushProgress: db.PushProgress{ChangedAt: now},
		},
		values{
			URL: asked.URL, Token: asked.Token, Auth: asked.Auth, Version: call.Request.Spoken.Version(),
			ContextID: call.Request.ContextID, Target: call.Target, Joined: asked.TaskID != "",
			Groups: call.Principal.GroupClaim(),
		},
	}
	if notifier, ok := a.Backend.(agent.Notifier); ok {
		if c.Header = notifier.Forwarded(call); notifier.PostsTo(ctx, s.deps.Public.Hostname()) {
			c.Secret = rand.Text()
		}
	}
	return c, nil
}

func checkValues(asked *a2a.PushConfig) error {
	auth := cmp.Or(asked.Auth, &a2a.PushAuthInfo{})
	switch {
	case asked.ID != "" && !isStorable(asked.ID, maxName):
		return invalid("A push configuration's id is printable text of at most %d bytes.", maxName)
	case !fitsHeader(asked.Token) || !fitsHeader(auth.Credentials):
		return invalid("A push token or credential is one line of at most %d bytes, as it is sent in a header.", maxToken)
	case auth.Scheme != "" && (len(auth.Scheme) > maxName || !httpguts.ValidHeaderFieldName(auth.Scheme)):
		return invalid("A push authentication scheme is one word, such as Bearer.")
	}
	return nil
}

func fitsHeader(value string) bool {
	return len(value) <= maxToken && httpguts.ValidHeaderFieldValue(value)
}

func isStorable(id string, most int) bool {
	return id != "" && len(id) <= most && utf8.ValidString(id) && !strings.ContainsFunc(id, unicode.IsControl)
}

func invalid(format string, args ...any) error {
	return wire.Errorf(wire.CodeInvalidParams, format, args...)
}

// placeAmong names the configuration, and gives the one of its task that it replaces, if any.
// A client that repeats its configuration in each message, without an id, so keeps just one.
func (c *config) placeAmong(others []config) *config {
	at := slices.IndexFunc(others, func(other config) bool {
		return other.Name == c.Name || c.Name == "" && other.URL == c.URL
	})
	if at >= 0 {
		c.Name = others[at].Name
		return &others[at]
	}
	// The official Python and JavaScript SDKs give a task's first configuration the task's id.
	if c.Name == "" && !slices.ContainsFunc(others, func(other config) bool { return other.Name == c.TaskID }) {
		c.Name = c.TaskID
	}
	c.Name = cmp.Or(c.Name, db.NewID())
	return nil
}

// save stores a draft. One that replaces another takes over its row and its callback.
func (s *Service) save(ctx context.Context, c *config) (isNew bool, err error) {
	err = s.db.Tx(ctx, func(ctx context.Context) error {
		replaced, err := s.makeRoom(ctx, c)
		if err != nil {
			return err
		}
		if isNew = replaced == nil; isNew {
			if c.Sealed, err = s.db.Seal(db.PushConfigsTable, c.ID, c.values); err != nil {
				return err
			}
			return s.db.Create(ctx, c.PushConfig)
		}
		c.PushConfig, c.Secret = replaced.PushConfig, cmp.Or(replaced.Secret, c.Secret)
		replaced.remember(c.Exchanged)
		c.Exchanged = replaced.Exchanged
		if err := s.reseal(ctx, *c); err != nil {
			return err
		}
		return s.deliveries.Hurry(ctx, c.queue())
	})
	return isNew, err
}

func (s *Service) makeRoom(ctx context.Context, c *config) (replaced *config, err error) {
	if c.TaskID == "" {
		return nil, nil
	}
	others, err := s.lockAndList(ctx, *c)
	if err != nil {
		return nil, err
	}
	if replaced = c.placeAmong(others); replaced == nil && len(others) >= maxPerTask {
		return nil, invalid("A task takes %d push configurations at most. Delete one, or give its id.", maxPerTask)
	}
	return replaced, nil
}

// lockAndList gives the other configurations that the same caller has for the task.
func (s *Service) lockAndList(ctx context.Context, c config) ([]config, error) {
	if err := s.db.LockCaller(ctx, c.PrincipalID); err != nil {
		return nil, err
	}
	others, err := s.list(ctx, c.AgentID, c.TaskID, c.PrincipalID)
	return slices.DeleteFunc(others, func(other config) bool { return other.ID == c.ID }), err
}

func (s *Service) reseal(ctx context.Context, c config) error {
	sealed, err := s.db.Seal(db.PushConfigsTable, c.ID, c.values)
	if err != nil {
		return err
	}
	return s.db.ResealPushConfig(ctx, c.ID, sealed)
}

// bind gives a configuration that came in a send the task that the agent turned out to use.
// The message has been sent by now, so where there is no room the oldest configuration makes way.
func (s *Service) bind(ctx context.Context, c config, taskID string) error {
	return s.db.Tx(ctx, func(ctx context.Context) error {
		c.TaskID = taskID
		others, err := s.lockAndList(ctx, c)
		if err != nil {
			return err
		}
		replaced := c.placeAmong(others)
		if replaced == nil && len(others) >= maxPerTask {
			replaced = &others[0]
		}
		if replaced != nil {
			err = s.db.RetirePushConfig(ctx, replaced.ID)
		}
		if err != nil {
			return err
		}
		return s.db.BindPushConfig(ctx, c.ID, taskID, c.Name)
	})
}
