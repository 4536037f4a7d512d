package registry

import (
	"portico/gateway/card"
	"portico/gateway/input"
)

// cardTitle is the name and description that the record's card gives it.
func (r record) cardTitle() card.Title {
	if r.card == nil {
		return card.Title{}
	}
	title := card.Title{
		Name:        input.Shorten(oneLine(r.card.Name), input.MaxName),
		Description: input.Shorten(plainText(r.card.Description), maxDescription),
	}
	if input.Name("name", &title.Name) != nil {
		title.Name = r.row.Slug
	}
	return title
}

// typedTitle has the name and description that are not the card's own. Callers are served those in its place.
func (r record) typedTitle() (typed card.Title) {
	own := r.cardTitle()
	if r.row.Name != own.Name {
		typed.Name = r.row.Name
	}
	if r.row.Description != own.Description {
		typed.Description = r.row.Description
	}
	return typed
}

// followCard takes from the card a name or description that is empty, or that was the previous card's.
func (r *record) followCard(stored record) {
	was, is := stored.cardTitle(), r.cardTitle()
	r.row.Name = following(r.row.Name, stored.row.Name, was.Name, is.Name)
	r.row.Description = following(r.row.Description, stored.row.Description, was.Description, is.Description)
}

func following(value, stored, oldCards, newCards string) string {
	untouched := value == stored
	if untouched && oldCards == newCards {
		return value
	}
	if value == "" || untouched && value == oldCards {
		return newCards
	}
	return value
}
