package settings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/aws"
)

func mskIAM(p properties) (sasl.Mechanism, error) {
	if p["jaas.awsRoleArn"] != "" {
		return nil, errors.New("awsRoleArn is not supported: assume the role first, and give its keys in the environment or a credentials file")
	}
	credentials := func(context.Context) (aws.Auth, error) { return awsCredentials(p["jaas.awsProfileName"]) }
	_, err := credentials(context.Background())
	return aws.ManagedStreamingIAM(credentials), err
}

// awsCredentials come from the environment, unless a profile is named, or else from the shared credentials file.
func awsCredentials(profile string) (aws.Auth, error) {
	from := func(get func(string) string) aws.Auth {
		return aws.Auth{AccessKey: get("AWS_ACCESS_KEY_ID"), SecretKey: get("AWS_SECRET_ACCESS_KEY"), SessionToken: get("AWS_SESSION_TOKEN")}
	}
	if auth := from(os.Getenv); profile == "" && auth.AccessKey != "" && auth.SecretKey != "" {
		return auth, nil
	}
	home, _ := os.UserHomeDir() // without one, the error below names the path that was tried
	path := cmp.Or(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), filepath.Join(home, ".aws", "credentials"))
	text, err := readText(path)
	if err != nil {
		return aws.Auth{}, fmt.Errorf("set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or give a credentials file: %w", err)
	}
	profile = cmp.Or(profile, os.Getenv("AWS_PROFILE"), "default")
	values, section := map[string]string{}, ""
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "[") {
			section, _, _ = strings.Cut(line[1:], "]")
		} else if name, value, ok := strings.Cut(line, "="); ok && strings.TrimSpace(section) == profile {
			values[strings.ToUpper(strings.TrimSpace(name))] = strings.TrimSpace(value)
		}
	}
	auth := from(func(name string) string { return values[name] })
	if auth.AccessKey == "" || auth.SecretKey == "" {
		return aws.Auth{}, fmt.Errorf("%s has no keys for the profile %q", path, profile)
	}
	return auth, nil
}
