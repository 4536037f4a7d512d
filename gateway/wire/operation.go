package wire

// Operation is what a request asks for, under its 1.0 name in every dialect.
// The zero value stands for a JSON-RPC method that A2A does not define.
type Operation string

// The operations of A2A.
const (
	SendMessage          Operation = "SendMessage"
	SendStreamingMessage Operation = "SendStreamingMessage"
	GetTask              Operation = "GetTask"
	ListTasks            Operation = "ListTasks"
	CancelTask           Operation = "CancelTask"
	SubscribeToTask      Operation = "SubscribeToTask"
	CreatePushConfig     Operation = "CreateTaskPushNotificationConfig"
	GetPushConfig        Operation = "GetTaskPushNotificationConfig"
	ListPushConfigs      Operation = "ListTaskPushNotificationConfigs"
	DeletePushConfig     Operation = "DeleteTaskPushNotificationConfig"
	GetExtendedCard      Operation = "GetExtendedAgentCard"
)

// Sends reports whether the operation carries a message to the agent.
func (o Operation) Sends() bool { return o == SendMessage || o == SendStreamingMessage }

// Reads reports whether the operation changes nothing, and so may be repeated.
func (o Operation) Reads() bool {
	return o == GetTask || o == ListTasks || o == SubscribeToTask ||
		o == GetPushConfig || o == ListPushConfigs || o == GetExtendedCard
}

// Streams reports whether the operation is answered with an event stream.
func (o Operation) Streams() bool { return o == SendStreamingMessage || o == SubscribeToTask }

// IsPush reports whether the operation manages a push configuration.
func (o Operation) IsPush() bool {
	return o == CreatePushConfig || o == GetPushConfig || o == ListPushConfigs || o == DeletePushConfig
}

// NeedsTask reports whether the operation is about one task, which it must name.
func (o Operation) NeedsTask() bool {
	return o == GetTask || o == CancelTask || o == SubscribeToTask || o.IsPush()
}

// methods03 holds the JSON-RPC method names of 0.3, which cannot list tasks.
var methods03 = map[Operation]string{
	SendMessage:          "message/send",
	SendStreamingMessage: "message/stream",
	GetTask:              "tasks/get",
	CancelTask:           "tasks/cancel",
	SubscribeToTask:      "tasks/resubscribe",
	CreatePushConfig:     "tasks/pushNotificationConfig/set",
	GetPushConfig:        "tasks/pushNotificationConfig/get",
	ListPushConfigs:      "tasks/pushNotificationConfig/list",
	DeletePushConfig:     "tasks/pushNotificationConfig/delete",
	GetExtendedCard:      "agent/getAuthenticatedExtendedCard",
}

type rpcMethod struct {
	operation Operation
	dialect   Dialect
}

var rpcMethods = func() map[string]rpcMethod {
	methods := map[string]rpcMethod{string(ListTasks): {ListTasks, JSONRPC10}}
	for operation, name := range methods03 {
		methods[name] = rpcMethod{operation, JSONRPC03}
		methods[string(operation)] = rpcMethod{operation, JSONRPC10}
	}
	return methods
}()

// Has reports whether the dialect can express the operation.
func (d Dialect) Has(operation Operation) bool {
	return d != JSONRPC03 || operation != ListTasks
}
