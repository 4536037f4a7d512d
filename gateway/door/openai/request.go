package openai

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"portico/gateway/door"
	"portico/gateway/fault"
	"portico/gateway/pipeline"
	"portico/gateway/wire/rawjson"
)

// request leaves out what only a model could obey, such as temperature and tools.
type request struct {
	Model    string `json:"model"`
	Stream   bool   `json:"stream"`
	N        int    `json:"n"`
	Messages []struct {
		Role    string  `json:"role"`
		Content content `json:"content"`
	} `json:"messages"`
}

// content is a list of parts. A string stands for one part of text.
type content []contentPart

type contentPart struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Refusal  string `json:"refusal"`
	ImageURL link   `json:"image_url"`
	File     struct {
		Name string `json:"filename"`
		Data string `json:"file_data"`
	} `json:"file"`
	Audio struct {
		Data   string `json:"data"`
		Format string `json:"format"`
	} `json:"input_audio"`
}

// link is an object with a URL, which some clients send as the bare string.
type link struct {
	URL string `json:"url"`
}

func isString(value []byte) bool { return bytes.HasPrefix(value, []byte(`"`)) }

func (c *content) UnmarshalJSON(value []byte) error {
	if isString(value) {
		*c = content{{Type: "text"}}
		return json.Unmarshal(value, &(*c)[0].Text)
	}
	return json.Unmarshal(value, (*[]contentPart)(c))
}

func (l *link) UnmarshalJSON(value []byte) error {
	if isString(value) {
		return json.Unmarshal(value, &l.URL)
	}
	type plain link
	return json.Unmarshal(value, (*plain)(l))
}

func parseRequest(body []byte) (in request, err error) {
	err = json.Unmarshal(rawjson.WithoutMark(body), &in)
	switch wrong, isType := errors.AsType[*json.UnmarshalTypeError](err); {
	case isType && wrong.Field != "":
		return in, fault.Invalid(wrong.Field, "%q cannot be a JSON %s.", wrong.Field, wrong.Value)
	case err != nil:
		return in, fault.New(fault.InvalidInput, "The request's body must be a JSON object, with model and messages.")
	case strings.TrimSpace(in.Model) == "":
		return in, fault.Invalid("model", "Name an agent in model. GET /models lists them.")
	case in.N > 1:
		return in, fault.Invalid("n", "An agent gives one answer. Leave n out.")
	}
	return in, nil
}

// history sorts the messages into instructions, earlier turns and what is new. Empty
// ones are left out: a client may keep one in the place of an answer that failed.
func (in request) history() (h history, _ error) {
	var all []message
	var system []string
	for i, sent := range in.Messages {
		field := fmt.Sprintf("messages[%d]", i)
		read, err := sent.Content.read()
		if err != nil {
			return h, fault.From(err).At(field + ".content")
		}
		switch sent.Role {
		case "system", "developer":
			system = append(system, read.text)
			continue
		case "assistant":
			read.fromAgent = true
		case "user", "tool", "function":
		default:
			return h, fault.Invalid(field+".role",
				"The role %.40q is unknown. Use system, user or assistant.", sent.Role)
		}
		if strings.TrimSpace(read.text) != "" || len(read.files) > 0 {
			all = append(all, read)
		}
	}
	start := len(all)
	for start > 0 && !all[start-1].fromAgent {
		start--
	}
	if start == len(all) {
		return h, fault.Invalid("messages", "End messages with one from the user that is not empty.")
	}
	h.system, h.earlier, h.fresh = strings.TrimSpace(pipeline.Paragraphs(system...)), all[:start], all[start:]
	return h, nil
}

func (c content) read() (read message, _ error) {
	var texts []string
	for _, part := range c {
		if part.Type == "text" || part.Type == "refusal" {
			texts = append(texts, part.Text+part.Refusal)
			continue
		}
		file, err := part.file()
		if err != nil {
			return read, err
		}
		read.files = append(read.files, file)
	}
	read.text = pipeline.Paragraphs(texts...)
	return read, nil
}

func (p contentPart) file() (*a2a.Part, error) {
	switch {
	case p.Type == "image_url":
		return door.FileAt(p.ImageURL.URL, "", "")
	case p.Type == "input_audio" && p.Audio.Format == "mp3":
		return door.FileInBase64(p.Audio.Data, "", "audio/mpeg")
	case p.Type == "input_audio":
		return door.FileInBase64(p.Audio.Data, "", "audio/"+p.Audio.Format)
	case p.Type != "file":
		return nil, fault.New(fault.InvalidInput,
			"Content of type %.40q is unknown. Send text, image_url, file or input_audio.", p.Type)
	case p.File.Data == "":
		return nil, fault.New(fault.InvalidInput, "Portico stores no files. Send the file's content in file_data.")
	case strings.HasPrefix(p.File.Data, "data:"):
		return door.FileAt(p.File.Data, p.File.Name, "")
	}
	return door.FileInBase64(p.File.Data, p.File.Name, "")
}
