package extjson_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/extjson"
)

func TestDoubles(t *testing.T) {
	for _, c := range []struct {
		value         float64
		relaxed, java string
	}{
		{0, "0.0", "0.0"},
		{math.Copysign(0, -1), "-0.0", "-0.0"},
		{19.99, "19.99", "19.99"},
		{0.001, "0.001", "0.001"},
		{0.00001234, "0.00001234", "1.234E-5"},
		{1e-7, "1.0E-7", "1.0E-7"},
		{9999999, "9999999.0", "9999999.0"},
		{1e7, "10000000.0", "1.0E7"},
		{1.7e12, "1700000000000.0", "1.7E12"},
		{1e16, "1.0E+16", "1.0E16"},
		{0.30000000000000004, "0.30000000000000004", "0.30000000000000004"},
		{-math.MaxFloat64, "-1.7976931348623157E+308", "-1.7976931348623157E308"},
		{math.SmallestNonzeroFloat64, "4.9E-324", "4.9E-324"},
	} {
		require.Equal(t, c.relaxed, render(t, extjson.Relaxed, rawValue(t, c.value)))
		require.Equal(t, c.java, render(t, extjson.DebeziumStrict, rawValue(t, c.value)))
	}
}

func TestDistantDates(t *testing.T) {
	for milliseconds, want := range map[bson.DateTime]string{
		-62167219200000: `"0000-01-01T00:00:00.000Z"`,
		-62167219200001: `"-000001-12-31T23:59:59.999Z"`,
		253402300800000: `"+010000-01-01T00:00:00.000Z"`,
		math.MaxInt64:   `"+292278994-08-17T07:12:55.807Z"`,
		math.MinInt64:   `"-292275055-05-16T16:47:04.192Z"`,
	} {
		require.Equal(t, want, render(t, extjson.Plain, rawValue(t, milliseconds)))
	}
}

func TestNumbersAndDatesMatchTheLibraries(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func(d extjson.Dialect, v any) string { return strings.Trim(render(t, d, rawValue(t, v)), `"`) }
	for range 20_000 {
		n := int64(random.Uint64()) >> random.IntN(64)
		require.Equal(t, strconv.FormatInt(n, 10), text(extjson.Plain, n))

		if f := float64(n) / math.Pow10(random.IntN(12)); math.Abs(f) >= 1e-6 && math.Abs(f) < 1e16 {
			require.Equal(t, strconv.FormatFloat(f, 'f', -1, 64), text(extjson.Plain, f))
		}
		f := math.Float64frombits(random.Uint64())
		back, err := strconv.ParseFloat(text(extjson.Plain, f), 64)
		require.NoError(t, err)
		require.True(t, back == f || math.IsNaN(f))

		exponent := uint64(6176 - 45 + random.IntN(50))
		decimal := bson.NewDecimal128(uint64(n)&(1<<63)|exponent<<49|random.Uint64()>>(16+random.IntN(99)), uint64(n))
		require.Equal(t, decimal.String(), text(extjson.Plain, decimal))

		date := time.UnixMilli(random.Int64N(253402300800000)).Truncate(time.Duration(math.Pow10(6 + random.IntN(5)))).UTC()
		require.Equal(t, date.Format("2006-01-02T15:04:05.000Z"), text(extjson.Plain, date))
		require.Equal(t, date.Format(`{"$date":"2006-01-02T15:04:05.999Z"}`), text(extjson.Relaxed, date))
	}
}
