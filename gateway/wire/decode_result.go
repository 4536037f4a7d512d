package wire

import (
	stdjson "encoding/json"
	"errors"
	"slices"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/go-json-experiment/json"

	"portico/gateway/wire/rawjson"
)

// DecodeEvent reads the data of a stream event, or the reply to a send. An error
// that the text holds is returned as an [*Error]; a text that is not A2A gives
// the fault AGENT_BAD_RESPONSE.
func DecodeEvent(d Dialect, data []byte) (a2a.Event, error) {
	return decoder{dialect: d}.decodeEvent(data)
}

func (d decoder) decodeEvent(data []byte) (a2a.Event, error) {
	if err := d.checkReplyTokens(data); err != nil {
		return nil, err
	}
	var loose looseObject
	c := converter{decoder: d, sender: a2a.MessageRoleAgent}
	if c.err = json.Unmarshal(rawjson.WithoutMark(data), &loose, looseNames); c.err == nil {
		if event := c.event(&loose); c.err == nil {
			return event, nil
		}
	}
	if reported := DecodeError(data); reported != nil {
		return nil, reported
	}
	return nil, badReply(c.err)
}

// DecodeResult reads the reply to an operation, and fails as [DecodeEvent] does.
// The result is an [a2a.Event] for a send or a subscription, an [*a2a.Task] for
// a get or a cancel, an [*a2a.ListTasksResponse], an [*a2a.PushConfig], an
// [*a2a.ListTaskPushConfigResponse], a card's raw JSON, or nil for a deletion.
func DecodeResult(d Dialect, operation Operation, body []byte) (any, error) {
	return decoder{dialect: d}.decodeResult(operation, body)
}

func (d decoder) decodeResult(operation Operation, body []byte) (any, error) {
	switch {
	case operation.Sends() || operation == SubscribeToTask:
		return d.decodeEvent(body)
	case operation == GetTask || operation == CancelTask:
		event, err := d.decodeEvent(body)
		if _, isTask := event.(*a2a.Task); err == nil && !isTask {
			return nil, badReply(errors.New("it is not a task"))
		}
		return event, err
	}
	if reported := DecodeError(body); reported != nil {
		return nil, reported
	}
	if operation == DeletePushConfig {
		return nil, nil
	}
	if err := d.checkReplyTokens(body); err != nil {
		return nil, err
	}
	result, err := d.decodeOther(operation, rawjson.WithoutMark(body))
	if err != nil {
		return nil, badReply(err)
	}
	return result, nil
}

func (d decoder) decodeOther(operation Operation, body []byte) (any, error) {
	if !rawjson.Value(body).Valid() {
		return nil, errors.New("it is not JSON")
	}
	result := resultOf(d.dialect, body)
	switch {
	case operation == ListTasks:
		return d.decodeTaskList(body)
	case operation == ListPushConfigs:
		return decodePushList(result)
	case result.Kind() != '{':
		return nil, errors.New("it holds no object")
	case operation == GetExtendedCard:
		return stdjson.RawMessage(slices.Clone(result)), nil
	}
	var push loosePush
	err := json.Unmarshal(result, &push, looseNames)
	return push.typed(), err
}

func (d decoder) decodeTaskList(body []byte) (*a2a.ListTasksResponse, error) {
	page, err := ReadTaskPage(d.dialect, body)
	if err != nil {
		return nil, err
	}
	list := &a2a.ListTasksResponse{
		Tasks: make([]*a2a.Task, len(page.Tasks)), NextPageToken: page.NextPageToken,
		PageSize: page.PageSize, TotalSize: page.TotalSize,
	}
	c := converter{decoder: d, sender: a2a.MessageRoleAgent}
	for i, listed := range page.Tasks {
		var loose looseObject
		if err := json.Unmarshal(listed.JSON, &loose, looseNames); err != nil {
			return nil, err
		}
		list.Tasks[i] = c.task(&loose)
	}
	return list, c.err
}

func decodePushList(result rawjson.Value) (*a2a.ListTaskPushConfigResponse, error) {
	var loose struct {
		Configs       []loosePush
		NextPageToken string
	}
	var into any = &loose
	if result.Kind() == '[' {
		into = &loose.Configs
	}
	if result != nil {
		if err := json.Unmarshal(result, into, looseNames); err != nil {
			return nil, err
		}
	}
	list := &a2a.ListTaskPushConfigResponse{Configs: make([]*a2a.PushConfig, len(loose.Configs)), NextPageToken: loose.NextPageToken}
	for i := range loose.Configs {
		list.Configs[i] = loose.Configs[i].typed()
	}
	return list, nil
}
