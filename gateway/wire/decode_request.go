package wire

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/go-json-experiment/json"
)

// Decode gives the parameters of a request that [Request.ReadBody] accepted, as
// a pointer to a2a-go's type for its operation: [*a2a.SendMessageRequest] for
// both sends, [*a2a.PushConfig] for creating one, and so on. Numbers in metadata
// and data parts are of type json.Number. The caller's tenant is left out.
func (r *Request) Decode() (any, error) { return r.decode(decoder{dialect: r.Spoken}) }

func (r *Request) decode(d decoder) (any, error) {
	if err := d.checkRequestTokens(r.Body); err != nil {
		return nil, err
	}
	p, err := r.looseParams()
	if err != nil {
		return nil, err
	}
	task, c := a2a.TaskID(r.TaskID()), &converter{decoder: d, sender: a2a.MessageRoleUser}
	switch r.Operation {
	case SendMessage, SendStreamingMessage:
		return r.decodeSend(c, p)
	case GetTask:
		history, err := p.HistoryLength.count("historyLength")
		return &a2a.GetTaskRequest{ID: task, HistoryLength: history}, err
	case ListTasks:
		return r.decodeList(p)
	case CancelTask:
		return &a2a.CancelTaskRequest{ID: task, Metadata: c.metadataByMember(p.Metadata)}, nil
	case SubscribeToTask:
		return &a2a.SubscribeToTaskRequest{ID: task}, nil
	case GetExtendedCard:
		return &a2a.GetExtendedAgentCardRequest{}, nil
	case CreatePushConfig, GetPushConfig, ListPushConfigs, DeletePushConfig:
		return r.decodePush(p)
	}
	return nil, Errorf(CodeMethodNotFound, "A2A has no method %.60q.", r.Method)
}

func (r *Request) looseParams() (*looseParams, error) {
	var call struct{ Params looseParams }
	p := &call.Params
	var err error
	switch {
	case r.Spoken.Binding() == JSONRPC:
		err = json.Unmarshal(r.Body, &call, looseNames)
	case len(bytes.TrimSpace(r.Body)) > 0:
		err = json.Unmarshal(r.Body, p, looseNames)
	case len(r.query) > 0:
		p.readQuery(r.queryValue)
	}
	if mistyped, ok := errors.AsType[*json.SemanticError](err); ok {
		return nil, Errorf(CodeInvalidParams, "The value at %.100q has the wrong type.", mistyped.JSONPointer)
	}
	if err != nil {
		return nil, Errorf(CodeInvalidParams, "The request gives a field twice%s. Give it once.", whereInvalid(err))
	}
	return p, nil
}

func (p *looseParams) readQuery(value func(folded string) string) {
	p.Status, p.PageSize, p.PageToken = scalar(value("status")), scalar(value("pagesize")), value("pagetoken")
	p.HistoryLength, p.IncludeArtifacts = scalar(value("historylength")), scalar(value("includeartifacts"))
	p.StatusTimestampAfter, p.LastUpdatedAfter = value("statustimestampafter"), value("lastupdatedafter")
}

func (r *Request) decodeSend(c *converter, p *looseParams) (*a2a.SendMessageRequest, error) {
	message := c.wholeMessage(cmp.Or(p.Message, p.Request, p.Msg, &looseObject{}))
	if c.err != nil {
		return nil, Errorf(CodeInvalidParams, "The message cannot be read: %v.", c.err)
	}
	send := &a2a.SendMessageRequest{Message: message, Metadata: c.metadata(p.Metadata)}
	config := p.Configuration
	if config == nil {
		return send, nil
	}
	history, err := config.HistoryLength.count("historyLength")
	send.Config = &a2a.SendMessageConfig{
		AcceptedOutputModes: config.AcceptedOutputModes, ReturnImmediately: !r.Wait, HistoryLength: history,
	}
	if push := cmp.Or(config.TaskPushNotificationConfig, config.PushNotificationConfig, config.PushNotification); push != nil {
		send.Config.PushConfig = push.typed()
		send.Config.PushConfig.TaskID = message.TaskID
	}
	return send, err
}

func (r *Request) decodeList(p *looseParams) (*a2a.ListTasksRequest, error) {
	after := cmp.Or(p.StatusTimestampAfter, p.LastUpdatedAfter)
	list := &a2a.ListTasksRequest{
		ContextID: r.ContextID, Status: ParseState(string(p.Status)), PageToken: p.PageToken,
		StatusTimestampAfter: parseTime(after), IncludeArtifacts: p.IncludeArtifacts == "true",
	}
	if list.Status == "" && p.Status != "" && p.Status != "0" && string(p.Status) != list.Status.String() {
		return nil, Errorf(CodeInvalidParams, "There is no task state %.40q. Give one such as TASK_STATE_WORKING.", p.Status)
	}
	if list.StatusTimestampAfter == nil && after != "" {
		return nil, Errorf(CodeInvalidParams, `The value of "statusTimestampAfter" must be a time such as 2026-01-31T12:00:00Z.`)
	}
	size, err := p.PageSize.count("pageSize")
	if err != nil {
		return nil, err
	}
	list.PageSize = *cmp.Or(size, new(0))
	list.HistoryLength, err = p.HistoryLength.count("historyLength")
	return list, err
}

func (r *Request) decodePush(p *looseParams) (any, error) {
	task, config := a2a.TaskID(r.TaskID()), cmp.Or(r.route.config, p.ID)
	if r.Spoken == JSONRPC03 {
		config = p.PushNotificationConfigID
	}
	switch r.Operation {
	case GetPushConfig:
		return &a2a.GetTaskPushConfigRequest{TaskID: task, ID: config}, nil
	case DeletePushConfig:
		return &a2a.DeleteTaskPushConfigRequest{TaskID: task, ID: config}, nil
	case ListPushConfigs:
		size, err := p.PageSize.count("pageSize")
		return &a2a.ListTaskPushConfigRequest{TaskID: task, PageSize: *cmp.Or(size, new(0)), PageToken: p.PageToken}, err
	}
	push := p.typed()
	if push.TaskID, push.ID = task, cmp.Or(push.ID, p.ConfigID); push.URL == "" {
		return nil, Errorf(CodeInvalidParams, `The push configuration has no "url".`)
	}
	return push, nil
}

func (p *loosePush) typed() *a2a.PushConfig {
	task := a2a.TaskID(cmp.Or(p.TaskID, taskOfResource(p.Name)))
	if inner := cmp.Or(p.Config, p.PushNotificationConfig); inner != nil {
		push := inner.typed()
		push.TaskID = cmp.Or(task, push.TaskID)
		return push
	}
	push := &a2a.PushConfig{TaskID: task, ID: p.ID, URL: p.URL, Token: p.Token}
	if auth := p.Authentication; auth != nil {
		push.Auth = &a2a.PushAuthInfo{Scheme: cmp.Or(auth.Scheme, cmp.Or(auth.Schemes...)), Credentials: auth.Credentials}
	}
	return push
}
