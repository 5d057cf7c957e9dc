package harness

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"sherd/test/notation"
)

// Contents describes each key of a server, by its database and name.
type Contents map[string]keyContents

type keyContents struct{ digest, shown string }

// Contents reads every key of the first databases, and leaves the client in database 0. The server must allow DEBUG.
func (c *Client) Contents(databases int) Contents {
	c.t.Helper()
	all := Contents{}
	for db := range databases {
		c.Do("SELECT", strconv.Itoa(db))
		for _, key := range c.Do("KEYS", "*").Items {
			read := func(args ...string) string { return notation.Format(c.Do(append(args, string(key.Text))...)) }
			all[fmt.Sprintf("%q in database %d", key.Text, db)] = keyContents{read("DEBUG", "DIGEST-VALUE"),
				fmt.Sprintf("%s %s %.600s", read("TYPE"), read("PEXPIRETIME"), read("DUMP"))}
		}
	}
	c.Do("SELECT", "0")
	return all
}

// Differences lists the keys that are not as wanted, with their types, deadlines and dumps.
func (got Contents) Differences(want Contents) string {
	either := maps.Clone(got)
	maps.Copy(either, want)
	var list strings.Builder
	for _, key := range slices.Sorted(maps.Keys(either)) {
		if got[key].digest != want[key].digest {
			fmt.Fprintf(&list, "%s:\n got %s\nwant %s\n", key, got[key].shown, want[key].shown)
		}
	}
	return list.String()
}
