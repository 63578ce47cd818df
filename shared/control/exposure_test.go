package control

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/listener"
)

func TestOnlyANewAddressForAVariableIsAnExposure(t *testing.T) {
	parse := func(text string) *listener.File {
		file, err := listener.Parse([]byte(text))
		require.NoError(t, err)
		return file
	}
	const text = `
connections:
  - {name: shop, uri: 'mongodb://ann:${MONGO_ANN}@one/shop'}
  - {name: crm, uri: 'mongodb://one/crm'}
listeners:
  - name: leads
    connection: crm
    properties: {mongodb.user: '${MONGO_USER}', mongodb.password: '${MONGO_BOB}'}
    webhook: {url: 'https://one/in', headers: {X-Key: 'Bearer ${MONGO_KEY}'}}`
	stored := parse(text)
	for file, want := range map[string][]Exposure{
		text: nil,
		`connections: [{name: new, uri: '${MONGODB_URI}'}]`:                                                                      nil,
		`connections: [{name: copy, uri: 'mongodb://ann:${MONGO_ANN}@one/shop'}]`:                                                nil,
		`connections: [{name: shop, uri: 'mongodb://ann:${MONGO_ANN}@two/shop'}]`:                                                {{"${MONGO_ANN}", "mongodb://ann:${MONGO_ANN}@two/shop"}},
		`connections: [{name: new, uri: '${MONGODB_URI},two'}]`:                                                                  {{"${MONGODB_URI}", "${MONGODB_URI},two"}},
		`connections: [{name: crm, uri: 'mongodb://two/crm'}]`:                                                                   {{"${MONGO_USER}", "mongodb://two/crm"}, {"${MONGO_BOB}", "mongodb://two/crm"}},
		`listeners: [{name: x, connection: crm, webhook: 'https://two/${MONGO_KEY}'}]`:                                           {{"${MONGO_KEY}", "https://two/${MONGO_KEY}"}},
		`listeners: [{name: leads, connection: crm, webhook: {url: 'https://two/in', headers: {X-Key: 'Bearer ${MONGO_KEY}'}}}]`: {{"${MONGO_KEY}", "https://two/in"}},
		`listeners: [{name: leads, connection: shop, properties: {mongodb.user: bob, mongodb.password: '${MONGO_BOB}'}}]`:        {{"${MONGO_BOB}", "mongodb://ann:${MONGO_ANN}@one/shop"}},
	} {
		require.ElementsMatch(t, want, newExposures(stored, parse(file)), file)
	}
}

func TestAddressesThatLookAlikeOnceMaskedAreToldApart(t *testing.T) {
	to := func(url string) *listener.File {
		webhook := &listener.Webhook{URL: url, Headers: map[string]string{"X-Key": "${MONGO_KEY}"}}
		return &listener.File{Listeners: []listener.Listener{{Name: "leads", Webhook: webhook}}}
	}
	stored := to("https://one/hooks/team@shop")
	require.Empty(t, newExposures(stored, stored))
	require.Empty(t, newExposures(stored, stored.Redacted()))
	require.Len(t, newExposures(stored, to("https://two/hooks/team@shop")), 1)
}
