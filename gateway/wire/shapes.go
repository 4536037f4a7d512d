package wire

import "github.com/a2aproject/a2a-go/v2/a2a"

// The shapes are what is written of messages, tasks and events. Each has the
// members of every dialect, and a [writer] fills those of one. a2a-go's own
// encoders scan a text once more for each level that it is nested in, which
// would cost more than all the rest of a bridged call.

type wrapperShape struct {
	Message        *messageShape `json:"message,omitzero"`
	Task           *taskShape    `json:"task,omitzero"`
	StatusUpdate   *updateShape  `json:"statusUpdate,omitzero"`
	ArtifactUpdate *updateShape  `json:"artifactUpdate,omitzero"`
}

type messageShape struct {
	Kind       string        `json:"kind,omitzero"`
	ID         string        `json:"messageId"`
	ContextID  string        `json:"contextId,omitzero"`
	TaskID     a2a.TaskID    `json:"taskId,omitzero"`
	Parts      []partShape   `json:"parts,omitzero"`
	Role       string        `json:"role"`
	Content    []partShape   `json:"content,omitzero"`
	References []a2a.TaskID  `json:"referenceTaskIds,omitempty"`
	Extensions []string      `json:"extensions,omitempty"`
	Metadata   metadataShape `json:"metadata,omitempty"`
}

type taskShape struct {
	Kind      string           `json:"kind,omitzero"`
	ID        a2a.TaskID       `json:"id"`
	ContextID string           `json:"contextId"`
	Status    *statusShape     `json:"status"`
	Artifacts []*artifactShape `json:"artifacts,omitempty"`
	History   []*messageShape  `json:"history,omitempty"`
	Metadata  metadataShape    `json:"metadata,omitempty"`
}

type statusShape struct {
	State     string        `json:"state"`
	Message   *messageShape `json:"message,omitzero"`
	Timestamp string        `json:"timestamp,omitzero"`
}

type updateShape struct {
	Kind      string         `json:"kind,omitzero"`
	TaskID    a2a.TaskID     `json:"taskId"`
	ContextID string         `json:"contextId"`
	Status    *statusShape   `json:"status,omitzero"`
	Final     *bool          `json:"final,omitzero"`
	Artifact  *artifactShape `json:"artifact,omitzero"`
	Append    bool           `json:"append,omitzero"`
	LastChunk bool           `json:"lastChunk,omitzero"`
	Metadata  metadataShape  `json:"metadata,omitempty"`
}

type artifactShape struct {
	ID          a2a.ArtifactID `json:"artifactId"`
	Name        string         `json:"name,omitzero"`
	Description string         `json:"description,omitzero"`
	Parts       []partShape    `json:"parts"`
	Extensions  []string       `json:"extensions,omitempty"`
	Metadata    metadataShape  `json:"metadata,omitempty"`
}

type partShape struct {
	Kind      string        `json:"kind,omitzero"`
	Text      *a2a.Text     `json:"text,omitzero"`
	Raw       *[]byte       `json:"raw,omitzero"`
	URL       a2a.URL       `json:"url,omitzero"`
	File      *fileShape    `json:"file,omitzero"`
	Data      *any          `json:"data,omitzero"`
	Filename  string        `json:"filename,omitzero"`
	MediaType string        `json:"mediaType,omitzero"`
	Metadata  metadataShape `json:"metadata,omitempty"`
}

type fileShape struct {
	Bytes         *[]byte `json:"bytes,omitzero"`
	URI           a2a.URL `json:"uri,omitzero"`
	FileWithBytes *[]byte `json:"fileWithBytes,omitzero"`
	FileWithURI   a2a.URL `json:"fileWithUri,omitzero"`
	MimeType      string  `json:"mimeType,omitzero"`
	Name          string  `json:"name,omitzero"`
}

type sendShape struct {
	Message       *messageShape `json:"message"`
	Configuration *configShape  `json:"configuration,omitzero"`
	Metadata      metadataShape `json:"metadata,omitempty"`
}

type configShape struct {
	// It is written even when empty: fasta2a answers 500 to a configuration without it.
	AcceptedOutputModes []string `json:"acceptedOutputModes"`
	Blocking            *bool    `json:"blocking,omitzero"`
	ReturnImmediately   bool     `json:"returnImmediately,omitzero"`
	HistoryLength       *int     `json:"historyLength,omitzero"`
	Push03              any      `json:"pushNotificationConfig,omitzero"`
	PushProto03         any      `json:"pushNotification,omitzero"`
	Push10              any      `json:"taskPushNotificationConfig,omitzero"`
}

type taskListShape struct {
	Tasks         any    `json:"tasks"`
	NextPageToken string `json:"nextPageToken"`
	PageSize      int    `json:"pageSize,omitzero"`
	TotalSize     int    `json:"totalSize"`
}
