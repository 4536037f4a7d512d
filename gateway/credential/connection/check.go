package connection

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"portico/gateway/egress"
	"portico/gateway/fault"
	"portico/gateway/input"
)

const maxField = 64 << 10

// replace makes c a valid successor of old, with the secrets that its masks stand for.
func (c *Config) replace(old Config) error {
	kind := c.Kind.spec()
	c.tidy(kind)
	if err := c.cleanOrigins(); err != nil {
		return err
	}
	moved := c.service() != old.service() || c.provider() != old.provider() || c.goesBeyond(old)
	// A stored key may be good for more than the role that it was entered for.
	moved = moved || c.RoleARN != old.RoleARN || c.ExternalID != old.ExternalID
	stored := maps.Collect(fields(&old.Secrets))
	var problems []error
	for name, field := range fields(&c.Secrets) {
		kept, err := input.KeepSecret(name, field.String(), stored[name].String(), moved)
		field.SetString(kept)
		problems = append(problems, err)
	}
	if err := errors.Join(problems...); err != nil {
		return errors.Join(c.checkURLs(), err)
	}
	if old.ServiceURL != "" && reflect.DeepEqual(*c, old) {
		return nil // What is stored may stay.
	}
	for name, field := range fields(c) {
		problems = append(problems, c.Kind.checkField(name, field))
	}
	if err := errors.Join(append(problems, c.checkURLs())...); err != nil {
		return err
	}
	return errors.Join(kind.check(*c), c.checkCertificate(), egress.CheckCAPEM(c.CAPEM))
}

// tidy leaves values as they read back, so that saving a form unchanged is no change.
func (c *Config) tidy(kind *kindSpec) {
	for _, field := range fields(c) {
		if field.Kind() == reflect.String {
			field.SetString(input.Trim(field.String()))
		}
	}
	c.KeyIn, c.ClientAuth, c.TokenType = input.Fold(c.KeyIn), input.Fold(c.ClientAuth), input.Fold(c.TokenType)
	c.Scopes = slices.Collect(strings.FieldsSeq(strings.Join(c.Scopes, " ")))
	if len(c.ExtraParams) == 0 {
		c.ExtraParams = nil
	}
	if kind.tidy != nil {
		kind.tidy(c)
	}
}

func (k Kind) checkField(name string, field reflect.Value) error {
	switch {
	case field.IsZero() && k.Requires(name):
		return fault.Invalid(name, "A connection of kind %s needs %s.", k, name)
	case field.IsZero():
	case !k.Has(name):
		return fault.Invalid(name, "A connection of kind %s has no %s. Leave it out, or choose another kind.", k, name)
	case field.Kind() == reflect.String && field.Len() > maxField:
		return fault.Invalid(name, "This can be at most 64 KiB.")
	}
	return nil
}

// require refuses a field unless a condition holds.
func require(holds bool, field, advice string) error {
	if holds {
		return nil
	}
	return fault.Invalid(field, "%s", advice)
}

func (c Config) checkURLs() error {
	check := func(field, address string) (err error) {
		if address != "" {
			_, err = input.URL(field, &address)
		}
		return err
	}
	return errors.Join(check("serviceUrl", c.ServiceURL), check("tokenUrl", c.TokenURL),
		check("authorizationUrl", c.AuthorizationURL))
}

func (c Config) checkCertificate() error {
	switch {
	case c.ClientCertPEM == "" && c.ClientKeyPEM == "":
		return nil
	case c.ClientCertPEM == "":
		return fault.Invalid("clientCertPem", "Enter the certificate that goes with the key, or remove the key.")
	case c.ClientKeyPEM == "":
		return fault.Invalid("clientKeyPem", "Enter the certificate's private key.")
	case strings.Contains(c.ClientCertPEM, "PRIVATE KEY"):
		return fault.Invalid("clientCertPem", "This holds a private key, but the certificate is not kept secret. Move the key to its own field.")
	case !strings.HasPrefix(c.service().Origin, "https:"):
		return fault.Invalid("serviceUrl", "A client certificate needs an https service URL.")
	}
	if _, err := egress.ParseClientCertificate(c.ClientCertPEM, c.ClientKeyPEM); err != nil {
		return fault.Invalid("clientCertPem", "The certificate and key must be a matching, unencrypted PEM pair: %v.", err)
	}
	return nil
}
