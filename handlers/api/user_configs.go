package api

import (
	"cmp"
	"context"

	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/credential"
	"portico/gateway/credential/connection"
)

// UserConfigPath is embedded by the input of a route for one principal's configuration.
type UserConfigPath struct {
	InFolder
	Slug        string `path:"slug"`
	PrincipalID string `path:"principalId" doc:"A user's or an app's id, or me."`
}

type userConfigListInput struct {
	InFolder
	Slug string `path:"slug"`
	change.Page
}

type userConfigInput struct {
	UserConfigPath
	Body connection.Choice
}

func (a *API) userConfigRoutes() {
	const path = "/folders/{key}/agents/{slug}/user-configs"
	route(a, "GET "+path, "List user configurations", a.listUserConfigs)
	route(a, "GET "+path+"/{principalId}", "Get user configuration", a.findUserConfig)
	route(a, "PUT "+path+"/{principalId}", "Set user configuration", a.setUserConfig)
	routeEmpty(a, "DELETE "+path+"/{principalId}", "Delete user configuration",
		func(ctx context.Context, p *access.Principal, in *UserConfigPath) error {
			_, err := a.setUserConfig(ctx, p, &userConfigInput{UserConfigPath: *in})
			return err
		})
}

func (a *API) listUserConfigs(ctx context.Context, p *access.Principal, in *userConfigListInput) (change.List[credential.UserConfig], error) {
	agent, err := a.Registry.CredentialsOf(ctx, p, in.FolderKey, in.Slug)
	if err != nil {
		return change.List[credential.UserConfig]{}, err
	}
	return a.Credential.ListUserConfigs(ctx, p, agent, in.Page)
}

func (a *API) findUserConfig(ctx context.Context, p *access.Principal, in *UserConfigPath) (credential.UserConfig, error) {
	agent, err := a.Registry.CredentialsOf(ctx, p, in.FolderKey, in.Slug)
	if err != nil {
		return credential.UserConfig{}, err
	}
	return a.Credential.FindUserConfig(ctx, p, agent, in.principal(p))
}

func (a *API) setUserConfig(ctx context.Context, p *access.Principal, in *userConfigInput) (credential.UserConfig, error) {
	agent, err := a.Registry.CredentialsOf(ctx, p, in.FolderKey, in.Slug)
	if err != nil {
		return credential.UserConfig{}, err
	}
	return a.Credential.SetUserConfig(ctx, p, agent, in.principal(p), *cmp.Or(in.Body.ConnectionID, new("")))
}

func (in UserConfigPath) principal(caller *access.Principal) string {
	if in.PrincipalID == "me" {
		return caller.ID
	}
	return in.PrincipalID
}
