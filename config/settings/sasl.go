package settings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

const passwordVariable = "BRAID_SASL_PASSWORD"

// A secret is read at each login, so that a file can be replaced while the job runs.
type secret func() (string, error)

func (s Security) password(p properties) secret {
	return func() (password string, err error) {
		if s.SASLPasswordFile == "" {
			password = cmp.Or(os.Getenv(passwordVariable), p.first("jaas.password", "sasl.password", "jaas.clientSecret",
				"sasl.oauthbearer.client.credentials.client.secret", "sasl.oauthbearer.client.secret"))
		} else if password, err = readText(s.SASLPasswordFile); err != nil {
			return "", fmt.Errorf("the SASL password: %w", err)
		}
		if password == "" {
			return "", fmt.Errorf("the SASL password is missing: put it in %s, or in the file that --sasl-password-file names", passwordVariable)
		}
		return password, nil
	}
}

func (s Security) mechanism(p properties) (sasl.Mechanism, error) {
	user := cmp.Or(s.SASLUser, p.first("jaas.username", "sasl.username", "jaas.clientId",
		"sasl.oauthbearer.client.credentials.client.id", "sasl.oauthbearer.client.id"))
	password := s.password(p)
	scramAuth := func(context.Context) (scram.Auth, error) {
		pass, err := password()
		return scram.Auth{User: user, Pass: pass, IsToken: p["jaas.tokenauth"] == "true"}, err
	}
	var mechanism sasl.Mechanism
	switch strings.ReplaceAll(strings.ToLower(s.SASL), "_", "-") {
	case "plain":
		mechanism = plain.Plain(func(context.Context) (plain.Auth, error) {
			pass, err := password()
			return plain.Auth{User: user, Pass: pass}, err
		})
	case "scram-sha-256":
		mechanism = scram.Sha256(scramAuth)
	case "scram-sha-512":
		mechanism = scram.Sha512(scramAuth)
	case "oauthbearer":
		return s.oauth(user, password, p)
	case "aws-msk-iam":
		return mskIAM(p)
	default:
		return nil, fmt.Errorf("the SASL mechanism must be plain, scram-sha-256, scram-sha-512, oauthbearer or aws-msk-iam, not %q", s.SASL)
	}
	if user == "" {
		return nil, errors.New("the SASL user is missing: add --sasl-user")
	}
	_, err := password()
	return mechanism, err
}
