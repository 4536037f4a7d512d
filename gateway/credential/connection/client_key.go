package connection

import (
	"cmp"
	"errors"

	"portico/gateway/credential/oauth"
	"portico/gateway/fault"
)

// clientKey is nil unless the client proves itself with a signed assertion.
func (c Config) clientKey() *oauth.Assertion {
	if c.ClientAuth != AuthPrivateKeyJWT {
		return nil
	}
	return &oauth.Assertion{
		Issuer: c.ClientID, Subject: c.ClientID, Audience: cmp.Or(c.AssertionAudience, c.TokenURL),
		KeyID: c.KeyID, PrivateKey: c.PrivateKey, Certificate: c.KeyCertPEM, NotBefore: true,
	}
}

func (c Config) checkClientKey() error {
	switch {
	case c.ClientAuth != AuthPrivateKeyJWT:
		return c.checkNoClientKey()
	case c.ClientID == "":
		return fault.Invalid("clientId", "Enter the ID of the client that the key belongs to.")
	case c.ClientSecret != "":
		return fault.Invalid("clientSecret", "With %s the key takes the secret's place. Remove the secret.", AuthPrivateKeyJWT)
	}
	key, err := oauth.ParseSigningKey(c.PrivateKey)
	if err == nil && c.KeyCertPEM != "" {
		_, err = oauth.KeyCertificate(c.KeyCertPEM, key)
	}
	return err
}

// checkNoClientKey refuses what would be stored and never used.
func (c Config) checkNoClientKey() error {
	const unused = "This is used only when clientAuth is " + AuthPrivateKeyJWT + ". Set that, or leave this out."
	signsGrant := c.Kind == JWTBearer
	return errors.Join(
		require(c.KeyCertPEM == "", "keyCertPem", unused),
		require(c.AssertionAudience == "", "assertionAudience", unused),
		require(c.PrivateKey == "" || signsGrant, "privateKey", unused),
		require(c.KeyID == "" || signsGrant, "keyId", unused))
}

// checkConfidential is checkClient for a client that must prove who it is.
func (c Config) checkConfidential() error {
	provesItself := c.ClientSecret != "" || c.ClientKeyPEM != "" || c.ClientAuth == AuthPrivateKeyJWT
	return errors.Join(c.checkClient(), require(provesItself, "clientSecret",
		"Enter the client's secret, or add a client certificate or a private key for it to authenticate with."))
}
