package api

import (
	"cmp"

	"portico/gateway/change"
	"portico/gateway/credential"
	"portico/gateway/credential/connection"
)

func (a *API) userConfigRoutes() {
	const path = "/folders/{key}/agents/{slug}/user-configs"
	route(a, "GET "+path, "List user configurations", a.listUserConfigs)
	route(a, "GET "+path+"/{principalId}", "Get user configuration", a.findUserConfig)
	route(a, "PUT "+path+"/{principalId}", "Set user configuration", a.setUserConfig)
	routeEmpty(a, "DELETE "+path+"/{principalId}", "Delete user configuration", func(c call) error {
		_, err := a.setUserConfig(c, &body[connection.Choice]{})
		return err
	})
}

func (a *API) listUserConfigs(c call, page *change.Page) (change.List[credential.UserConfig], error) {
	agent, err := a.Registry.CredentialsOf(c.ctx, c.p, c.folder, c.id)
	if err != nil {
		return change.List[credential.UserConfig]{}, err
	}
	return a.Credential.ListUserConfigs(c.ctx, c.p, agent, *page)
}

func (a *API) findUserConfig(c call, _ *none) (credential.UserConfig, error) {
	agent, err := a.Registry.CredentialsOf(c.ctx, c.p, c.folder, c.id)
	if err != nil {
		return credential.UserConfig{}, err
	}
	return a.Credential.FindUserConfig(c.ctx, c.p, agent, configured(c))
}

func (a *API) setUserConfig(c call, in *body[connection.Choice]) (credential.UserConfig, error) {
	agent, err := a.Registry.CredentialsOf(c.ctx, c.p, c.folder, c.id)
	if err != nil {
		return credential.UserConfig{}, err
	}
	return a.Credential.SetUserConfig(c.ctx, c.p, agent, configured(c), *cmp.Or(in.Body.ConnectionID, new("")))
}

// configured is whose configuration the path names.
func configured(c call) string {
	if id := c.request.Param("principalId"); id != "me" {
		return id
	}
	return c.p.ID
}
