package guardrail

import (
	"strings"

	"portico/gateway/wire/rawjson"
)

// meaning is what a key of A2A's own structure stands for. The value of any
// other key is content, and all of it is read.
type meaning uint8

const (
	keyUnknown meaning = iota
	// keyProtocol holds a name or a number that means something to the protocol.
	keyProtocol
	// keySettings holds settings, with the caller's push URL and its token.
	keySettings
	keyEnvelope
	keyLabel
	keyID
	keyTaskID
	keyContextID
	keyArtifactID
	keyKind
	keyRole
	keyState
	keyAppend
	keyLastChunk
	keyMessage
	keyStatus
	keyHistory
	keyArtifact
	keyError
	keyCode
	keyParts
	keyContent
	keyText
	keyData
	keyMetadata
	keyFile
	keyBytes
	keyProtoBytes
	keyLink
)

var meanings = func() map[string]meaning {
	table := map[string]meaning{}
	for m, keys := range map[meaning]string{
		keyProtocol: "jsonrpc final method tenant messageId referenceTaskIds extensions timestamp mimeType mediaType " +
			"historyLength pageSize pageToken nextPageToken totalSize includeArtifacts statusTimestampAfter " +
			"pushNotificationConfigId configId parent",
		keySettings: "configuration pushNotificationConfig taskPushNotificationConfig config configs authentication token",
		keyEnvelope: "params result task tasks statusUpdate artifactUpdate",
		keyLabel:    "name filename description",
		// The protobuf parsers of 0.3 also take a field's own name, which is not always its JSON name.
		keyMessage: "message request msg update",
		keyID:      "id", keyTaskID: "taskId", keyContextID: "contextId", keyArtifactID: "artifactId",
		keyKind: "kind", keyRole: "role", keyState: "state",
		keyAppend: "append", keyLastChunk: "lastChunk",
		keyStatus: "status", keyHistory: "history", keyArtifact: "artifact artifacts", keyError: "error", keyCode: "code",
		keyParts: "parts", keyContent: "content", keyText: "text", keyData: "data", keyMetadata: "metadata",
		keyFile: "file", keyBytes: "bytes raw", keyProtoBytes: "fileWithBytes", keyLink: "url uri fileWithUri",
	} {
		for key := range strings.FieldsSeq(keys) {
			table[key], table[strings.ToLower(key)] = m, m
		}
	}
	return table
}()

// meaningOf knows a key in every spelling that some agent accepts.
func meaningOf(key []byte) meaning {
	if m, ok := meanings[string(key)]; ok {
		return m
	}
	var buffer [32]byte
	return meanings[string(rawjson.FoldKey(buffer[:0], key))]
}
