package gateway

import (
	"context"

	"portico/gateway/catalog"
	"portico/gateway/status"
)

// StatusOf tells how an entry's agent is doing, without the details, which may name its address.
func (s *Services) StatusOf(ctx context.Context, entry catalog.Entry) (status.Status, error) {
	if !entry.Active {
		return status.Status{State: status.Inactive}, nil
	}
	found, err := s.statusOf(ctx, entry.FolderID, entry.Address.Agent, entry.Address.Hosted)
	found.Detail = ""
	return found, err
}

// StatusesOf is StatusOf for a page of entries, by catalogue id. It leaves out an agent that was deleted meanwhile.
func (s *Services) StatusesOf(ctx context.Context, entries []catalog.Entry) (map[string]status.Status, error) {
	statuses := make(map[string]status.Status, len(entries))
	for _, entry := range entries {
		if found, err := s.StatusOf(ctx, entry); err == nil {
			statuses[entry.ID] = found
		} else if status.UnlessDeleted(err) != nil {
			return nil, err
		}
	}
	return statuses, nil
}

// statusOf takes an agent's folder, and its slug or release id.
func (s *Services) statusOf(ctx context.Context, folderID, handle string, hosted bool) (status.Status, error) {
	if hosted {
		deployed, err := s.Hosted.Lookup(ctx, folderID, handle)
		if err != nil {
			return status.Status{}, err
		}
		return deployed.Monitor.Status(), nil
	}
	folder, err := s.Access.FolderByID(ctx, folderID)
	if err != nil {
		return status.Status{}, err
	}
	remote, err := s.Registry.Lookup(ctx, folder, handle)
	if err != nil {
		return status.Status{}, err
	}
	if remote.Inactive {
		return status.Status{State: status.Inactive}, nil
	}
	return remote.Monitor.Status(), nil
}
