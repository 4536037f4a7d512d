// Package policy holds what administrators set for everyone: the guardrails of a tenant
// and of its folders, a cap on tokens, and the switches for workspaces and passwords.
package policy

import (
	"context"
	"errors"
	"reflect"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/access/directory"
	"portico/gateway/access/signin"
	"portico/gateway/change"
	"portico/gateway/guardrail"
	"portico/gateway/status"
)

// Service reads and changes policies. The packages that obey one read it from the tenant's or the folder's row.
type Service struct {
	DB        *db.DB
	Hub       *change.Hub
	Access    *access.Service
	Directory *directory.Service
	SignIn    *signin.Service
	Guardrail *guardrail.Service

	// guarded has a tenant's layer and those of its folders, by its id.
	guarded *change.Cache[string, []guardrail.Layer]
}

// New returns the service.
func New(signIn *signin.Service, guardrails *guardrail.Service) *Service {
	s := &Service{
		DB: signIn.DB, Hub: signIn.Hub, Access: signIn.Access, Directory: signIn.Directory, SignIn: signIn,
		Guardrail: guardrails,
	}
	s.guarded = change.NewCache(s.Hub, s.loadGuarded)
	return s
}

// checkRules gives the rules that are to replace a layer's, as they are shown and as they are stored.
func (s *Service) checkRules(
	ctx context.Context, p *access.Principal, stored guardrail.Layer, rules []guardrail.Rule,
) (checked []guardrail.Rule, encoded string, err error) {
	if !reflect.DeepEqual(rules, stored.Rules) {
		if rules, err = s.Guardrail.Check(ctx, p, stored.From, rules, stored.Rules); err != nil {
			return nil, "", err
		}
	}
	encoded, err = guardrail.Stored(rules)
	return append([]guardrail.Rule{}, rules...), encoded, err
}

// seesRules reports whether a principal may read the guardrails that run before those of a folder's agents.
func seesRules(p *access.Principal, folder *access.Folder) bool {
	return p.Can(folder, access.AgentsView) || p.Can(folder, access.AgentsEdit) || p.Can(folder, access.AgentsCreate)
}

// Inherited gives the guardrails that run before those of a folder's agents, or none to a mere member.
func (s *Service) Inherited(ctx context.Context, p *access.Principal, folderKey string) ([]guardrail.Layer, error) {
	folder, err := s.Access.Authorize(ctx, p, folderKey, access.FolderAccess)
	if err != nil || !seesRules(p, folder) {
		return nil, err
	}
	return s.Guardrail.Inherited(ctx, folder)
}

// Troubles lists the judges of a tenant and of its folders whose model is down. It checks no permission.
func (s *Service) Troubles(ctx context.Context, tenantID string) ([]status.Trouble, error) {
	all, err := s.guarded.Get(ctx, tenantID)
	var troubles []status.Trouble
	for _, layer := range all {
		about := status.Trouble{Key: "policy/" + layer.From.ID, Name: "Policy of the tenant", Page: "/admin/policy"}
		if layer.Of == guardrail.OfFolder {
			about.Name, about.Page = "Folder "+layer.From.Name, "/folders/"+layer.From.Key+"/guardrails"
			about.Folder, about.Needs = layer.From, access.AgentsView
		}
		troubles = append(troubles, s.Guardrail.Troubles(about, layer.From, layer.Rules)...)
	}
	return troubles, err
}

func (s *Service) loadGuarded(ctx context.Context, tenantID string) ([]guardrail.Layer, error) {
	tenant, tenantErr := s.Access.TenantByID(ctx, tenantID)
	folders, foldersErr := s.DB.ListGuardedFolders(ctx, tenantID)
	layer, err := guardrail.TenantLayer(tenant)
	layers, mistakes := []guardrail.Layer{layer}, []error{tenantErr, foldersErr, err}
	for _, folder := range folders {
		layer, err := guardrail.FolderLayer(&folder)
		layers, mistakes = append(layers, layer), append(mistakes, err)
	}
	return layers, errors.Join(mistakes...)
}
