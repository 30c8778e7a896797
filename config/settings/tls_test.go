package settings

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"math/big"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/twmb/franz-go/pkg/kfake"
	"software.sslmate.com/src/go-pkcs12"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// An identity is a self-signed certificate, so it is its own authority.
type identity struct {
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

func newIdentity(addresses ...net.IP) identity {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: rand.Text()}, IPAddresses: addresses,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	return identity{must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)))), key}
}

func (id identity) certificatePEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: id.certificate.Raw}))
}

func (id identity) keyPEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(id.key))}))
}

// jks returns a store that both trusts the certificate and holds its key.
func (id identity) jks(t *testing.T, password string) string {
	t.Helper()
	store, certificate := keystore.New(), keystore.Certificate{Type: "X509", Content: id.certificate.Raw}
	var file bytes.Buffer
	if err := errors.Join(
		store.SetTrustedCertificateEntry("ca", keystore.TrustedCertificateEntry{Certificate: certificate}),
		store.SetPrivateKeyEntry("me", keystore.PrivateKeyEntry{
			PrivateKey: must(x509.MarshalPKCS8PrivateKey(id.key)), CertificateChain: []keystore.Certificate{certificate},
		}, []byte(password)),
		store.Store(&file, []byte(password)),
	); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func mutualTLS(t *testing.T, server, client identity) *kfake.Cluster {
	t.Helper()
	clients := x509.NewCertPool()
	clients.AddCert(client.certificate)
	return broker(t, kfake.TLS(&tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{server.certificate.Raw}, PrivateKey: server.key}},
		ClientAuth:   tls.RequireAndVerifyClientCert, ClientCAs: clients,
	}))
}

func TestMutualTLS(t *testing.T) {
	server, client, stranger := newIdentity(net.IPv4(127, 0, 0, 1)), newIdentity(), newIdentity()
	cluster := mutualTLS(t, server, client)
	file := func(content string) string { return filepath.ToSlash(write(t, content)) }
	properties := func(lines ...string) []string {
		return []string{"--client-properties", file("security.protocol=SSL\n" + strings.Join(lines, "\n"))}
	}
	stores := func(trust, key, password string) []string {
		return properties("ssl.truststore.location="+file(trust), "ssl.truststore.password="+password,
			"ssl.keystore.location="+file(key), "ssl.keystore.password="+password)
	}
	inline := strings.NewReplacer("\n", " \\\n  ").Replace
	ca, certificate, key := file(server.certificatePEM()), file(client.certificatePEM()), file(client.keyPEM())
	trustP12 := string(must(pkcs12.Modern.EncodeTrustStore([]*x509.Certificate{server.certificate}, "changeit")))
	keyP12 := string(must(pkcs12.Modern.Encode(client.key, client.certificate, nil, "changeit")))
	windows := file("\ufeff" + strings.ReplaceAll(server.certificatePEM(), "\n", "\r\n"))

	for name, c := range map[string]struct {
		args []string
		want string
	}{
		"flags":         {args: []string{"--tls-ca", ca, "--tls-cert", certificate, "--tls-key", key}},
		"one file":      {args: []string{"--tls-ca", windows, "--tls-cert", file(client.keyPEM() + client.certificatePEM())}},
		"librdkafka":    {args: properties("ssl.ca.location="+ca, "ssl.certificate.location="+certificate, "ssl.key.location="+key)},
		"JKS":           {args: stores(server.jks(t, "changeit"), client.jks(t, "changeit"), "changeit")},
		"PKCS12":        {args: stores(trustP12, keyP12, "changeit")},
		"wrong JKS":     {stores(server.jks(t, "changeit"), client.jks(t, "changeit"), "hunter2"), "its password is wrong"},
		"wrong PKCS12":  {stores(trustP12, keyP12, "hunter2"), "its password is wrong"},
		"no key":        {[]string{"--tls-ca", ca, "--tls-cert", certificate}, "add --tls-key"},
		"another's key": {[]string{"--tls-cert", certificate, "--tls-key", file(stranger.keyPEM())}, "does not match"},
		"untrusted":     {[]string{"--tls-ca", file(stranger.certificatePEM())}, "unknown authority"},
		"inline": {args: properties("ssl.truststore.certificates="+inline(server.certificatePEM()),
			"ssl.keystore.certificate.chain="+inline(client.certificatePEM()), "ssl.keystore.key="+inline(client.keyPEM())+"\n")},
	} {
		t.Run(name, func(t *testing.T) { expect(t, ping(t, cluster, c.args...), c.want) })
	}

	t.Run("a certificate for another name", func(t *testing.T) {
		cluster := mutualTLS(t, stranger, client)
		login := []string{"--tls-cert", certificate, "--tls-key", key}
		trust, anyName := "ssl.ca.location="+file(stranger.certificatePEM()), "ssl.endpoint.identification.algorithm="
		expect(t, ping(t, cluster, append(properties(trust), login...)...), "127.0.0.1")
		expect(t, ping(t, cluster, append(properties(trust, anyName), login...)...), "")
		expect(t, ping(t, cluster, append(properties("ssl.ca.location="+ca, anyName), login...)...), "unknown authority")
	})
}
