package secret

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestExpand(t *testing.T) {
	t.Setenv("MONGO_PASSWORD", "a$b${HOME}")
	got, err := Expand("mongodb://u$:${MONGO_PASSWORD}@db")
	require.NoError(t, err)
	require.Equal(t, "mongodb://u$:a$b${HOME}@db", got)

	for text, want := range map[string]string{
		"${MONGO_NOT_SET}":    "MONGO_NOT_SET is not set",
		"${HOME}":             "MONGO_HOME",
		"${MONGO_A:-hunter2}": "no default value",
		"hunter2${":           "plain reference",
	} {
		_, err := Expand(text)
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
	}
	require.NoError(t, CheckReferences("${MONGO_NOT_SET}"))
}

func TestRedact(t *testing.T) {
	require.Equal(t, "${MONGO_KEY}", Redact("${MONGO_KEY}"))
	require.Equal(t, Mask, Redact("key ${MONGO_KEY}"))
	require.Empty(t, Redact(""))
}

func TestRedactURI(t *testing.T) {
	for uri, want := range map[string]string{
		"${MONGODB_URI}":                                            "${MONGODB_URI}",
		"mongodb://a:1,b:2/shop?replicaSet=rs0":                     "mongodb://a:1,b:2/shop?replicaSet=rs0",
		"mongodb://ann@db/shop":                                     "mongodb://ann@db/shop",
		"mongodb://ann:${MONGO_PASSWORD}@db/shop":                   "mongodb://ann:${MONGO_PASSWORD}@db/shop",
		"mongodb+srv://ann:pw@db/shop?w=1":                          "mongodb+srv://ann:*****@db/shop?w=1",
		"mongodb://ann:p@:/#%+ w@db:1/shop":                         "mongodb://ann:*****@db:1/shop",
		"ann:pw@db/shop":                                            "ann:*****@db/shop",
		"mongodb://db/?proxyPassword=a&b&w=1":                       "mongodb://db/?proxyPassword=*****&w=1",
		"mongodb://db:1/?sslPEMKeyPassword=p@ss":                    "mongodb://db:*****",
		"mongodb://db/?authMechanismProperties=A:b":                 "mongodb://db/?authMechanismProperties=*****",
		"mongodb://db/?aPassword=x&bPassword=y":                     "mongodb://db/?aPassword=*****&bPassword=*****",
		"nats://token@bus:4222":                                     "nats://*****@bus:4222",
		"https://ann:pw@example.com/in?code=x&y":                    "https://ann:*****@example.com/in?code=*****&*****",
		"https://example.com/in/0123456789abcdefghij":               "https://example.com/in/*****",
		"https://key:@example.com/in":                               "https://*****:@example.com/in",
		"https://example.com/bot1:0123456789abcdefghij/send":        "https://example.com/*****/send",
		"https://example.com/0123456789abcdefghij.claims.signature": "https://example.com/*****",
		"https://example.com/bot${MONGO_TOKEN_WITH_A_LONG_NAME}":    "https://example.com/bot${MONGO_TOKEN_WITH_A_LONG_NAME}",
		"https://example.com/in?key=${MONGO_KEY}":                   "https://example.com/in?key=${MONGO_KEY}",
	} {
		require.Equal(t, want, RedactURI(uri))
		require.Equal(t, want, RedactURI(want), "redacting twice")
	}
}

func FuzzRedactURI(f *testing.F) {
	f.Add("p@:/#%+ w")
	f.Add("?password=&a=@")
	f.Fuzz(func(t *testing.T, middle string) {
		for _, kind := range []string{"mongodb", "https"} {
			got := RedactURI(kind + "://ann:<" + middle + ">@db/shop")
			require.True(t, strings.HasPrefix(got, kind+"://ann:"+Mask), got)
			require.Contains(t, []string{"", "@db/shop"}, strings.TrimPrefix(got, kind+"://ann:"+Mask))
		}
	})
}
