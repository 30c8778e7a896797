package settings

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"
)

func (s Security) tlsConfig(p properties) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	var err error
	if config.RootCAs, err = s.authorities(p); err != nil {
		return nil, fmt.Errorf("the TLS authorities: %w", err)
	}
	if config.Certificates, err = s.identity(p); err != nil {
		return nil, fmt.Errorf("the TLS client certificate: %w", err)
	}
	if algorithm, set := p["ssl.endpoint.identification.algorithm"]; set && (algorithm == "" || algorithm == "none") {
		verifyChainOnly(config)
	}
	return config, nil
}

// authorities returns nil for the system's.
func (s Security) authorities(p properties) (*x509.CertPool, error) {
	certificates := inlinePEM(p.first("ssl.truststore.certificates", "ssl.ca.pem"))
	if path := cmp.Or(s.TLSCA, p.first("ssl.truststore.location", "ssl.ca.location")); path != "" {
		var err error
		if certificates, err = readStore(path, p["ssl.truststore.password"], ""); err != nil {
			return nil, err
		}
	} else if len(certificates) == 0 {
		return nil, nil
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(certificates) {
		return nil, errors.New("there is no certificate among them")
	}
	return pool, nil
}

func (s Security) identity(p properties) ([]tls.Certificate, error) {
	// Both the chain and the key are picked from one run of PEM blocks.
	blocks := inlinePEM(p.first("ssl.keystore.certificate.chain", "ssl.certificate.pem") + p.first("ssl.keystore.key", "ssl.key.pem"))
	paths := []string{p.first("ssl.keystore.location", "ssl.certificate.location"), p["ssl.key.location"]}
	if s.TLSCert+s.TLSKey != "" {
		blocks, paths = nil, []string{s.TLSCert, s.TLSKey}
	}
	for _, path := range paths {
		if path == "" {
			continue
		}
		more, err := readStore(path, p["ssl.keystore.password"], p.first("ssl.key.password", "ssl.keystore.password"))
		if err != nil {
			return nil, err
		}
		blocks = append(append(blocks, more...), '\n')
	}
	switch {
	case len(blocks) == 0:
		return nil, nil
	case bytes.Contains(blocks, []byte("ENCRYPTED")):
		return nil, errors.New("an encrypted PEM key cannot be read: decrypt it with openssl pkey, or use a PKCS #12 store")
	case !bytes.Contains(blocks, []byte("PRIVATE KEY-----")):
		return nil, errors.New("it has no private key: add --tls-key")
	}
	certificate, err := tls.X509KeyPair(blocks, blocks)
	return []tls.Certificate{certificate}, err
}

// inlinePEM gives back the line breaks that a value loses in a properties file.
func inlinePEM(value string) []byte {
	parts := strings.Split(value, "-----")
	for i := 0; i < len(parts) && value != ""; i += 2 {
		parts[i] = "\n" + strings.Join(strings.Fields(parts[i]), "") + "\n"
	}
	return []byte(strings.Join(parts, "-----"))
}

// verifyChainOnly checks that a trusted authority signed the broker's certificate, but not the
// name in it. crypto/tls can do that only by replacing its own check.
func verifyChainOnly(config *tls.Config) {
	config.InsecureSkipVerify = true
	config.VerifyConnection = func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
		for _, certificate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(certificate)
		}
		if _, err := state.PeerCertificates[0].Verify(options); err != nil {
			return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
		}
		return nil
	}
}
