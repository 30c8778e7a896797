//go:build unix

package integration

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/braid/braid/integration/internal/kafkatest"
)

func writeFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// The test itself uses the plain listener, as a super user. Jobs use the two secured ones.
func TestSecuredCluster(t *testing.T) {
	t.Parallel()
	authority, stranger := kafkatest.NewIdentity(t, "authority", nil), kafkatest.NewIdentity(t, "stranger", nil)
	broker, oneLine := kafkatest.NewIdentity(t, "broker", authority), strings.NewReplacer("\n", `\n`).Replace
	kafka := kafkatest.Start(t, kafkatest.Spec{Nodes: 1, Protocols: []string{"SSL", "SASL_SSL"}, Properties: []string{
		"ssl.keystore.type=PEM", "ssl.keystore.key=" + oneLine(broker.Key), "ssl.keystore.certificate.chain=" + oneLine(broker.Certificate),
		"ssl.truststore.type=PEM", "ssl.truststore.certificates=" + oneLine(authority.Certificate),
		"listener.name.ssl.ssl.client.auth=required", "sasl.enabled.mechanisms=SCRAM-SHA-512",
		"listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;",
		"authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer", "super.users=User:ANONYMOUS;User:admin;User:CN=admin",
	}})
	password := rand.Text()
	for _, user := range []string{"admin", "frugal"} {
		altered, err := kafka.Admin(t).AlterUserSCRAMs(t.Context(), nil,
			[]kadm.UpsertSCRAM{{User: user, Mechanism: kadm.ScramSha512, Iterations: 4096, Password: password}})
		must(t, err, altered.Error())
	}
	withSCRAM := func(trusted *kafkatest.Identity, user, password string) []string {
		return []string{"--brokers", kafka.Nodes[0].Addresses["SASL_SSL"], "--tls-ca", writeFile(t, trusted.Certificate),
			"--sasl", "scram-sha-512", "--sasl-user", user, "--sasl-password-file", writeFile(t, password+"\n")}
	}
	withCertificate := func(issuer *kafkatest.Identity) []string {
		client := kafkatest.NewIdentity(t, "admin", issuer)
		return []string{"--brokers", kafka.Nodes[0].Addresses["SSL"], "--tls-ca", writeFile(t, authority.Certificate),
			"--tls-cert", writeFile(t, client.Certificate), "--tls-key", writeFile(t, client.Key)}
	}

	for name, flags := range map[string][]string{
		"TLS with SCRAM": withSCRAM(authority, "admin", password),
		"mutual TLS":     withCertificate(authority),
		"client.properties": {"--client-properties", writeFile(t, fmt.Sprintf(`bootstrap.servers=%s
			security.protocol=SASL_SSL
			sasl.mechanism=SCRAM-SHA-512
			sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required \
				username="admin" password=%q;
			ssl.truststore.type=PEM
			ssl.truststore.certificates=%s`, kafka.Nodes[0].Addresses["SASL_SSL"], password, oneLine(authority.Certificate)))},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLedger(t, kafka)
			l.feed(5)
			if strings.Contains(l.do("run", append(flags, "--until-end", "--log-level", "debug")...), password) {
				t.Error("the log has the password")
			}
			l.verify()
		})
	}

	for name, c := range map[string]struct {
		flags []string
		says  string
	}{
		"wrong password":          {withSCRAM(authority, "admin", "wrong"+password), "password"},
		"untrusted broker":        {withSCRAM(stranger, "admin", password), "certificate"},
		"untrusted client":        {withCertificate(stranger), "certificate"},
		"no TLS to a TLS address": {[]string{"--brokers", kafka.Nodes[0].Addresses["SSL"]}, "TLS"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newLedger(t, kafka).start("run", append(c.flags, "--connect-timeout", "3s")...)
			failsWith(t, p, c.says)
			if strings.Contains(p.String(), password) {
				t.Error("the message has the password")
			}
		})
	}

	t.Run("only the printed ACLs and topics", func(t *testing.T) {
		l, flags := newLedger(t, kafka), withSCRAM(authority, "frugal", password)
		l.feed(5)
		mentions(t, l.start("run", flags...).Fails(), "authoriz", l.id)
		provide(t, l, "User:frugal", l.do("check", flags...))
		topics := kafka.Topics(t)

		l.edit(variant{Reject: "7"})
		l.runToEnd(flags...)
		l.edit(variant{})
		l.do("dead-letters", append(flags, "--replay")...)
		l.loseDisk()
		p := l.start("run", append(flags, "--log-level", "warn")...)
		l.awaitOutput()
		l.feed(5)
		l.awaitOutput()
		p.Stop()
		l.verify()
		if strings.Contains(p.String(), "AUTHORIZATION_FAILED") {
			t.Error("the job was refused something, and went on without it")
		}
		same(t, "the cluster's topics", kafka.Topics(t), topics)
	})
}

var (
	printedTopic = regexp.MustCompile(`(?m)^  (\S+): .*, partitions: (\w+)(.*)$`)
	printedACL   = regexp.MustCompile(`(?m)^  (topic|group|transactional-id) (\S+): (.*)$`)
)

// provide creates the topics and ACLs that check has printed, as an administrator would.
func provide(t *testing.T, l *ledger, principal, printed string) {
	existing := l.kafka.Topics(t)
	for _, line := range printedTopic.FindAllStringSubmatch(printed, -1) {
		config := map[string]string{}
		for _, pair := range strings.Split(line[3], ", ")[1:] {
			name, value, _ := strings.Cut(pair, "=")
			config[name] = value
		}
		if !slices.Contains(existing, line[1]) {
			l.kafka.CreateWith(t, map[string]int32{"1": 1, "any": 2, "tasks": ledgerPartitions}[line[2]], config, line[1])
		}
	}

	request := kmsg.NewPtrCreateACLsRequest()
	for _, line := range printedACL.FindAllStringSubmatch(printed, -1) {
		name, prefixed := strings.CutSuffix(line[2], "*")
		pattern := kmsg.ACLResourcePatternTypeLiteral
		if prefixed {
			pattern = kmsg.ACLResourcePatternTypePrefixed
		}
		for word := range strings.SplitSeq(line[3], ", ") {
			resource, resourceErr := kmsg.ParseACLResourceType(line[1])
			operation, operationErr := kmsg.ParseACLOperation(word)
			must(t, resourceErr, operationErr)
			request.Creations = append(request.Creations, kmsg.CreateACLsRequestCreation{
				ResourceType: resource, ResourceName: name, ResourcePatternType: pattern,
				Principal: principal, Host: "*", Operation: operation, PermissionType: kmsg.ACLPermissionTypeAllow,
			})
		}
	}
	response, err := request.RequestWith(t.Context(), l.kafka.Client(t))
	must(t, err)
	for _, result := range response.Results {
		must(t, kerr.ErrorForCode(result.ErrorCode))
	}
}
