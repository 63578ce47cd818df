package fleet

import (
	"cmp"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// Item is a piece of work. Its key must be the same on every replica.
type Item struct {
	Key    string
	Weight int
}

// Hand is items to be spread evenly over the members who may have them.
type Hand struct {
	Items   []Item
	Members []string
}

// Deal gives each item to a member, by rendezvous hashing with bounded load: owners[h][i] has item i of hand h.
// Each hand is even in itself, and as far as that allows, so are all together. It is a pure function, so replicas
// agree without a leader, and few items move when a member comes or goes.
func Deal(hands ...Hand) (owners [][]string) {
	everyone, total := map[string]bool{}, 0
	quotas := make([]*quota, len(hands))
	owners = make([][]string, len(hands))
	var bids []bid
	for h, hand := range hands {
		weight := 0
		for i, item := range hand.Items {
			weight += item.Weight
			for _, member := range hand.Members {
				everyone[member] = true
				bids = append(bids, bid{h, i, member, item.Weight, score(item.Key, member)})
			}
		}
		total += weight
		quotas[h] = newQuota(weight, len(hand.Members))
		owners[h] = make([]string, len(hand.Items))
	}
	// Heavy items go first, while there is still room for them.
	slices.SortFunc(bids, func(a, b bid) int { return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(b.score, a.score)) })

	overall := newQuota(total, len(everyone))
	offer := func(accept func(bid) bool) {
		for _, b := range bids {
			if owner := &owners[b.hand][b.item]; *owner == "" && accept(b) {
				*owner = b.member
				quotas[b.hand].take(b)
				overall.take(b)
			}
		}
	}
	// Each hand's equal shares come first, so that its remainder can even out the whole.
	offer(func(b bid) bool { return quotas[b.hand].within(b) })
	offer(func(b bid) bool { return quotas[b.hand].fits(b) && overall.fits(b) })
	// What is left fits nowhere. With each item's bids next to each other, the lightest member's is always among them.
	bids = slices.DeleteFunc(bids, func(b bid) bool { return owners[b.hand][b.item] != "" })
	slices.SortStableFunc(bids, func(a, b bid) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.hand, b.hand), cmp.Compare(a.item, b.item))
	})
	offer(func(b bid) bool {
		return !slices.ContainsFunc(hands[b.hand].Members, func(other string) bool {
			return cmp.Or(quotas[b.hand].compare(other, b.member), overall.compare(other, b.member)) < 0
		})
	})
	return owners
}

// Favourite is the member that a key is drawn to, whatever the load. There must be a member.
func Favourite(key string, members []string) string {
	return slices.MaxFunc(members, func(a, b string) int { return cmp.Compare(score(key, a), score(key, b)) })
}

func score(key, member string) uint64 { return xxhash.Sum64String(key + "\x00" + member) }

// bid is one member's claim on one item.
type bid struct {
	hand, item int
	member     string
	weight     int
	score      uint64
}

// quota lets every member carry an equal share, and as many as the remainder one more.
type quota struct {
	share, spare int
	load         map[string]int
}

func newQuota(weight, members int) *quota {
	members = max(members, 1)
	return &quota{share: weight / members, spare: weight % members, load: map[string]int{}}
}

func (q *quota) within(b bid) bool { return q.load[b.member]+b.weight <= q.share }

func (q *quota) fits(b bid) bool {
	return q.within(b) || q.load[b.member]+b.weight == q.share+1 && q.spare > 0
}

func (q *quota) take(b bid) {
	before := q.load[b.member]
	if q.load[b.member] += b.weight; before <= q.share && q.load[b.member] > q.share {
		q.spare--
	}
}

func (q *quota) compare(a, b string) int { return cmp.Compare(q.load[a], q.load[b]) }
