package console

import (
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"portico/gateway/input"
	"portico/gateway/pipeline"
	"portico/gateway/playground"
	"portico/gateway/wire"
	view "portico/web/templates/playground"
	"portico/web/templates/ui"
)

func (h *Handler) playgroundRoutes(pages *echo.Group) {
	for _, page := range []string{"/folders/:key/agents/:slug/playground", "/folders/:key/hosted-agents/:release/playground"} {
		pages.GET(page, h.show(h.showPlayground))
		pages.POST(page, h.playInPlayground)
	}
}

func (h *Handler) playground() playground.Service {
	return playground.Service{Access: h.Access, Registry: h.Registry, Hosted: h.Hosted, Pipeline: h.Pipeline}
}

// agentAddress is the agent of either kind that the route names.
func agentAddress(c echo.Context) pipeline.Address {
	return pipeline.Address{FolderKey: folderKey(c), Agent: c.Param("slug") + releaseID(c), Hosted: releaseID(c) != ""}
}

func (h *Handler) findPlaygroundAgent(c echo.Context) (playground.Agent, error) {
	return h.playground().FindAgent(c.Request().Context(), principal(c), agentAddress(c))
}

func (h *Handler) showPlayground(c echo.Context) (templ.Component, error) {
	agent, err := h.findPlaygroundAgent(c)
	return view.Page(agent), err
}

func (h *Handler) playInPlayground(c echo.Context) error {
	agent, err := h.findPlaygroundAgent(c)
	if err != nil {
		return err
	}
	return h.play(c, agent, true)
}

// play makes the call that the form asks for, and streams it to the page.
func (h *Handler) play(c echo.Context, agent playground.Agent, showsWire bool) error {
	in, err := readPlaygroundInput(c)
	if err != nil {
		return err
	}
	ctx := ui.WithFrame(c.Request().Context(), ui.Frame{Base: consoleURL(c)})
	stream := &playgroundStream{
		ctx: ctx, response: c.Response(), showsWire: showsWire, texts: map[playgroundLine]*runningText{},
	}
	return h.playground().Exchange(ctx, principal(c), agent, in, stream)
}

func readPlaygroundInput(c echo.Context) (playground.Input, error) {
	if _, err := decodeForm[struct{}](c); err != nil {
		return playground.Input{}, err
	}
	form := c.Request().PostForm
	// Every turn on the page sends its ids, and the last one's count.
	latest := func(name string) string { return ui.At(form[name], len(form[name])-1) }
	in := playground.Input{
		Action: form.Get("action"), Dialect: wire.Dialect(form.Get("dialect")), Stream: form.Get("stream") == "true",
		Text: input.Trim(form.Get("text")), Data: input.Trim(form.Get("data")),
		Conversation: playground.Conversation{
			TaskID: latest("taskId"), ContextID: latest("contextId"), Session: latest("session"),
			Seen: strings.Fields(strings.Join(form["seen"], " ")), Unsettled: latest("unsettled") == "true",
		},
		Turn: playground.Turn{CallID: latest("callId"), State: latest("state"), Problem: latest("problem")},
	}
	// The server notices a caller leaving only once the body has been read to its end.
	_, _ = io.Copy(io.Discard, c.Request().Body)
	var err error
	in.File, err = readPlaygroundFile(c.Request())
	return in, err
}

func readPlaygroundFile(r *http.Request) (*playground.File, error) {
	file, header, err := r.FormFile("file")
	if errors.Is(err, http.ErrMissingFile) || errors.Is(err, http.ErrNotMultipart) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, playground.MaxFile+1))
	return &playground.File{Name: header.Filename, MediaType: header.Header.Get("Content-Type"), Content: content}, err
}
