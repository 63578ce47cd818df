package source

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/namespace"
)

func TestStreamsAreTriedFromTheFewestToTheNarrowest(t *testing.T) {
	orders, users, leads := scope{"shop", "orders"}, scope{"shop", "users"}, scope{"crm", "leads"}
	shop, crm, deployment := scope{database: "shop"}, scope{database: "crm"}, scope{}
	choices := func(names ...namespace.Name) [][]scope { return coverNamed(names).choices }

	require.Equal(t, [][]scope{{orders}}, choices("shop.orders"))
	require.Equal(t, [][]scope{{shop}, {orders, users}}, choices("shop.orders", "shop.users"))
	require.Equal(t, [][]scope{{deployment}, {crm, shop}, {leads, orders, users}}, choices("crm.leads", "shop.orders", "shop.users"))
}

func TestAStreamsFilterNeverHidesAWantedEvent(t *testing.T) {
	names := []namespace.Name{"crm.leads", "shop.fs.files"}
	only, except := Coverage{only: names}, Coverage{except: names}
	for name, test := range map[string]struct {
		filter bson.D
		want   string
	}{
		"named, in a database":      {only.filter(scope{database: "shop"}), `{"ns.coll": {"$in": ["fs.files"]}}`},
		"named, in the deployment":  {only.filter(scope{}), `{"ns.coll": {"$in": ["leads", "fs.files"]}}`},
		"left out, from a database": {except.filter(scope{database: "crm"}), `{"ns.coll": {"$nin": ["leads"]}}`},
		// By the collection's name alone, it would hide shop.leads too.
		"left out, from the deployment": {
			except.filter(scope{}), `{"ns": {"$nin": [{"db": "crm", "coll": "leads"}, {"db": "shop", "coll": "fs.files"}]}}`,
		},
	} {
		text, err := bson.MarshalExtJSON(test.filter, false, false)
		require.NoError(t, err, name)
		require.JSONEq(t, `{"$or": [`+test.want+`, {"operationType": {"$in": ["rename", "invalidate"]}}]}`, string(text), name)
	}
}

func TestAFilterThatWouldSaveNothingIsLeftOut(t *testing.T) {
	var names []namespace.Name
	for i := range maxFilterNames + 1 {
		names = append(names, namespace.Join("shop", fmt.Sprint(i)))
	}
	shop := scope{database: "shop"}

	require.NotNil(t, Coverage{only: names[1:]}.filter(shop))
	require.Nil(t, Coverage{only: names}.filter(shop))
	require.Nil(t, Coverage{only: names[1:]}.filter(scope{"shop", "1"}))
	require.Nil(t, Coverage{except: names}.filter(scope{database: "crm"}))
}
