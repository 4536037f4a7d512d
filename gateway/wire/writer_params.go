package wire

import (
	"cmp"
	"math"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
	"github.com/a2aproject/a2a-go/v2/a2apb/v0/pbjson"
)

// params gives a request's parameters as JSON-RPC carries them.
func (w writer) params(params any) any {
	if send, ok := params.(*a2a.SendMessageRequest); ok {
		return w.send(send)
	}
	if w.dialect == JSONRPC03 {
		return legacyParams(params)
	}
	return params
}

func (w writer) send(send *a2a.SendMessageRequest) *sendShape {
	shape := &sendShape{Message: w.message(send.Message), Metadata: send.Metadata}
	config := cmp.Or(send.Config, &a2a.SendMessageConfig{})
	asksNothing := len(config.AcceptedOutputModes) == 0 && !config.ReturnImmediately &&
		config.HistoryLength == nil && config.PushConfig == nil
	// 0.3 names no default for blocking, so it always gets a configuration.
	if w.dialect.Version() == V03 || !asksNothing {
		shape.Configuration = w.configuration(config)
	}
	return shape
}

func (w writer) configuration(config *a2a.SendMessageConfig) *configShape {
	shape := &configShape{AcceptedOutputModes: config.AcceptedOutputModes, HistoryLength: config.HistoryLength}
	if w.dialect.Version() == V03 {
		shape.Blocking = new(!config.ReturnImmediately)
	} else { // CX Agent Studio has no "blocking" either, and Google's services refuse unknown fields.
		shape.ReturnImmediately = config.ReturnImmediately
	}
	if length := config.HistoryLength; length != nil && w.dialect.isProto03() {
		if shape.HistoryLength = nil; *length > 0 { // Protobuf cannot tell a zero from none.
			shape.HistoryLength = new(min(*length, math.MaxInt32))
		}
	}
	switch push := config.PushConfig; {
	case push == nil:
	case w.dialect == JSONRPC03:
		shape.Push03 = a2av0.FromV1PushConfig(push).Config
	case w.dialect.isProto03():
		shape.PushProto03 = protoPush(push).PushNotificationConfig
	default:
		shape.Push10 = push
	}
	return shape
}

func protoPush(push *a2a.PushConfig) *pbjson.TaskPushNotificationConfig {
	config := &pbjson.PushNotificationConfig{ID: push.ID, URL: push.URL, Token: push.Token}
	if auth := push.Auth; auth != nil {
		config.Authentication = &pbjson.AuthenticationInfo{Schemes: appendID(nil, auth.Scheme), Credentials: auth.Credentials}
	}
	return &pbjson.TaskPushNotificationConfig{
		Name: "tasks/" + string(push.TaskID) + "/" + pushSegment + "/" + push.ID, PushNotificationConfig: config,
	}
}

// legacyParams converts a request's parameters for 0.3 JSON-RPC.
func legacyParams(params any) any {
	switch p := params.(type) {
	case *a2a.GetTaskRequest:
		return a2av0.FromV1GetTaskRequest(p)
	case *a2a.CancelTaskRequest:
		return a2av0.FromV1CancelTaskRequest(p)
	case *a2a.SubscribeToTaskRequest:
		return a2av0.FromV1SubscribeToTaskRequest(p)
	case *a2a.PushConfig:
		return a2av0.FromV1PushConfig(p)
	case *a2a.GetTaskPushConfigRequest:
		return a2av0.FromV1GetTaskPushConfigRequest(p)
	case *a2a.ListTaskPushConfigRequest:
		return a2av0.FromV1ListTaskPushConfigRequest(p)
	case *a2a.DeleteTaskPushConfigRequest:
		return a2av0.FromV1DeleteTaskPushConfigRequest(p)
	}
	return nil
}
