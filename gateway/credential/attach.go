package credential

import (
	"context"

	"portico/gateway/access"
	"portico/gateway/credential/connection"
	"portico/gateway/each"
	"portico/gateway/fault"
)

// Offer is a connection that a principal could attach.
type Offer struct {
	ID, Name   string
	FolderName string
	Origin     string
	// Template says that users can connect their own accounts through it.
	Template bool
}

const forAgentsOnly = "%q exchanges a caller's token, so only a remote agent can use it. Choose another connection."

// CheckAttach is CheckDefault for something that is not called as a caller, such as a model or a webhook.
func (s *Service) CheckAttach(
	ctx context.Context, p *access.Principal, folder *access.Folder, field, connectionID string, to ...Destination,
) error {
	if err := s.CheckDefault(ctx, p, folder, field, connectionID, to...); err != nil || connectionID == "" {
		return err
	}
	l, err := s.Connections.Link(ctx, connectionID)
	if l.PerCaller() {
		return fault.Invalid(field, forAgentsOnly, l.Row.Name)
	}
	return err
}

// CheckDefault reports whether a principal may make a connection the default of
// something in folder that sends it to the given destinations. It must be
// shared, and takes Connections.View in its own folder. An empty id passes.
func (s *Service) CheckDefault(ctx context.Context, p *access.Principal, folder *access.Folder, field, connectionID string, to ...Destination) error {
	if connectionID == "" {
		return nil
	}
	l, err := s.Connections.Attachable(ctx, p, folder, field, connectionID, to)
	if err == nil && l.Personal() {
		return fault.Invalid(field, "%q is personal, so others cannot use it. Choose one of a folder's shared connections.", l.Row.Name)
	}
	return err
}

// CheckTemplate is CheckDefault for the OAuth client through which an agent's
// users connect their own accounts.
func (s *Service) CheckTemplate(ctx context.Context, p *access.Principal, folder *access.Folder, field, connectionID string, to ...Destination) error {
	if connectionID == "" {
		return nil
	}
	l, err := s.Connections.Attachable(ctx, p, folder, field, connectionID, to)
	if err == nil && !l.CanBeTemplate() {
		return fault.Invalid(field, "Users connect through a shared connection of kind %s, and %q is not one.", connection.AuthorizationCode, l.Row.Name)
	}
	return err
}

// Offered lists the shared connections that a principal could attach to
// something in a folder, those of that folder first.
func (s *Service) Offered(ctx context.Context, p *access.Principal, folderKey string) ([]Offer, error) {
	folder, err := s.Access.Authorize(ctx, p, folderKey, access.FolderAccess)
	if err != nil {
		return nil, err
	}
	links, err := s.Connections.Visible(ctx, p)
	var near, far []Offer
	for _, l := range links {
		switch {
		case l.Personal(), l.SetAside:
		case l.Folder.ID == folder.ID:
			near = append(near, offerOf(l))
		default:
			far = append(far, offerOf(l))
		}
	}
	return append(near, far...), err
}

// OfferedToTenant lists the shared connections that a principal could attach to the tenant's own guardrails.
func (s *Service) OfferedToTenant(ctx context.Context, p *access.Principal) (offers []Offer, err error) {
	links, err := s.Connections.Visible(ctx, p)
	for _, l := range links {
		if !l.Personal() {
			offer := offerOf(l)
			offer.Name = offer.FolderName + "/" + offer.Name
			offers = append(offers, offer)
		}
	}
	return offers, err
}

// OfferedForStores lists the connections through which a principal could have an asset read.
func (s *Service) OfferedForStores(ctx context.Context, p *access.Principal) ([]Offer, error) {
	links, err := s.Connections.Visible(ctx, p)
	return each.Map(each.Where(links, (*connection.Link).CanReachStore), offerOf), err
}

func offerOf(l *connection.Link) Offer {
	return Offer{
		ID: l.Row.ID, Name: l.Row.Name, FolderName: l.Folder.Name, Origin: l.Bound.Origin, Template: l.CanBeTemplate(),
	}
}
