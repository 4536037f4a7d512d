package wire

import (
	"strings"
	"unicode"

	"portico/gateway/wire/rawjson"
)

// key is a member name that Portico looks for. Zero stands for any other.
type key uint8

const (
	keyJSONRPC key = iota + 1
	keyID
	keyMethod
	keyParams
	keyTenant
	keyTaskID
	keyContextID
	keySessionID
	keyThreadID
	keyConversationID
	keyMetadata
	keyReferenceTaskIDs
	keyName
	keyParent
	keyMessage
	keyParts
	keyContent
	keyConfiguration
	keyBlocking
	keyReturnImmediately
	keyPushConfig
	keyURL
	keyResult
	keyError
	keyTask
	keyStatusUpdate
	keyArtifactUpdate
	keyStatus
	keyState
)

// spellings gives the camelCase names of each key. Where there are several,
// dialects or proto files name one field differently.
var spellings = map[key][]string{
	keyJSONRPC: {"jsonrpc"}, keyID: {"id"}, keyMethod: {"method"}, keyParams: {"params"},
	keyTenant: {"tenant"}, keyTaskID: {"taskId"}, keyContextID: {"contextId"}, keySessionID: {"sessionId"},
	keyThreadID: {"threadId"}, keyConversationID: {"conversationId"}, keyMetadata: {"metadata"},
	keyReferenceTaskIDs: {"referenceTaskIds"}, keyName: {"name"}, keyParent: {"parent"},
	keyMessage: {"message", "request", "msg"}, keyParts: {"parts"}, keyContent: {"content"},
	keyConfiguration: {"configuration"}, keyBlocking: {"blocking"}, keyReturnImmediately: {"returnImmediately"},
	keyPushConfig: {"config", "pushNotification", "pushNotificationConfig", "taskPushNotificationConfig"},
	keyURL:        {"url"}, keyResult: {"result"}, keyError: {"error"}, keyTask: {"task"},
	keyStatusUpdate: {"statusUpdate"}, keyArtifactUpdate: {"artifactUpdate"},
	keyStatus: {"status"}, keyState: {"state"},
}

// exactKeys finds a key by a quoted name in camelCase or in the snake_case that
// protobuf parsers accept too; foldedKeys by anything that resembles one.
var exactKeys, foldedKeys = func() (exact, folded map[string]key) {
	exact, folded = map[string]key{}, map[string]key{}
	for k, names := range spellings {
		for _, name := range names {
			exact[`"`+name+`"`], exact[`"`+snakeCase(name)+`"`] = k, k
			folded[strings.ToLower(name)] = k
		}
	}
	return exact, folded
}()

func snakeCase(camel string) string {
	var snake strings.Builder
	for _, r := range camel {
		if unicode.IsUpper(r) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(r))
	}
	return snake.String()
}

// resembledKey is the key that a lenient parser could take a quoted name for.
func resembledKey(quoted rawjson.Value) key {
	var buffer [32]byte
	return foldedKeys[string(rawjson.FoldKey(buffer[:0], quoted.Text()))]
}

// keySet is a set of keys.
type keySet uint32

func setOf(keys ...key) (set keySet) {
	for _, k := range keys {
		set |= 1 << k
	}
	return set
}

func (s keySet) has(k key) bool { return s&(1<<k) != 0 }
