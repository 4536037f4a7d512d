package change

import (
	"slices"

	"portico/gateway/each"
	"portico/gateway/input"
)

// Page sizes of every list.
const (
	DefaultPageSize = 50
	MaxPageSize     = 500
)

// Page asks for one stretch of a list.
type Page struct {
	Cursor string `query:"cursor" doc:"The next value of the previous page."`
	Limit  int    `query:"limit" minimum:"0" maximum:"500" doc:"Items a page; 50 by default."`
}

// Size is the number of items to return. Read one more, and give them to NewList.
func (p Page) Size() int {
	if p.Limit <= 0 {
		return DefaultPageSize
	}
	return min(p.Limit, MaxPageSize)
}

// List is one stretch of a list. Next is empty at the end.
type List[T any] struct {
	Items []T    `json:"items" nullable:"false"`
	Next  string `json:"next"`
}

// NewList cuts items down to the page, and points Next after its last item if
// there were more.
func NewList[T any](items []T, page Page, cursor func(T) string) List[T] {
	if size := page.Size(); len(items) > size {
		return List[T]{Items: items[:size], Next: cursor(items[size-1])}
	}
	return List[T]{Items: append([]T{}, items...)}
}

// Paged gives a page of a list that is in the order of a key. position gives an
// item's, and read gives the items that follow one: more than the page's size, if there are.
func Paged[Key, T any](page Page, position func(T) Key, read func(after Key) ([]T, error)) (List[T], error) {
	after, err := input.ReadCursor[Key](page.Cursor)
	if err != nil {
		return List[T]{}, err
	}
	items, err := read(after)
	return NewList(items, page, func(item T) string { return input.Cursor(position(item)) }), err
}

// ReadList is [Paged] for rows that must each be described. read gives up to limit of them.
func ReadList[Key, Row, T any](
	page Page, read func(after Key, limit int) ([]Row, error), describe func(Row) (T, error), position func(T) Key,
) (List[T], error) {
	return Paged(page, position, func(after Key) ([]T, error) {
		rows, err := read(after, page.Size()+1)
		if err != nil {
			return nil, err
		}
		return each.Try(rows, describe)
	})
}

// ListWhole gives a page of a list that is short enough to be read whole, in the order of its keys.
func ListWhole[T any](page Page, key func(T) []string, all []T) (List[T], error) {
	after, err := input.ReadCursor[[]string](page.Cursor)
	all = slices.DeleteFunc(all, func(item T) bool { return slices.Compare(key(item), after) <= 0 })
	slices.SortFunc(all, func(a, b T) int { return slices.Compare(key(a), key(b)) })
	return NewList(all, page, func(item T) string { return input.Cursor(key(item)) }), err
}
