package load_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"offtrail/internal/engine/event"
	"offtrail/internal/load"
	"offtrail/internal/testkit/eventtest"
	tt "offtrail/internal/testkit/trailtest"
)

// recorder keeps the ids that it is given.
type recorder []string

func (*recorder) IsSerial() bool { return true }

func (r *recorder) Add(_ context.Context, events []*event.Event) error {
	for _, e := range events {
		*r = append(*r, e.ID())
	}
	return nil
}

// tag is by a user of the role's name, so that roles share no session.
func tag(id string, second int, role string) *event.Event { return tagBy(role, id, second, role) }

func tagBy(user, id string, second int, role string) *event.Event {
	return eventtest.Parse(tt.User(user).Calls(id, second, "iam:TagRole", `{"roleName":"`+role+`"}`).JSON())
}

func TestABusyResourcesChangesAreGathered(t *testing.T) {
	var passed recorder
	b := load.NewBacklog(&passed)
	defer b.Close()
	for i := range 14 {
		n := strconv.Itoa(i)
		err := b.Add(t.Context(), []*event.Event{tag("a"+n, i, "a"), tag("b"+n, i, "b")})
		if err == nil && i%7 == 6 { // The file serves again after a flush.
			err = b.Flush(t.Context())
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	got := strings.Join(passed, " ")
	for _, want := range []string{"a3 b3", "a4 a5 a6", "b4 b5 b6", "a7 a8 a9 a10 a11 a12 a13", "b7 b8 b9 b10 b11 b12 b13"} {
		if len(passed) != 28 || !strings.Contains(got, want) {
			t.Errorf("got %s, which lacks %s", got, want)
		}
	}
}

func TestLateRecordsWaitAndComeInOrder(t *testing.T) {
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	var passed recorder
	b := load.NewBacklog(&passed)
	err := errors.Join(
		b.Add(t.Context(), []*event.Event{tag("a9", 9, "a"), tag("a5", 5, "a")}),
		b.Add(t.Context(), []*event.Event{tag("a7", 7, "a"), tag("b1", 1, "b"), tag("a10", 10, "a")}),
		b.Add(t.Context(), []*event.Event{tag("a8", 8, "a"), tag("a2", 2, "a")}),
		b.Flush(t.Context()), b.Close())
	left, _ := os.ReadDir(scratch)
	if got := strings.Join(passed, " "); err != nil || got != "a5 a9 b1 a10 a2 a7 a8" || len(left) > 0 {
		t.Errorf("got %s, leaving %v: %v", got, left, err)
	}
}

func TestASessionsLateRecordsWaitWhateverTheirResource(t *testing.T) {
	var passed recorder
	b := load.NewBacklog(&passed)
	err := errors.Join(
		b.Add(t.Context(), []*event.Event{tagBy("sam", "s9", 9, "a")}),
		b.Add(t.Context(), []*event.Event{tagBy("sam", "s3", 3, "b"), tagBy("dana", "d4", 4, "c")}),
		b.Add(t.Context(), []*event.Event{tagBy("sam", "s2", 2, "d")}),
		b.Flush(t.Context()), b.Close())
	if got := strings.Join(passed, " "); err != nil || got != "s9 d4 s2 s3" {
		t.Errorf("got %s: %v", got, err)
	}
}

func TestCloudFormationsChangesStayInOrderOfTime(t *testing.T) {
	var passed recorder
	var want []string
	b := load.NewBacklog(&passed)
	defer b.Close()
	executionRole := tt.Role("cfn-exec", "AWSCloudFormation", 0).Via("cloudformation.amazonaws.com")
	for second := range 20 {
		id, role := strconv.Itoa(second), strconv.Itoa(second%2)
		record := executionRole.Calls(id, second, "iam:TagRole", `{"roleName":"`+role+`"}`)
		if err := b.Add(t.Context(), []*event.Event{eventtest.Parse(record.JSON())}); err != nil {
			t.Fatal(err)
		}
		want = append(want, id)
	}
	if err := b.Flush(t.Context()); err != nil || !slices.Equal(passed, want) {
		t.Errorf("got %s: %v", passed, err)
	}
}
