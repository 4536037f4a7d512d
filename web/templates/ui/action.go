package ui

import (
	"maps"

	"github.com/a-h/templ"
)

// Kind is how much a button stands out.
type Kind string

// The kinds of button. The zero Kind is an ordinary one.
const (
	Primary     Kind = "primary"
	Quiet       Kind = "quiet"
	Destructive Kind = "danger"
)

// Action is a button or a menu item. One of Href, Post, Copy and Submit says
// what it does; with none it is left to a script.
type Action struct {
	Label string
	Icon  string
	// IconOnly keeps the label for screen readers and the tooltip.
	IconOnly bool
	Kind     Kind
	Disabled bool

	Href string
	// Post is sent with the fields of the enclosing form, if any. The reply is a
	// redirect, a whole page or, where Target is set, a fragment.
	Post string
	// Target is the selector of the element whose content the reply replaces.
	Target string
	// Confirm is a sentence on the consequences, shown in a dialog before posting.
	Confirm string
	// Copy is text for the clipboard.
	Copy string
	// Submit sends the enclosing form, with Name and Value if they are set.
	Submit      bool
	Name, Value string

	Attrs templ.Attributes
}

// AddAction is a list's main button, which leads to a form.
func AddAction(label, href string) Action {
	return Action{Label: label, Icon: "plus", Kind: Primary, Href: href}
}

// DeleteAction deletes the object that has the URL, once its consequences are confirmed.
func DeleteAction(url string, object any, consequences string) Action {
	action := Action{Label: "Delete", Icon: "trash", Kind: Destructive, Post: url + "/delete", Confirm: consequences}
	return action.Guarded(object)
}

func (a Action) attributes() templ.Attributes {
	attrs := templ.Attributes{"disabled": a.Disabled}
	if a.Post != "" {
		maps.Copy(attrs, posting(a.Post, a.Target))
	}
	if a.IconOnly {
		attrs["title"] = a.Label
	}
	setAll(attrs, map[string]string{"hx-confirm": a.Confirm, "data-copy": a.Copy, "name": a.Name, "value": a.Value})
	maps.Copy(attrs, a.Attrs)
	return attrs
}

func (a Action) buttonType() string {
	if a.Submit {
		return "submit"
	}
	return "button"
}

// posting has htmx post to the URL, once at a time, and swap the reply in.
func posting(url, target string) templ.Attributes {
	attrs := templ.Attributes{"hx-post": url, "hx-sync": "this:drop", "hx-target": target}
	if target == "" {
		attrs["hx-target"], attrs["hx-select"], attrs["hx-swap"] = "#main", "#main", "outerHTML show:window:top"
	}
	return attrs
}

// setAll sets the attributes that have a value.
func setAll(attrs templ.Attributes, values map[string]string) {
	for name, value := range values {
		if value != "" {
			attrs[name] = value
		}
	}
}
