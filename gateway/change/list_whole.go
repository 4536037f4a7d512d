package change

import (
	"slices"

	"portico/gateway/input"
)

// ListWhole gives a page of a list that is short enough to be read whole, in the order of its keys.
func ListWhole[T any](page Page, key func(T) []string, all []T) (List[T], error) {
	after, err := input.ReadCursor[[]string](page.Cursor)
	all = slices.DeleteFunc(all, func(item T) bool { return slices.Compare(key(item), after) <= 0 })
	slices.SortFunc(all, func(a, b T) int { return slices.Compare(key(a), key(b)) })
	return NewList(all, page, func(item T) string { return input.Cursor(key(item)) }), err
}
