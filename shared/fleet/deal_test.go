package fleet

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

const seeds = 200

func eachSeed(t *testing.T, check func(t *testing.T, random *rand.Rand)) {
	t.Helper()
	for seed := range uint64(seeds) {
		func() {
			defer func() {
				if t.Failed() {
					t.Log("the seed was", seed)
				}
			}()
			check(t, rand.New(rand.NewPCG(seed, 0)))
		}()
	}
}

func someMembers(random *rand.Rand, count int) (members []string) {
	for range count {
		members = append(members, fmt.Sprintf("host-%x", random.Uint32()))
	}
	return members
}

func someItems(random *rand.Rand, count, maxWeight int) (items []Item) {
	for range count {
		items = append(items, Item{fmt.Sprintf("item-%x", random.Uint64()), 1 + random.IntN(maxWeight)})
	}
	return items
}

func someHands(random *rand.Rand, members []string, count, maxItems, maxWeight int) (hands []Hand) {
	for range count {
		hands = append(hands, Hand{someItems(random, 1+random.IntN(maxItems), maxWeight), members})
	}
	return hands
}

// spread is how much more the busiest of the members carries than the idlest.
func spread(members []string, hands []Hand, owners [][]string) int {
	loads := map[string]int{}
	for _, member := range members {
		loads[member] = 0
	}
	for h, hand := range hands {
		for i, item := range hand.Items {
			loads[owners[h][i]] += item.Weight
		}
	}
	sorted := slices.Sorted(maps.Values(loads))
	return sorted[len(sorted)-1] - sorted[0]
}

func moves(before, after [][]string) (moved int) {
	for h := range before {
		for i := range before[h] {
			if before[h][i] != after[h][i] {
				moved++
			}
		}
	}
	return moved
}

func TestEveryItemGoesToAMemberWhoMayHaveIt(t *testing.T) {
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		members := someMembers(random, 1+random.IntN(8))
		hands := someHands(random, nil, 1+random.IntN(5), 40, 1+random.IntN(20))
		for h := range hands {
			hands[h].Members = members[random.IntN(len(members)):]
		}
		for h, owners := range Deal(hands...) {
			require.Len(t, owners, len(hands[h].Items))
			require.Empty(t, slices.DeleteFunc(owners, func(owner string) bool { return slices.Contains(hands[h].Members, owner) }))
		}
	})
}

func TestEachHandIsEven(t *testing.T) {
	for _, maxWeight := range []int{1, 15} {
		eachSeed(t, func(t *testing.T, random *rand.Rand) {
			members := someMembers(random, 1+random.IntN(8))
			hands := someHands(random, members, 1+random.IntN(5), 60, maxWeight)
			owners := Deal(hands...)
			for h := range hands {
				require.LessOrEqual(t, spread(members, hands[h:h+1], owners[h:h+1]), maxWeight)
			}
		})
	}
}

func TestWholeListenersAreEven(t *testing.T) {
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		members := someMembers(random, 1+random.IntN(8))
		hands := someHands(random, members, 1+random.IntN(100), 1, 1)
		require.LessOrEqual(t, spread(members, hands, Deal(hands...)), 1)
	})
}

func TestManySmallHandsAreNearlyEvenTogether(t *testing.T) {
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		members := someMembers(random, 2+random.IntN(7))
		hands := someHands(random, members, 1+random.IntN(40), 4, 1)
		require.LessOrEqual(t, spread(members, hands, Deal(hands...)), 4)
	})
}

func TestDealingDoesNotDependOnTheOrderOfMembers(t *testing.T) {
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		members := someMembers(random, 2+random.IntN(7))
		hands := someHands(random, members, 1+random.IntN(5), 40, 10)
		before := Deal(hands...)
		slices.Reverse(members)
		require.Equal(t, before, Deal(hands...))
	})
}

// A member that leaves is the same change, backwards.
func TestANewMemberMovesLittleMoreThanItsShare(t *testing.T) {
	const items = 120
	var allMoved, allNeeded int
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		members := someMembers(random, 2+random.IntN(5))
		hand := Hand{someItems(random, items, 1), members}
		moved, needed := moves(Deal(Hand{hand.Items, members[1:]}), Deal(hand)), items/len(members)
		require.LessOrEqual(t, moved, 2*needed)
		allMoved, allNeeded = allMoved+moved, allNeeded+needed
	})
	require.Less(t, float64(allMoved)/float64(allNeeded), 1.25)
}

func TestANewListenerMovesFewOthers(t *testing.T) {
	moved := 0
	eachSeed(t, func(_ *testing.T, random *rand.Rand) {
		hands := someHands(random, someMembers(random, 2+random.IntN(5)), 100, 1, 1)
		moved += moves(Deal(hands[:len(hands)-1]...), Deal(hands...))
	})
	require.Less(t, float64(moved)/seeds, 2.0)
}
