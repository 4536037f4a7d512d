package wire

import "cmp"

// adopt gives the parameters their meaning, now that the operation is known.
func (r *Request) adopt(e *envelopeReader) error {
	found := &e.found
	r.hasTenant, r.PushURLs, r.Mixed = found.hasTenant, found.pushURLs, r.isMixed(found)
	switch {
	case r.Operation == "":
		return r.readExtraIDs(found.conversations)
	case e.invalid != nil:
		return e.invalid
	case r.Operation.Sends():
		return r.adoptSend(found)
	case r.Operation.NeedsTask():
		return r.adoptTask(found)
	case r.Operation == ListTasks:
		r.ContextID = cmp.Or(r.ContextID, found.contextID)
	}
	return nil
}

func (r *Request) adoptSend(found *params) error {
	if !found.hasMessage {
		return Errorf(CodeInvalidParams, `The request has no "message".`)
	}
	r.TaskIDs, r.ContextID = found.nested, found.messageContext
	r.StartsWork = true
	r.Elsewhere = IDs{
		Tasks: found.tasks, Conversations: appendID(found.conversations, found.contextID), Other: appendID(nil, found.id),
	}
	// Protobuf JSON leaves out a false, so in 0.3 REST a configuration without
	// "blocking" means not to wait.
	omittedFalse := r.Spoken == REST03 && found.hasConfiguration && !found.blocking
	r.Wait = !found.immediately && !omittedFalse
	return nil
}

func (r *Request) adoptTask(found *params) error {
	r.TaskIDs = appendID(nil, r.route.task)
	r.Elsewhere.Other = appendID(found.conversations, found.contextID, found.messageContext)
	// Beside a push configuration, 1.0 and REST mean the configuration by "id".
	if !r.Operation.IsPush() || r.Operation == ListPushConfigs || r.Spoken == JSONRPC03 {
		r.TaskIDs = appendID(r.TaskIDs, found.id)
	} else {
		r.Elsewhere.Other = appendID(r.Elsewhere.Other, found.id)
	}
	if r.TaskIDs = appendID(r.TaskIDs, found.tasks...); len(r.TaskIDs) == 0 {
		return Errorf(CodeInvalidParams, "The request names no task. Give the task's id.")
	}
	r.TaskIDs = appendID(r.TaskIDs, found.nested...)
	r.PushURLs = appendID(r.PushURLs, found.url)
	return nil
}
