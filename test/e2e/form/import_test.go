package form_test

import (
	"encoding/base64"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestImportedConnectorGoesOnFromItsOffset(t *testing.T) {
	db, cdc := start(t)
	stream, err := db.Watch(t.Context(), bson.A{})
	require.NoError(t, err)
	db.Insert("orders", doc(`{"_id": 1}`), doc(`{"_id": 2, "card": "4111"}`))
	require.True(t, stream.Next(t.Context()))
	offsets := fmt.Sprintf(`{"offsets": [{"partition": {"server_id": "prod"}, "offset": {"resume_token": %q}}]}`,
		base64.StdEncoding.EncodeToString(stream.Current.Lookup("_id").Document()))
	require.NoError(t, stream.Close(t.Context()))
	connector := fmt.Sprintf(`{"name": "Shop CDC", "config": {
		"connector.class": "io.debezium.connector.mongodb.MongoDbConnector", "mongodb.connection.string": %q,
		"topic.prefix": "prod", "database.include.list": %q, "field.exclude.list": "*.orders.card",
		"value.converter.schemas.enable": "false", "transforms": "unwrap"}}`, db.URI(), db.Name())

	file := cdc.MustCLI("import", testbed.WriteFile(t, "connector.json", connector), "--offsets", testbed.WriteFile(t, "offsets.json", offsets)).Stdout
	require.Contains(t, file, "#   transforms: ")
	cdc.Apply(file)

	message := cdc.NATS.Feed("MONGOCDC_PAGES_shop-cdc").Message()
	require.Equal(t, "prod."+db.NS("orders"), message.Subject())
	require.Contains(t, string(message.Data()), `{"before":null,"after":"{\"_id\": 2}",`)
}
