package signin

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/access/directory"
	"portico/gateway/change"
	"portico/gateway/fault"
	"portico/gateway/input"
)

// The device flow (RFC 8628) signs in a command line whose user has their browser on another machine.
const (
	// DeviceLifetime is short, as it is all the time there is to talk someone into typing a stranger's code.
	DeviceLifetime     = 5 * time.Minute
	DevicePollInterval = 2 * time.Second

	purposeDevice = "device"
	// userCodeLetters spell no word, and hold no pair that is easily confused (RFC 8628, section 6.1).
	userCodeLetters = "BCDFGHJKLMNPQRSTVWXZ"
	userCodeLength  = 8
	// These are allowed in one window of the throttle.
	deviceRequestsFromHere = 60
	wrongCodesOfUser       = 10
)

var (
	errBadDeviceCode = InvalidGrant.Refuse("The device code is unknown or used. Run portico auth again.")
	errBadUserCode   = fault.Invalid("code",
		"This code is wrong, expired or already answered. Check it against your terminal, or run portico auth again.")
)

// DeviceCodes are the secret that a command line polls with, and the code that its user types.
type DeviceCodes struct{ Device, User string }

// DeviceRequest is what a user is asked to approve.
type DeviceRequest struct {
	Code string
	// User is the signed-in user, in the tenant that was asked for.
	User      *access.Principal
	Scopes    []string
	Address   string
	CreatedAt time.Time
	// Elsewhere says that it came from another address than the browser's.
	Elsewhere bool

	hash []byte
}

// BeginDevice stores a request for anyone who asks. It tells nobody whether the tenant exists.
func (s *Service) BeginDevice(ctx context.Context, tenant string, scopes []string, from Browser) (DeviceCodes, error) {
	if directory.CheckScopes(&scopes, nil, access.AllScopes) != nil || slices.Contains(scopes, access.ScopeSCIM) {
		return DeviceCodes{}, InvalidScope.Refuse("Ask for the scope a2a, admin or both.")
	}
	if input.Name("tenant", &tenant) != nil {
		return DeviceCodes{}, InvalidRequest.Refuse("The tenant is not a name.")
	}
	codes, now := DeviceCodes{Device: access.NewSecret(""), User: newUserCode()}, db.Now()
	return codes, s.DB.Tx(ctx, func(ctx context.Context) error {
		if err := s.Throttle(ctx, "device"+from.Network(), deviceRequestsFromHere, "sign-ins from this address"); err != nil {
			return err
		}
		return s.DB.CreateDeviceRequest(ctx, db.DeviceRequest{
			Hash: access.HashOf(codes.Device), UserCode: codes.User, Tenant: tenant, Scopes: db.JSON[[]string]{V: scopes},
			Address: from.Address, CreatedAt: now, ExpiresAt: db.At(now.Add(DeviceLifetime)),
		}, db.At(now.Add(-DeviceLifetime)))
	})
}

func newUserCode() string {
	var letters []byte
	for len(letters) < userCodeLength {
		if letter := rand.Text()[0]; strings.IndexByte(userCodeLetters, letter) >= 0 {
			letters = append(letters, letter)
		}
	}
	return spellUserCode(string(letters))
}

// spellUserCode gives the one spelling of a code, such as WDJB-MJHT, however it was typed.
func spellUserCode(typed string) string {
	groups := strings.FieldsFunc(strings.ToUpper(typed), func(r rune) bool { return !unicode.IsLetter(r) })
	letters := strings.Join(groups, "")
	if len(letters) != userCodeLength {
		return ""
	}
	return letters[:userCodeLength/2] + "-" + letters[userCodeLength/2:]
}

// FindDeviceRequest finds the request whose code a signed-in user has typed. Wrong codes are throttled.
func (s *Service) FindDeviceRequest(
	ctx context.Context, p *access.Principal, typed string, from Browser,
) (none DeviceRequest, _ error) {
	attempts := "device code " + p.ID
	if err := s.Throttle(ctx, attempts, wrongCodesOfUser, "wrong codes"); err != nil {
		return none, err
	}
	row, err := s.DB.FindWaitingDeviceRequest(ctx, spellUserCode(typed))
	if err != nil {
		return none, db.WhenAbsent(err, errBadUserCode)
	}
	if err := s.DB.UncountAttempt(ctx, attempts); err != nil {
		return none, err
	}
	user, err := s.Access.InTenant(ctx, p, row.Tenant)
	return DeviceRequest{
		Code: row.UserCode, User: user, Scopes: row.Scopes.V, Address: row.Address, CreatedAt: row.CreatedAt.Time,
		Elsewhere: attemptsFrom(row.Address) != from.Network(), hash: row.Hash,
	}, err
}

// ApproveDevice lets the command line collect a one-hour token at its next poll.
func (s *Service) ApproveDevice(ctx context.Context, request DeviceRequest) error {
	if err := directory.CheckScopes(&request.Scopes, nil, request.User.Scopes); err != nil {
		return err
	}
	return s.answerDevice(ctx, request, "device-sign-in.approve", func(ctx context.Context) error {
		if err := s.DB.SpendDeviceRequest(ctx, request.hash); err != nil {
			return err
		}
		details := db.CodeDetails{TenantID: request.User.Tenant.ID, Scopes: request.Scopes}
		return s.DB.Create(ctx, db.Code{
			Hash: request.hash, Purpose: purposeDevice, UserID: db.Ref(request.User.ID),
			Details: db.JSON[db.CodeDetails]{V: details}, ExpiresAt: db.At(time.Now().Add(commandLineCodeLife)),
		})
	})
}

// DeclineDevice ends the request for good.
func (s *Service) DeclineDevice(ctx context.Context, request DeviceRequest) error {
	return s.answerDevice(ctx, request, "device-sign-in.decline", func(ctx context.Context) error {
		return s.DB.DeclineDeviceRequest(ctx, request.hash)
	})
}

// answerDevice stores an answer with an audit entry that says where the request came from.
func (s *Service) answerDevice(
	ctx context.Context, request DeviceRequest, action string, write func(context.Context) error,
) error {
	asked := struct {
		Address string   `json:"address"`
		Scopes  []string `json:"scopes"`
	}{request.Address, request.Scopes}
	return db.WhenAbsent(s.DB.Tx(ctx, func(ctx context.Context) error {
		if err := write(ctx); err != nil {
			return err
		}
		return s.Hub.Audit(ctx, request.User.Actor(),
			change.Entry{TenantID: request.User.Tenant.ID, Action: action, Object: request.User.Name, After: asked})
	}), errBadUserCode)
}

// IssueDeviceToken answers a poll: with the token, once, if the request was approved.
func (s *Service) IssueDeviceToken(ctx context.Context, secret string) (directory.Token, error) {
	// Approval turns the request into a code, so in this order one of the two is found.
	hash := access.HashOf(secret)
	request, err := s.DB.FindDeviceRequest(ctx, hash)
	if err == nil {
		return directory.Token{}, s.whyNotYet(ctx, request)
	} else if !errors.Is(err, db.ErrNotFound) {
		return directory.Token{}, err
	}
	code, err := s.DB.FindCode(ctx, purposeDevice, hash)
	if err != nil {
		return directory.Token{}, db.WhenAbsent(err, errBadDeviceCode)
	}
	return s.collectToken(ctx, code)
}

func (s *Service) whyNotYet(ctx context.Context, request db.DeviceRequest) error {
	switch {
	case request.Declined:
		return AccessDenied.Refuse("The sign-in was declined in the browser.")
	case time.Now().After(request.ExpiresAt.Time):
		return ExpiredToken.Refuse("The sign-in was not approved in time. Run portico auth again.")
	case time.Since(request.PolledAt.Time) < DevicePollInterval/2:
		return SlowDown.Refuse("Ask less often.")
	}
	if err := s.DB.NoteDevicePoll(ctx, request.Hash); err != nil {
		return err
	}
	return AuthorizationPending.Refuse("The user has not answered yet.")
}
