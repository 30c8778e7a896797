package settings

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"
)

// readStore returns the certificates and key of a PEM, JKS or PKCS #12 file, in PEM. Like Java it
// goes by content, since keytool writes PKCS #12 even to a file that is called truststore.jks.
func readStore(path, password, keyPassword string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var store pemBlocks
	switch {
	case bytes.Contains(data, []byte("-----BEGIN ")):
		return bytes.TrimPrefix(data, []byte("\ufeff")), nil
	case bytes.HasPrefix(data, []byte{0xfe, 0xed, 0xfe, 0xed}):
		err = store.addJKS(data, password, keyPassword)
	default:
		err = store.addPKCS12(data, password)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not PEM, JKS or PKCS #12, or its password is wrong: %w", path, err)
	}
	return store, nil
}

type pemBlocks []byte

func (b *pemBlocks) add(kind string, der []byte) {
	*b = append(*b, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})...)
}

// addJKS takes the first key and its chain if there is a password for keys, and all trusted certificates otherwise.
func (b *pemBlocks) addJKS(data []byte, password, keyPassword string) error {
	store := keystore.New(keystore.WithOrderedAliases())
	if err := store.Load(bytes.NewReader(data), []byte(password)); err != nil {
		return err
	}
	for _, alias := range store.Aliases() {
		if keyPassword == "" {
			if trusted, err := store.GetTrustedCertificateEntry(alias); err == nil {
				b.add("CERTIFICATE", trusted.Certificate.Content)
			}
		} else if store.IsPrivateKeyEntry(alias) {
			entry, err := store.GetPrivateKeyEntry(alias, []byte(keyPassword))
			for _, certificate := range entry.CertificateChain {
				b.add("CERTIFICATE", certificate.Content)
			}
			b.add("PRIVATE KEY", entry.PrivateKey)
			return err
		}
	}
	return nil
}

func (b *pemBlocks) addPKCS12(data []byte, password string) error {
	certificates, err := pkcs12.DecodeTrustStore(data, password)
	if err != nil && !errors.Is(err, pkcs12.ErrIncorrectPassword) { // it may be a key store
		key, leaf, chain, err := pkcs12.DecodeChain(data, password)
		if err != nil {
			return err
		}
		der, err := x509.MarshalPKCS8PrivateKey(key)
		if err != nil {
			return err
		}
		b.add("PRIVATE KEY", der)
		certificates = append([]*x509.Certificate{leaf}, chain...)
	} else if err != nil {
		return err
	}
	for _, certificate := range certificates {
		b.add("CERTIFICATE", certificate.Raw)
	}
	return nil
}
