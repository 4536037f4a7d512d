package manifest

import "portico/gateway/credential/connection"

// SecretField is a place in a document that may hold a secret.
type SecretField struct {
	Path string
	// Owner is the kind, the folder and the name of what has the field, and then
	// the field's own name if there can be several.
	Owner []string
	Value *string
}

// SecretFields lists the places that may hold a secret, whether or not they do.
func (d *Document) SecretFields() (fields []SecretField) {
	for i := range d.Folders {
		folder, path := &d.Folders[i], item("", "folders", i)
		for j, a := range folder.Assets {
			if a.kind().Secret() {
				fields = append(fields, SecretField{item(path, "assets", j) + ".value", []string{kindAsset, folder.Name, a.Name}, &folder.Assets[j].Value})
			}
		}
		for j, c := range folder.Connections {
			for _, secret := range connectionSecrets(&folder.Connections[j].Secrets) {
				owner := []string{kindConnection, folder.Name, c.Name, secret.words}
				fields = append(fields, SecretField{item(path, "connections", j) + "." + secret.field, owner, secret.value})
			}
		}
		for j, agent := range folder.Agents {
			for k, header := range agent.Headers {
				owner := []string{kindAgent, folder.Name, agent.Slug, header.Name}
				fields = append(fields, SecretField{item(item(path, "agents", j), "headers", k) + ".value", owner, &agent.Headers[k].Value})
			}
		}
	}
	return fields
}

type connectionSecret struct {
	field, words string
	value        *string
}

func connectionSecrets(s *connection.Secrets) []connectionSecret {
	return []connectionSecret{
		{"token", "token", &s.Token},
		{"apiKey", "api key", &s.APIKey},
		{"password", "password", &s.Password},
		{"clientSecret", "client secret", &s.ClientSecret},
		{"privateKey", "private key", &s.PrivateKey},
		{"serviceAccountKey", "service account key", &s.ServiceAccountKey},
		{"clientKeyPem", "client key", &s.ClientKeyPEM},
	}
}
