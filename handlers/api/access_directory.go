package api

import (
	"context"

	"portico/gateway/access"
	"portico/gateway/access/directory"
	"portico/gateway/access/signin"
	"portico/gateway/change"
	"portico/gateway/fault"
	"portico/gateway/input"
)

func (a *API) userRoutes() {
	route(a, "POST /users", "Create user", creating(a.Directory.SaveUser))
	route(a, "GET /users", "List users", listing(a.Directory.ListUsers))
	route(a, "GET /users/{id}", "Get user", byHandle[WithID](a.Directory.FindUser))
	route(a, "PATCH /users/{id}", "Update user", updatingByID(a.Directory.SaveUser))
	routeEmpty(a, "DELETE /users/{id}", "Delete user", deleting[WithID](a.Directory.DeleteUser))
	route(a, "GET /users/{id}/sign-ins", "List sign-ins",
		func(ctx context.Context, p *access.Principal, in *struct {
			WithID
			change.Page
		}) (change.List[signin.SignIn], error) {
			signIns, err := a.SignIn.ListSignIns(ctx, p, in.ID)
			return pageOf(signIns, in.Page, err)
		})
	routeEmpty(a, "DELETE /users/{id}/sign-ins/{signInId}", "Delete sign-in",
		func(ctx context.Context, p *access.Principal, in *struct {
			WithID
			SignInID string `path:"signInId"`
		}) error {
			return a.SignIn.DeleteSignIn(ctx, p, in.ID, in.SignInID)
		})
}

type appInput struct {
	directory.AppSpec
	NoSecret bool `json:"noSecret" doc:"Creates the app with no client secret. Rotating the secret makes one."`
	// ClientSecret is here so that a new value is refused, not ignored as read-only.
	ClientSecret string `json:"clientSecret" doc:"It cannot be chosen. **** keeps it."`
}

func editApp(body patch[appInput]) change.Edit[directory.AppSpec] {
	return func(spec *directory.AppSpec) error {
		if secret := body.sent.ClientSecret; secret != "" && secret != input.Mask {
			return fault.Invalid("clientSecret", "Portico makes an app's secret. Leave it out, or rotate it to get a new one.")
		}
		return body.over(spec)
	}
}

func (a *API) appRoutes() {
	route(a, "POST /apps", "Create app",
		func(ctx context.Context, p *access.Principal, in *struct{ Body patch[appInput] }) (directory.App, error) {
			return a.Directory.CreateApp(ctx, p, "", editApp(in.Body), !in.Body.sent.NoSecret)
		})
	route(a, "GET /apps", "List apps", listing(a.Directory.ListApps))
	route(a, "GET /apps/{id}", "Get app", byHandle[WithID](a.Directory.FindApp))
	route(a, "PATCH /apps/{id}", "Update app",
		func(ctx context.Context, p *access.Principal, in *patchByID[appInput]) (directory.App, error) {
			return a.Directory.SaveApp(ctx, p, in.ID, editApp(in.Body))
		})
	routeEmpty(a, "DELETE /apps/{id}", "Delete app", deleting[WithID](a.Directory.DeleteApp))
	route(a, "POST /apps/{id}/rotate-secret", "Rotate app secret", byHandle[WithID](a.Directory.RotateAppSecret))
}

func (a *API) tokenRoutes() {
	route(a, "POST /tokens", "Create token",
		func(ctx context.Context, p *access.Principal, in *struct{ Body patch[directory.TokenSpec] }) (directory.Token,
			error) {
			return a.Directory.CreateToken(ctx, p, in.Body.edit)
		})
	route(a, "GET /tokens", "List tokens", listing(a.Directory.ListTokens))
	route(a, "GET /tokens/{id}", "Get token", byHandle[WithID](a.Directory.FindToken))
	route(a, "PATCH /tokens/{id}", "Update token", updatingByID(a.Directory.UpdateToken))
	routeEmpty(a, "DELETE /tokens/{id}", "Delete token", deleting[WithID](a.Directory.DeleteToken))
}

func (a *API) issuerRoutes() {
	route(a, "POST /issuers", "Create issuer", creating(a.Directory.SaveIssuer))
	route(a, "GET /issuers", "List issuers", listing(a.Directory.ListIssuers))
	route(a, "GET /issuers/{id}", "Get issuer", byHandle[WithID](a.Directory.FindIssuer))
	route(a, "PATCH /issuers/{id}", "Update issuer", updatingByID(a.Directory.SaveIssuer))
	routeEmpty(a, "DELETE /issuers/{id}", "Delete issuer", deleting[WithID](a.Directory.DeleteIssuer))
}

func (a *API) tenantRoutes() {
	route(a, "POST /tenants", "Create tenant", creating(a.Directory.SaveTenant))
	route(a, "GET /tenants", "List tenants", listing(a.Directory.ListTenants))
	route(a, "GET /tenants/{name}", "Get tenant", byHandle[WithName](a.Directory.FindTenant))
	route(a, "PATCH /tenants/{name}", "Update tenant", updatingByName(a.Directory.SaveTenant))
	routeEmpty(a, "DELETE /tenants/{name}", "Delete tenant", deleting[WithName](a.Directory.DeleteTenant))
	route(a, "POST /tenants/{name}/apps", "Create app in tenant",
		func(ctx context.Context, p *access.Principal, in *patchByName[appInput]) (directory.App, error) {
			return a.Directory.CreateApp(ctx, p, in.Name, editApp(in.Body), !in.Body.sent.NoSecret)
		})
}

func (a *API) folderRoutes() {
	route(a, "POST /folders", "Create folder", creating(a.Directory.SaveFolder))
	route(a, "GET /folders", "List folders", listing(a.Directory.ListFolders))
	route(a, "GET /folders/{key}", "Get folder", byHandle[InFolder](a.Directory.FindFolder))
	route(a, "PATCH /folders/{key}", "Update folder", func(ctx context.Context, p *access.Principal, in *struct {
		InFolder
		Body patch[directory.FolderSpec]
	}) (access.Folder, error) {
		return a.Directory.SaveFolder(ctx, p, in.FolderKey, in.Body.edit)
	})
	routeEmpty(a, "DELETE /folders/{key}", "Delete folder", deleting[InFolder](a.Directory.DeleteFolder))
}
