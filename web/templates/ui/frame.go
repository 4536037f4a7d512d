// Package ui is the console's design system: the layout and the components
// that every page is made of.
package ui

import (
	"context"
	"net/url"
	"strings"

	"portico/gateway/access"
	"portico/gateway/each"
)

// Frame is what surrounds a page: who is signed in and where they can go.
type Frame struct {
	CSRF string
	// Base is the console's path in the current tenant, with no trailing slash.
	Base string
	// At is the page that was asked for.
	At Address
	// User is the name of whoever is signed in, or empty.
	User string
	// SignOut is where signing out posts.
	SignOut string

	Tenant  string
	Tenants []Link

	// Folder and FolderKey name the current folder. They are empty for a user with none.
	Folder    string
	FolderKey string
	Folders   []Link
	// InFolder says that the page shows the current folder alone. It follows from the route.
	InFolder bool
	// ManageFolders is empty unless the user may manage folders.
	ManageFolders string

	// Navigation holds only the pages that the user may open.
	Navigation Navigation
	Flash      Flash
}

// Viewer is who looks at a page, and in which folder.
type Viewer struct {
	Principal *access.Principal
	Folder    *access.Folder
}

// Can only decides what a page offers; operations check for themselves.
func (v Viewer) Can(needed access.Permissions) bool { return v.Principal.Can(v.Folder, needed) }

// Navigation is the sidebar's links, by group.
type Navigation struct {
	Start, Folder, Activity, Personal, Admin []Link
	// Operates says that the user looks after agents, so Activity is unfolded in place of Personal.
	Operates bool
}

// Link is an entry of a menu, a row of tabs or a trail of breadcrumbs.
type Link struct {
	Label   string
	Href    string
	Icon    string
	Current bool
	// Key, in the folder switcher, is the folder's.
	Key string
	// Count, in the sidebar, is how many things wait there.
	Count int
}

// Flash is a message left for the page that follows a redirect.
type Flash struct {
	Tone Tone
	Text string
}

// Tone is what a colour says.
type Tone string

// The tones of badges, status dots and notices.
const (
	Neutral Tone = "neutral"
	Info    Tone = "info"
	Success Tone = "success"
	Warning Tone = "warning"
	Danger  Tone = "danger"
)

// Class sets the CSS variables --tone and --tone-soft.
func (t Tone) Class() string { return "tone-" + string(t) }

type frameKey struct{}

// WithFrame returns a context whose pages are rendered in the frame.
func WithFrame(ctx context.Context, frame Frame) context.Context {
	return context.WithValue(ctx, frameKey{}, frame)
}

// FrameOf returns the context's frame, or an empty one.
func FrameOf(ctx context.Context) Frame {
	frame, _ := ctx.Value(frameKey{}).(Frame)
	return frame
}

// URL is the path of a page of the current tenant: URL(ctx, "admin", "users").
// Each segment is escaped.
func URL(ctx context.Context, segments ...string) string {
	return Join(FrameOf(ctx).Base, segments...)
}

// FolderURL is the path of a page of the current folder: FolderURL(ctx, "agents", slug).
func FolderURL(ctx context.Context, segments ...string) string {
	return Join(URL(ctx, "folders", FrameOf(ctx).FolderKey), segments...)
}

// Join adds escaped segments to a path.
func Join(base string, segments ...string) string {
	return strings.Join(append([]string{base}, each.Map(segments, url.PathEscape)...), "/")
}
