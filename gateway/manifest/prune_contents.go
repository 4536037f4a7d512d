package manifest

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"portico/db"
	"portico/gateway/access"
)

func (r *pass) leftAgents(folder access.Folder, held contents) (left []*leftover) {
	for _, agent := range held.hosted {
		if !r.isListed(kindHosted, folder.ID, agent.ReleaseID) {
			left = append(left, &leftover{
				step: Step{Kind: kindHosted, Folder: folder.Name, Name: agent.Name},
				needed: func(ctx context.Context) (string, error) {
					return r.usedBy(ctx, db.Used{Kind: db.KindHostedAgent, ID: agent.ID})
				},
				remove: func(ctx context.Context) error { return r.Hosted.DeleteAgent(ctx, r.p, folder.Key, agent.ReleaseID) },
			})
		}
	}
	for _, agent := range held.agents {
		if !r.isListed(kindAgent, folder.ID, agent.Slug) {
			left = append(left, &leftover{
				step:   Step{Kind: kindAgent, Folder: folder.Name, Name: agent.Slug},
				needed: func(ctx context.Context) (string, error) { return r.agentNeeded(ctx, agent.ID) },
				remove: func(ctx context.Context) error { return r.Registry.DeleteAgent(ctx, r.p, folder.Key, agent.Slug) },
			})
		}
	}
	return left
}

func (r *pass) agentNeeded(ctx context.Context, id string) (string, error) {
	configs, configsErr := r.DB.ListUserConfigs(ctx, id)
	use, useErr := r.usedBy(ctx, db.Used{Kind: db.KindAgent, ID: id})
	return cmp.Or(reasonIf(len(configs) > 0, "users have their own configuration for it"), use), errors.Join(configsErr, useErr)
}

func (r *pass) leftCredentials(folder access.Folder, held contents) (left []*leftover) {
	for _, connection := range held.connections {
		if !r.isListed(kindConnection, folder.ID, connection.Name) {
			left = append(left, &leftover{
				step:   Step{Kind: kindConnection, Folder: folder.Name, Name: connection.Name},
				needed: func(ctx context.Context) (string, error) { return r.connectionNeeded(ctx, connection.ID) },
				remove: func(ctx context.Context) error {
					return r.Credential.Connections.DeleteConnection(ctx, r.p, folder.Key, connection.ID)
				},
			})
		}
	}
	for _, asset := range held.assets {
		if !r.isListed(kindAsset, folder.ID, asset.Name) {
			left = append(left, &leftover{
				step: Step{Kind: kindAsset, Folder: folder.Name, Name: asset.Name},
				needed: func(ctx context.Context) (string, error) {
					return r.usedBy(ctx, db.AssetRef(folder.ID, strings.ToLower(asset.Name)))
				},
				remove: func(ctx context.Context) error {
					return r.Credential.Assets.DeleteAsset(ctx, r.p, folder.Key, asset.ID)
				},
			})
		}
	}
	return left
}

func (r *pass) connectionNeeded(ctx context.Context, id string) (string, error) {
	grants, grantsErr := r.DB.CountGrants(ctx, id)
	chosenFor, chosenErr := r.DB.ListAgentsConfiguredWith(ctx, id)
	use, useErr := r.usedBy(ctx, db.Used{Kind: db.KindConnection, ID: id})
	return cmp.Or(reasonIf(grants+len(chosenFor) > 0, "users' own connections or configurations depend on it"), use),
		errors.Join(grantsErr, chosenErr, useErr)
}

func (r *pass) leftMembers(folder access.Folder, held contents) (left []*leftover) {
	for _, member := range held.members {
		if !r.isListed(member.Kind, folder.ID, member.Name) {
			left = append(left, &leftover{
				step: Step{Kind: kindMember, Folder: folder.Name, Name: member.Name},
				remove: func(ctx context.Context) error {
					return r.Directory.DeleteMember(ctx, r.p, folder.Key, member.PrincipalID)
				},
			})
		}
	}
	for _, group := range held.groups {
		if !r.isListed(kindGroup, folder.ID, group.ID) {
			left = append(left, &leftover{
				step:   Step{Kind: kindGroup, Folder: folder.Name, Name: group.Name},
				remove: func(ctx context.Context) error { return r.Directory.DeleteGroup(ctx, r.p, folder.Key, group.ID) },
			})
		}
	}
	return left
}
