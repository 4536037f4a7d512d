package connection

import (
	"cmp"
	"encoding/base64"
	"errors"
	"strings"

	"portico/gateway/credential/secret"
	"portico/gateway/fault"
	"portico/gateway/input"
)

// The kinds whose credential is stored as it is sent.
const (
	Bearer            Kind = "bearer"
	APIKey            Kind = "api-key"
	Basic             Kind = "basic"
	ClientCertificate Kind = "client-certificate"
)

// The values of keyIn.
const (
	InHeader = "header"
	InQuery  = "query"
)

var bearer = kindSpec{
	name: Bearer, label: "Bearer token", hint: "A fixed token in the Authorization header.",
	required: []string{"token"},
	tidy: func(c *Config) {
		// People paste the whole header value.
		if scheme, token, found := strings.Cut(c.Token, " "); found && strings.EqualFold(scheme, "Bearer") {
			c.Token = input.Trim(token)
		}
	},
	check: func(c Config) error { return secret.CheckOneLine("token", c.Token) },
	proof: func(c Config) secret.Proof { return secret.Bearer(c.Token) },
}

var apiKey = kindSpec{
	name: APIKey, label: "API key", hint: "A key in a header or a query parameter that you name.",
	required: []string{"apiKey"}, optional: []string{"keyIn", "keyName"},
	tidy: func(c *Config) {
		if c.KeyIn = cmp.Or(c.KeyIn, InHeader); c.KeyIn == InHeader {
			c.KeyName = cmp.Or(c.KeyName, "X-Api-Key")
		}
	},
	check: func(c Config) error { return errors.Join(secret.CheckOneLine("apiKey", c.APIKey), c.checkKeyPlace()) },
	proof: func(c Config) secret.Proof {
		if c.KeyIn == InQuery {
			return secret.Proof{Parameter: c.KeyName, Value: c.APIKey, Secrets: secret.Echoes(c.APIKey)}
		}
		return secret.Proof{Header: secret.NewLine(c.KeyName, c.APIKey), Secrets: secret.Echoes(c.APIKey)}
	},
}

func (c Config) checkKeyPlace() error {
	switch {
	case c.KeyIn == InHeader:
		return secret.CheckHeaderName("keyName", c.KeyName)
	case c.KeyIn == InQuery && c.KeyName == "":
		return fault.Invalid("keyName", "Enter the query parameter's name.")
	}
	return input.OneOf("keyIn", c.KeyIn, []string{InHeader, InQuery})
}

var basic = kindSpec{
	name: Basic, label: "Basic", hint: "A user name and password.",
	required: []string{"username"}, optional: []string{"password"},
	check: func(c Config) error {
		return require(!strings.Contains(c.Username, ":"), "username", "A Basic user name cannot hold a colon.")
	},
	proof: func(c Config) secret.Proof {
		encoded := base64.StdEncoding.EncodeToString([]byte(c.Username + ":" + c.Password))
		header := secret.NewLine(secret.Authorization, "Basic "+encoded)
		return secret.Proof{Header: header, Secrets: secret.Echoes(encoded, c.Password)}
	},
}

var clientCertificate = kindSpec{
	name: ClientCertificate, label: "Client certificate",
	hint:     "Mutual TLS alone. Any other kind can have a certificate too.",
	required: []string{"clientCertPem", "clientKeyPem"},
	check:    func(Config) error { return nil },
	proof:    func(Config) secret.Proof { return secret.Proof{} },
}
