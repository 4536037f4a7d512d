package ui

import "strconv"

// NumberField is an optional whole number, which is blank for zero.
func NumberField(name, label string, value int, hint string) Field {
	field := Field{Name: name, Label: label, Type: "number", Hint: hint, Optional: true}
	if value != 0 {
		field.Value = strconv.Itoa(value)
	}
	return field
}
