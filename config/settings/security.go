package settings

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Security says how to reach and log in to the brokers. No flag takes a secret, since other users
// of a machine can read a command line.
type Security struct {
	ClientProperties string `placeholder:"FILE" help:"A Java or librdkafka client.properties, for the brokers, TLS, SASL and the registry."`
	TLS              bool   `help:"Use TLS. The other --tls flags imply it."`
	TLSCA            string `name:"tls-ca" placeholder:"FILE" help:"The authorities to trust, in PEM. Default: the system's."`
	TLSCert          string `placeholder:"FILE" help:"This client's certificate chain for mutual TLS, in PEM."`
	TLSKey           string `placeholder:"FILE" help:"Its private key, in PEM. Default: in the certificate's file."`
	SASL             string `placeholder:"MECHANISM" help:"One of plain, scram-sha-256, scram-sha-512, oauthbearer and aws-msk-iam."`
	SASLUser         string `placeholder:"NAME" help:"The user, or the OAuth client id."`
	SASLPasswordFile string `placeholder:"FILE" help:"Holds the password, OAuth client secret or token. Or set BRAID_SASL_PASSWORD."`
	OAuthTokenURL    string `name:"oauth-token-url" placeholder:"URL" help:"The token endpoint. Without it, the password is the token."`
	OAuthScope       string `name:"oauth-scope" placeholder:"SCOPE" help:"The scopes to ask for, separated by spaces."`
}

func (s Security) clientOptions(p properties) ([]kgo.Opt, error) {
	protocol := strings.ToUpper(p["security.protocol"])
	switch protocol {
	case "", "PLAINTEXT", "SSL":
	case "SASL_PLAINTEXT", "SASL_SSL":
		s.SASL = cmp.Or(s.SASL, p.first("sasl.mechanism", "sasl.mechanisms"), "GSSAPI") // Kafka's default
	default:
		return nil, fmt.Errorf("security.protocol must be PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL, not %q", protocol)
	}
	var options []kgo.Opt
	if id := p["client.id"]; id != "" {
		options = append(options, kgo.ClientID(id))
	}
	if s.TLS || s.TLSCA+s.TLSCert+s.TLSKey != "" || strings.HasSuffix(protocol, "SSL") {
		config, err := s.tlsConfig(p)
		if err != nil {
			return nil, err
		}
		options = append(options, kgo.DialTLSConfig(config))
	}
	if s.SASL == "" {
		if s.SASLUser+s.SASLPasswordFile+s.OAuthTokenURL != "" {
			return nil, errors.New("a login needs its mechanism: add --sasl")
		}
		return options, nil
	}
	mechanism, err := s.mechanism(p)
	return append(options, kgo.SASL(mechanism)), err
}
