// Package confluent is what the registry's formats share: its client, and Confluent's framing.
package confluent

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/braid/braid/codecs"
)

// The registry's code for an id that it does not know. A bare 404 may come from a proxy.
const codeSchemaNotFound = 40403

const maxReferenceDepth = 100

// A Schema is a schema's text, with the schemas that it refers to.
type Schema struct {
	Name       string // by which another schema refers to it
	Type       sr.SchemaType
	Text       string
	References []*Schema
}

// A Client remembers all that it learns from a registry, where schemas never change.
type Client struct {
	api        *sr.Client
	host       string
	err        error
	byID       cache[schemaID, *Schema]
	references cache[sr.SchemaReference, *Schema]
	bindings   cache[*plan, *binding]
}

type schemaID struct {
	id   int
	guid string
}

type contextKey struct{}

// NewContext returns a context that holds a client of the registry at address.
func NewContext(ctx context.Context, address string) context.Context {
	return context.WithValue(ctx, contextKey{}, newClient(address))
}

func newClient(address string) *Client {
	if address == "" {
		return &Client{err: errNoRegistry}
	}
	u, err := url.Parse(address)
	// An @ further on is from a password with an unescaped character, part of which would pass for the host.
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || hasStrayAt(u) {
		return &Client{err: fmt.Errorf("the schema registry is %w: its URL must be like https://USER:PASSWORD@HOST:PORT, "+
			"with any user and password percent-encoded", codecs.ErrUnavailable)}
	}
	var options []sr.ClientOpt
	if u.User != nil { // kept out of the URL, which errors quote
		password, _ := u.User.Password()
		options, u.User = append(options, sr.BasicAuth(u.User.Username(), password)), nil
	}
	api, err := sr.NewClient(append(options, sr.URLs(u.String()))...)
	return &Client{api: api, host: u.Host, err: err}
}

func hasStrayAt(u *url.URL) bool { return strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") }

var errNoRegistry = fmt.Errorf("the schema registry is %w: none is set; pass --schema-registry URL", codecs.ErrUnavailable)

// trouble words a failure that is no fault of the record.
func (c *Client) trouble(doing string, err error) error {
	if answer, ok := errors.AsType[*sr.ResponseError](err); ok {
		if err = fmt.Errorf("HTTP %d %.300s", answer.StatusCode, answer.Message); answer.StatusCode == http.StatusUnauthorized ||
			answer.StatusCode == http.StatusForbidden {
			err = fmt.Errorf("HTTP %d; check the credentials in its URL, and their rights", answer.StatusCode)
		}
	}
	return fmt.Errorf("the schema registry at %s is %w for %s: %w", c.host, codecs.ErrUnavailable, doing, err)
}

func (c *Client) schema(ctx context.Context, key schemaID) (*Schema, error) {
	return c.byID.get(key, func() (*Schema, error) {
		var found sr.SubjectSchema
		var err error
		switch {
		case key.guid != "":
			found, err = c.api.SchemaByGUID(ctx, key.guid)
		case key.id <= 0 || key.id > math.MaxInt32:
			return nil, errUnknownSchema
		default:
			found.Schema, err = c.api.SchemaByID(ctx, key.id)
		}
		if answer, ok := errors.AsType[*sr.ResponseError](err); ok && answer.ErrorCode == codeSchemaNotFound {
			return nil, errUnknownSchema
		} else if err != nil {
			return nil, c.trouble("reading a schema", err)
		}
		return c.withReferences(ctx, "", found.Schema, 0)
	})
}

func (c *Client) withReferences(ctx context.Context, name string, s sr.Schema, depth int) (*Schema, error) {
	if depth > maxReferenceDepth {
		return nil, fmt.Errorf("has a schema whose references go more than %d deep, or in a circle", maxReferenceDepth)
	}
	whole := &Schema{Name: name, Type: s.Type, Text: s.Schema}
	for _, ref := range s.References {
		referred, err := c.references.get(ref, func() (*Schema, error) {
			// A soft-deleted version still serves the schemas that refer to it.
			found, err := c.api.SchemaByVersion(sr.WithParams(ctx, sr.ShowDeleted), ref.Subject, ref.Version)
			if err != nil {
				return nil, c.trouble(fmt.Sprintf("reading subject %q", ref.Subject), err)
			}
			return c.withReferences(ctx, ref.Name, found.Schema, depth+1)
		})
		if err != nil {
			return nil, err
		}
		whole.References = append(whole.References, referred)
	}
	return whole, nil
}

// publish finds a schema under the subject, and registers it only if it is not there, so that
// the right to read is enough for a schema that is. References go under their own names.
func (c *Client) publish(ctx context.Context, subject string, s *Schema, register bool) (sr.SubjectSchema, error) {
	wanted := sr.Schema{Schema: s.Text, Type: s.Type}
	for _, ref := range s.References {
		published, err := c.publish(ctx, ref.Name, ref, register)
		if err != nil {
			return published, err
		}
		wanted.References = append(wanted.References, sr.SchemaReference{Name: ref.Name, Subject: ref.Name, Version: published.Version})
	}
	found, err := c.api.LookupSchema(ctx, subject, wanted)
	if answer, ok := errors.AsType[*sr.ResponseError](err); ok && answer.StatusCode == http.StatusNotFound && register {
		if _, err := c.api.RegisterSchema(ctx, subject, wanted, -1, -1); err != nil {
			return found, c.trouble(fmt.Sprintf("registering the schema of subject %q", subject), err)
		}
		found, err = c.api.LookupSchema(ctx, subject, wanted)
	}
	if err != nil {
		return found, c.trouble(fmt.Sprintf("finding the schema under subject %q", subject), err)
	}
	return found, nil
}
