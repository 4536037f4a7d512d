package change

import "portico/gateway/input"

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

// ReadList gives a page of a list that is in the order of a key. read gives up to
// limit rows that follow such a key, and position gives an item's.
func ReadList[Key, Row, T any](
	page Page, read func(after Key, limit int) ([]Row, error), describe func(Row) (T, error), position func(T) Key,
) (none List[T], _ error) {
	after, err := input.ReadCursor[Key](page.Cursor)
	if err != nil {
		return none, err
	}
	rows, err := read(after, page.Size()+1)
	if err != nil {
		return none, err
	}
	items := make([]T, len(rows))
	for i, row := range rows {
		if items[i], err = describe(row); err != nil {
			return none, err
		}
	}
	return NewList(items, page, func(item T) string { return input.Cursor(position(item)) }), nil
}

// Set overwrites a field with an input's value, unless the input leaves it out.
func Set[T any](field *T, value *T) {
	if value != nil {
		*field = *value
	}
}
