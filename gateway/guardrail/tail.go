package guardrail

import (
	"bytes"
	"encoding/json"
)

// origin is what it takes to write one more event of an artifact.
type origin struct {
	callID, taskID, contextID, artifactID json.RawMessage
	tagged                                bool
}

// originOf copies, so that a large event is not kept for its ids.
func originOf(e event, p *passage) origin {
	return origin{
		callID: bytes.Clone(e.callID), taskID: bytes.Clone(e.taskID), contextID: bytes.Clone(e.contextID),
		artifactID: bytes.Clone(p.artifactID), tagged: e.tagged,
	}
}

// The parts of an event that all five dialects need, each using some.
type (
	tailEnvelope struct {
		JSONRPC string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Result  *tailUpdate     `json:"result"`
	}
	tailUpdate struct {
		ArtifactUpdate *tailUpdate     `json:"artifactUpdate,omitempty"`
		Kind           string          `json:"kind,omitempty"`
		TaskID         json.RawMessage `json:"taskId,omitempty"`
		ContextID      json.RawMessage `json:"contextId,omitempty"`
		Artifact       *tailArtifact   `json:"artifact,omitempty"`
		Append         bool            `json:"append,omitempty"`
	}
	tailArtifact struct {
		ArtifactID json.RawMessage `json:"artifactId,omitempty"`
		Parts      []tailPart      `json:"parts"`
	}
	tailPart struct {
		Kind string `json:"kind,omitempty"`
		Text string `json:"text"`
	}
)

// tail writes the event for held text that no later event of the agent's carried.
func (o origin) tail(text []byte) []byte {
	artifact := &tailArtifact{o.artifactID, []tailPart{{Text: string(text)}}}
	update := &tailUpdate{TaskID: o.taskID, ContextID: o.contextID, Artifact: artifact, Append: true}
	if o.tagged {
		update.Kind, artifact.Parts[0].Kind = "artifact-update", "text"
	} else {
		update = &tailUpdate{ArtifactUpdate: update}
	}
	var event any = update
	if o.callID != nil {
		event = tailEnvelope{"2.0", o.callID, update}
	}
	encoded, _ := json.Marshal(event) // Only strings, and JSON that was parsed before.
	return encoded
}
