// Package grants holds the pages of access to one agent: its grants, and the requests for them.
package grants

import (
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/grant"
	"portico/gateway/pipeline"
	"portico/web/templates/ui"
)

// The tabs of the page of requests, beside the first, which has no name.
const (
	TabHistory = "history"
	TabYours   = "yours"
)

// FromAgent is the value of "from" that returns a decision to the agent's page.
const FromAgent = "agent"

// maxCards is how many pending requests a page shows at once.
const maxCards = 50

// AgentAccess is who holds a grant to one agent, and who asks for one.
type AgentAccess struct {
	Agent            grant.Agent
	Listed, HasTools bool
	Grants           change.List[grant.Grant]
	Requests         []grant.Request
	// Issuers are where groups can come from.
	Issuers []string
	// Names are offered while typing, to a viewer who may list users and apps.
	Names []string
}

// Inbox is one tab of the page of requests.
type Inbox struct {
	Tab string
	// Decides says that the viewer decides requests in some folder.
	Decides  bool
	ToDecide []grant.Request
	// Listed are the rows of the other tabs.
	Listed change.List[grant.Request]
}

// AgentURL is the path of an agent of either kind, given the console's.
func AgentURL(base string, at pipeline.Address) string {
	if at.Hosted {
		return ui.Join(base, "folders", at.FolderKey, "hosted-agents", at.Agent)
	}
	return ui.Join(base, "folders", at.FolderKey, "agents", at.Agent)
}

// AccessURL is the path of an agent's Access tab, given the console's.
func AccessURL(base string, at pipeline.Address) string { return AgentURL(base, at) + "/access" }

var lifetimes = []ui.Option{
	{Value: "0", Label: "Until it is removed"}, {Value: "1", Label: "1 day"}, {Value: "7", Label: "7 days"},
	{Value: "30", Label: "30 days"}, {Value: "90", Label: "90 days"}, {Value: "365", Label: "1 year"},
}

func (i Inbox) tabs(page string) []ui.Link {
	return []ui.Link{
		{Label: "To decide", Href: page, Current: i.Tab == ""},
		{Label: "History", Href: page + "?tab=" + TabHistory, Current: i.Tab == TabHistory},
		{Label: "Yours", Href: page + "?tab=" + TabYours, Current: i.Tab == TabYours},
	}
}

func requester(r grant.Request) string {
	if r.PrincipalKind == access.KindApp {
		return "The app " + r.PrincipalName
	}
	return r.PrincipalName
}
