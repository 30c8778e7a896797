package settings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

func (s Security) oauth(client string, password secret, p properties) (sasl.Mechanism, error) {
	if _, err := password(); err != nil {
		return nil, err
	}
	token := password
	if endpoint := cmp.Or(s.OAuthTokenURL, p["sasl.oauthbearer.token.endpoint.url"]); endpoint != "" {
		if client == "" {
			return nil, errors.New("the OAuth client id is missing: add --sasl-user")
		}
		scopes := strings.Fields(cmp.Or(s.OAuthScope, p.first("jaas.scope", "sasl.oauthbearer.scope")))
		tokens := oauth2.ReuseTokenSourceWithExpiry(nil, tokenEndpoint{endpoint, client, password, scopes}, time.Minute)
		token = func() (string, error) {
			t, err := tokens.Token()
			if err != nil {
				return "", err
			}
			return t.AccessToken, nil
		}
	}
	extensions := map[string]string{}
	for name, value := range p {
		if name, ok := strings.CutPrefix(name, "jaas.extension_"); ok {
			extensions[name] = value
		}
	}
	for pair := range strings.SplitSeq(p["sasl.oauthbearer.extensions"], ",") {
		if name, value, ok := strings.Cut(strings.TrimSpace(pair), "="); ok {
			extensions[name] = value
		}
	}
	return oauth.Oauth(func(context.Context) (oauth.Auth, error) {
		bearer, err := token()
		return oauth.Auth{Token: bearer, Extensions: extensions}, err
	}), nil
}

// A tokenEndpoint gives tokens for a client's credentials.
type tokenEndpoint struct {
	url, client string
	secret      secret
	scopes      []string
}

func (e tokenEndpoint) Token() (*oauth2.Token, error) {
	secret, err := e.secret()
	if err != nil {
		return nil, err
	}
	config := clientcredentials.Config{TokenURL: e.url, ClientID: e.client, ClientSecret: secret, Scopes: e.scopes}
	token, err := config.Token(context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Timeout: 10 * time.Second}))
	// These errors quote the answer and the URL, and either may hold a secret.
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		status := refusal.Response.StatusCode
		return nil, fmt.Errorf("the OAuth endpoint answered %d %s: check the client id, secret and scope", status, http.StatusText(status))
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("the OAuth endpoint cannot be reached: %w", failure.Err)
	}
	if err == nil && token.Expiry.IsZero() {
		token.Expiry = time.Now() // not to be used again, rather than for ever
	}
	return token, err
}
