package settings

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func broker(t *testing.T, options ...kfake.Opt) *kfake.Cluster {
	t.Helper()
	cluster := must(kfake.NewCluster(append(options, kfake.NumBrokers(1))...))
	t.Cleanup(cluster.Close)
	return cluster
}

func ping(t *testing.T, cluster *kfake.Cluster, args ...string) error {
	t.Helper()
	settings, err := resolve(nil, args...)
	if err != nil {
		return err
	}
	return pingWith(t, cluster, settings)
}

func pingWith(t *testing.T, cluster *kfake.Cluster, settings Resolved) error {
	t.Helper()
	client := must(kgo.NewClient(append(settings.Client, kgo.SeedBrokers(cluster.ListenAddrs()...))...))
	defer client.Close()
	return client.Ping(t.Context())
}

// expect wants no error if want is empty. The wrong password is always hunter2.
func expect(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2")) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestPasswords(t *testing.T) {
	const password = `s3c"ret= ${x};`
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		t.Run(mechanism, func(t *testing.T) {
			cluster := broker(t, kfake.EnableSASL(), kfake.Superuser(mechanism, "ada", password))
			login := []string{"--sasl", strings.ToLower(mechanism), "--sasl-user=ada"}

			java := "\ufeffsecurity.protocol = SASL_PLAINTEXT \r\nsasl.mechanism=" + mechanism + "\r\n" +
				"sasl.jaas.config=a.LoginModule required \\\r\n  username='ada' \\\r\n  " + `password="s3c\\"ret= ${x}\u003b";` + "\r\n"
			expect(t, ping(t, cluster, "--client-properties", write(t, java)), "")
			librdkafka := "security.protocol=sasl_plaintext\nsasl.mechanisms=" + mechanism + "\nsasl.username=ada\nsasl.password=" + password
			expect(t, ping(t, cluster, "--client-properties", write(t, librdkafka)), "")

			t.Setenv("BRAID_SASL_PASSWORD", password)
			expect(t, ping(t, cluster, login...), "")

			file := write(t, "hunter2\n")
			settings := must(resolve(nil, append(login, "--sasl-password-file", file)...))
			if err := pingWith(t, cluster, settings); err == nil || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("a wrong password gave %v", err)
			}
			expect(t, os.WriteFile(file, []byte(password+"\r\n"), 0o600), "")
			expect(t, pingWith(t, cluster, settings), "")
		})
	}
}

// brokerThatWants takes a login by the mechanism if its message has all the parts.
func brokerThatWants(t *testing.T, mechanism, reply string, parts ...string) *kfake.Cluster {
	t.Helper()
	cluster := broker(t)
	cluster.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		switch response := request.ResponseKind().(type) {
		case *kmsg.SASLHandshakeResponse:
			if request.(*kmsg.SASLHandshakeRequest).Mechanism != mechanism {
				response.ErrorCode = kerr.UnsupportedSaslMechanism.Code
			}
			return response, nil, true
		case *kmsg.SASLAuthenticateResponse:
			response.SASLAuthBytes = []byte(reply)
			for _, part := range parts {
				if !strings.Contains(string(request.(*kmsg.SASLAuthenticateRequest).SASLAuthBytes), part) {
					response.ErrorCode = kerr.SaslAuthenticationFailed.Code
				}
			}
			return response, nil, true
		}
		return nil, nil, false
	})
	return cluster
}

func TestOAuth(t *testing.T) {
	var issued atomic.Int32
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if id, secret, _ := r.BasicAuth(); id != "job" || secret != "right" || r.FormValue("scope") != "kafka" {
			http.Error(w, `{"error":"hunter2 is wrong"}`, http.StatusUnauthorized)
			return
		}
		issued.Add(1)
		fmt.Fprint(w, `{"access_token":"t0ken","expires_in":3600}`)
	}))
	defer endpoint.Close()
	cluster := brokerThatWants(t, "OAUTHBEARER", "", "auth=Bearer t0ken\x01")
	expect(t, ping(t, cluster, "--sasl=oauthbearer", "--sasl-password-file", write(t, "t0ken\n")), "")
	expect(t, ping(t, cluster, "--sasl=oauthbearer", "--sasl-password-file", write(t, "hunter2")), "SASL_AUTHENTICATION_FAILED")

	login := []string{"--sasl=oauthbearer", "--sasl-user=job", "--oauth-scope=kafka", "--oauth-token-url", endpoint.URL, "--sasl-password-file"}
	expect(t, ping(t, cluster, append(login, write(t, "hunter2"))...), "answered 401")
	settings := must(resolve(nil, append(login, write(t, "right"))...))
	expect(t, pingWith(t, cluster, settings), "")
	expect(t, pingWith(t, cluster, settings), "")
	if issued.Load() != 1 {
		t.Errorf("two logins took %d tokens", issued.Load())
	}

	cluster = brokerThatWants(t, "OAUTHBEARER", "", "auth=Bearer t0ken\x01logicalCluster=c1\x01")
	expect(t, ping(t, cluster, "--client-properties", write(t, `security.protocol=SASL_PLAINTEXT
sasl.mechanism=OAUTHBEARER
sasl.jaas.config=a.LoginModule required clientId="job" clientSecret="right" scope=kafka extension_logicalCluster='c1';
sasl.oauthbearer.token.endpoint.url=`+endpoint.URL)), "")
}

func TestMSKIAM(t *testing.T) {
	wants := func(key, session string) *kfake.Cluster {
		return brokerThatWants(t, "AWS_MSK_IAM", "{}", `"x-amz-credential":"`+key+"/", "/eu-west-1/", `"x-amz-security-token":"`+session+`"`)
	}
	t.Setenv("AWS_REGION", "eu-west-1")
	t.Setenv("AWS_ACCESS_KEY_ID", "ENV")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
	t.Setenv("AWS_SESSION_TOKEN", "one")
	t.Setenv("AWS_PROFILE", "jobs")
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", write(t, "[jobs]\r\naws_access_key_id = FILE\r\naws_secret_access_key=s\r\n"+
		"aws_session_token = two==\r\n# aws_access_key_id = OLD\r\n[default]\r\naws_access_key_id = OTHER\r\n"))
	expect(t, ping(t, wants("ENV", "one"), "--sasl=AWS_MSK_IAM"), "")
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	expect(t, ping(t, wants("FILE", "two=="), "--sasl=aws-msk-iam"), "")
	expect(t, ping(t, wants("ENV", "one"), "--sasl=aws-msk-iam"), "SASL_AUTHENTICATION_FAILED")
}
