package wire

import (
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The loose types hold what any dialect may send. a2a-go's own decoders each
// know one dialect, and silently drop the rest: snake_case keys, content in
// place of parts, parts without a kind, the digits of large numbers.

// looseNames matches keys in camelCase and snake_case alike, and still refuses
// a field that is given twice.
var looseNames = json.JoinOptions(json.MatchCaseInsensitiveNames(true), jsontext.AllowInvalidUTF8(true))

// looseObject is a message, a task or an update, bare or inside its wrapper.
type looseObject struct {
	Result, Task, Message, Msg, StatusUpdate, ArtifactUpdate *looseObject

	ID                           scalar
	MessageID, TaskID, ContextID string
	Role                         scalar
	Parts, Content               []loosePart
	ReferenceTaskIDs             []string
	Extensions                   []string
	Metadata                     metadata

	Status            *looseStatus
	History           []looseObject
	Artifacts         []looseArtifact
	Artifact          *looseArtifact
	Append, LastChunk bool
}

type looseStatus struct {
	State           scalar
	Message, Update *looseObject
	Timestamp       string
}

type looseArtifact struct {
	ArtifactID, Name, Description string
	Parts                         []loosePart
	Extensions                    []string
	Metadata                      metadata
}

type loosePart struct {
	Text, Raw                *string
	URL, Filename, MediaType string
	File                     *looseFile
	Data                     jsontext.Value
	Metadata                 metadata
}

type looseFile struct {
	Bytes, FileWithBytes             *string
	URI, FileWithURI, Name, MimeType string
}

// looseParams holds the parameters of every operation.
type looseParams struct {
	loosePush

	Message, Request, Msg *looseObject
	Configuration         *looseConfiguration
	Metadata              metadata

	PushNotificationConfigID, ConfigID string

	ContextID, PageToken                   string
	Status, PageSize, HistoryLength        scalar
	StatusTimestampAfter, LastUpdatedAfter string
	IncludeArtifacts                       scalar
}

type looseConfiguration struct {
	AcceptedOutputModes []string
	HistoryLength       scalar

	PushNotification, PushNotificationConfig, TaskPushNotificationConfig *loosePush
}

// loosePush is a push configuration, flat as in 1.0 or wrapped as in 0.3.
type loosePush struct {
	Config, PushNotificationConfig *loosePush

	ID, TaskID, Name, URL, Token string
	Authentication               *struct {
		Scheme, Credentials string
		Schemes             []string
	}
}

// scalar is the text of a string, a number or a boolean. Protobuf JSON may
// quote its numbers and number its enumerations.
type scalar string

func (s *scalar) UnmarshalJSON(text []byte) error {
	switch text[0] {
	case '"':
		unquoted, _ := unquote(text) // What is not Unicode is replaced, as everywhere in content.
		*s = scalar(unquoted)
	case 'n':
	default:
		*s = scalar(text)
	}
	return nil
}

// count reads an optional whole number.
func (s scalar) count(name string) (*int, error) {
	if s == "" {
		return nil, nil
	}
	n, err := strconv.Atoi(strings.TrimSuffix(string(s), ".0"))
	if err != nil || n < 0 {
		return nil, Errorf(CodeInvalidParams, "The value of %q must be a whole number, zero or more.", name)
	}
	return &n, nil
}
