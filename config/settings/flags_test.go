package settings

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"

	"github.com/braid/braid/kafkaio"
)

func resolve(file []Entry, args ...string) (Resolved, error) {
	var flags Flags
	line, err := kong.Must(&flags, Environment()).Parse(args)
	if err == nil {
		err = Fill(line, filepath.Join("jobs", "job.yaml"), file)
	}
	if err != nil {
		return Resolved{}, err
	}
	return flags.Resolve()
}

func write(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestEverySettingHasAFlag(t *testing.T) {
	got, err := resolve(nil, "--brokers=a:1, SSL://b:2", "--id=i", "--state-dir=d", "--instance=n", "--tasks=3",
		"--from=2027-01-31T08:00:00Z", "--until-end", "--drain", "--memory=1 GiB", "--compression=zstd", "--max-request-bytes=1MB",
		"--max-failure-rate=0.5", "--session-timeout=6s", "--connect-timeout=2s", "--abandon=a,b/c", "--tls")
	if err != nil {
		t.Fatal(err)
	}
	for field, value := range reflect.ValueOf(got.Settings).Fields() {
		if value.IsZero() {
			t.Errorf("no flag sets %s", field.Name)
		}
	}
	got.Client = nil
	want := kafkaio.Settings{
		Brokers: []string{"a:1", "b:2"}, ID: "i", StateDir: "d", Instance: "n", Tasks: 3, UntilEnd: true, Drain: true,
		From: kafkaio.Start{Time: time.Date(2027, 1, 31, 8, 0, 0, 0, time.UTC)}, Memory: 1 << 30, Compression: "zstd",
		MaxRequestBytes: 1e6, MaxFailureRate: 0.5, SessionTimeout: 6 * time.Second, ConnectTimeout: 2 * time.Second, Abandon: []string{"a", "b/c"},
	}
	if !reflect.DeepEqual(got.Settings, want) {
		t.Errorf("got %+v\nwant %+v", got.Settings, want)
	}
}

func TestFlagsThenEnvironmentThenJobFileThenProperties(t *testing.T) {
	t.Setenv("BRAID_ID", "environment")
	t.Setenv("BRAID_INSTANCE", "environment")
	got, err := resolve([]Entry{
		{Name: "id", Value: "file"}, {Name: "instance", Value: "file"}, {Name: "compression", Value: "lz4"},
		{Name: "until-end", Value: "true"}, {Name: "drain", Value: "true"}, {Name: "state-dir", Value: "state"},
		{Name: "client-properties", Value: write(t, "compression.type=gzip\nbootstrap.servers=a:1,b:2\n")},
	}, "--id=flag", "--drain=false")
	if err != nil {
		t.Fatal(err)
	}
	want := kafkaio.Settings{
		ID: "flag", Instance: "environment", Compression: "lz4", UntilEnd: true, Brokers: []string{"a:1", "b:2"},
		StateDir: filepath.Join("jobs", "state"),
	}
	if !reflect.DeepEqual(got.Settings, want) {
		t.Errorf("got %+v\nwant %+v", got.Settings, want)
	}
}

func TestAJobFilesMistakesComeTogether(t *testing.T) {
	_, err := resolve([]Entry{
		{"memory", "lots", 3, 11}, {"brokrs", "a:1", 2, 3}, {"from", "2027-01-31 08:00:00", 4, 9},
		{"log-level", "loud", 5, 3}, {"sasl-password", "hunter2", 6, 3},
	}, "--memory=1GB")
	want := []string{`2:3: there is no setting "brokrs": did you mean "brokers"?`, `3:11: memory: "lots" is not a size`,
		"4:9: from: ", "5:3: log-level must be one of", "6:3: a password does not belong"}
	if err == nil || strings.Count(err.Error(), "\n") != len(want)-1 || strings.Contains(err.Error(), "hunter2") {
		t.Fatalf("got %v", err)
	}
	for i, line := range strings.Split(err.Error(), "\n") {
		if !strings.Contains(line, "job.yaml:"+want[i]) {
			t.Errorf("got %s\nwant %s", line, want[i])
		}
	}
}

func TestRegistryLoginFromProperties(t *testing.T) {
	got, err := resolve(nil, "--client-properties", write(t, "schema.registry.url=https://registry.test\nbasic.auth.user.info=key:a/b+c\n"))
	if want := "https://key:a%2Fb+c@registry.test"; err != nil || got.SchemaRegistry != want {
		t.Errorf("got %q, %v; want %q", got.SchemaRegistry, err, want)
	}
}

func TestRefusalsNameTheCauseAndNoSecret(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_PROFILE", "")
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", write(t, "[other]\naws_access_key_id=a\naws_secret_access_key=hunter2"))
	secret := write(t, "hunter2")
	for want, args := range map[string][]string{
		"separate several with commas": {"--brokers=a:1;b"},
		"no user or password":          {"--brokers=me:hunter2@a:1"},
		"percent-encoded":              {"--schema-registry=https://me:hunter2%@host"},
		"add --sasl":                   {"--sasl-user=me"},
		"add --sasl-user":              {"--sasl=plain", "--sasl-password-file", secret},
		"BRAID_SASL_PASSWORD":          {"--sasl=plain", "--sasl-user=me"},
		`not "GSSAPI"`:                 {"--client-properties", write(t, "security.protocol=SASL_PLAINTEXT")},
		"not a properties file":        {"--client-properties", write(t, `sasl.password=\uhunter2`)},
		"is not PEM, JKS or PKCS #12":  {"--tls-ca", secret},
		`for the profile "default"`:    {"--sasl=aws-msk-iam"},
	} {
		if _, err := resolve(nil, args...); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gave %v, want %q", args, err, want)
		}
	}
}
