package courier

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"golang.org/x/net/http/httpguts"

	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/secret"
	"github.com/mongocdc/mongocdc/shared/version"
)

const (
	// postTimeout bounds one attempt, from dialling to the end of the reply.
	postTimeout     = 30 * time.Second
	maxReplyHeaders = 64 << 10
	// Hiding a shorter value, or a shorter part of the URL's path, would garble more than it protects.
	minSecret     = 6
	minPathSecret = 16
)

// endpoint is a webhook with its references filled in.
type endpoint struct {
	url    *url.URL
	header http.Header
	signer *standardwebhooks.Webhook // nil without a secret
	// transport is used without a client, so no redirect is followed. It uses no proxy, which would dial unchecked.
	transport *http.Transport
	// hide masks the webhook's secrets in a text, such as a reply that repeats the request.
	hide func(string) string
}

// newEndpoint passes on no library's error, since that may quote a secret.
func newEndpoint(hook listener.Webhook) (*endpoint, error) {
	address, urlErr := secret.Expand(hook.URL)
	key, keyErr := secret.Expand(hook.Secret)
	if err := cmp.Or(urlErr, keyErr); err != nil {
		return nil, fmt.Errorf("webhook: %w", err)
	}
	key = strings.TrimSpace(key)
	target, err := url.Parse(strings.TrimSpace(address))
	if err != nil || target.Scheme != "http" && target.Scheme != "https" || target.Hostname() == "" {
		return nil, errors.New("webhook.url is not an http or https URL once its ${…} are filled in; check them where the courier runs")
	}
	dialer := &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error { return checkAddress(address) }}
	e := &endpoint{
		url:    target,
		header: http.Header{"Content-Type": {"application/json"}, "User-Agent": {"mongocdc/" + version.String()}},
		transport: &http.Transport{
			DialContext: dialer.DialContext, ForceAttemptHTTP2: true, IdleConnTimeout: 90 * time.Second, MaxResponseHeaderBytes: maxReplyHeaders,
			WriteBufferSize: 512 << 10, // an ordinary page goes in one write
		},
	}
	if hook.Secret != "" {
		if e.signer, err = standardwebhooks.NewWebhook(key); err != nil {
			return nil, errors.New("webhook.secret is not whsec_ followed by base64; check it where the courier runs")
		}
	}
	password, _ := target.User.Password()
	secrets := slices.DeleteFunc(strings.Split(target.EscapedPath(), "/"), func(part string) bool { return len(part) < minPathSecret })
	secrets = append(secrets, strings.TrimPrefix(key, "whsec_"), target.User.Username(), password, target.RawQuery)
	for _, values := range target.Query() {
		secrets = append(secrets, values...)
	}
	if target.User != nil {
		(&http.Request{Header: e.header}).SetBasicAuth(target.User.Username(), password)
		secrets = append(secrets, strings.TrimPrefix(e.header.Get("Authorization"), "Basic "))
	}
	for name, written := range hook.Headers {
		value, err := secret.Expand(written)
		if value = strings.TrimSpace(value); err != nil {
			return nil, fmt.Errorf("webhook header %s: %w", name, err)
		} else if !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("webhook header %s has a control character once its ${…} are filled in; check them where the courier runs", name)
		}
		e.header.Set(name, value)
		secrets = append(secrets, value, value[strings.IndexByte(value, ' ')+1:]) // with and without a scheme such as Bearer
	}
	e.hide = hider(secrets)
	return e, nil
}

func hider(secrets []string) func(string) string {
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, text := range secrets {
		if len(text) >= minSecret {
			pairs = append(pairs, text, secret.Mask)
		}
	}
	return strings.NewReplacer(pairs...).Replace
}

// awsMetadata is not link-local, but serves what 169.254.169.254 does.
var awsMetadata = netip.MustParseAddr("fd00:ec2::254")

// checkAddress refuses the addresses at which a cloud hands out its machines' credentials. It sees what a name has
// resolved to, just before each connection.
func checkAddress(address string) error {
	target, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	if ip := target.Addr().Unmap().WithZone(""); ip.IsLinkLocalUnicast() || ip.IsLinkLocalMulticast() || ip == awsMetadata {
		return errors.New("link-local addresses are refused")
	}
	return nil
}

// post makes one attempt. Its errors complete the sentence "the webhook".
func (e *endpoint) post(ctx context.Context, id string, body []byte) (response, error) {
	ctx, cancel := context.WithTimeout(ctx, postTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "", bytes.NewReader(body))
	if err != nil {
		return response{}, err
	}
	now := time.Now()
	request.URL, request.Header = e.url, e.header.Clone()
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	if e.signer != nil {
		signature, err := e.signer.Sign(id, now, body)
		if err != nil {
			return response{}, err
		}
		request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	}
	var r response
	reply, err := e.transport.RoundTrip(request)
	if err == nil {
		defer func() { _ = reply.Body.Close() }()
		r, err = readResponse(reply, time.Now())
	}
	switch {
	case err == nil:
		return r, nil
	case ctx.Err() != nil:
		return r, fmt.Errorf("did not answer within %s", postTimeout)
	default:
		return r, fmt.Errorf("cannot be reached: %w", err)
	}
}
