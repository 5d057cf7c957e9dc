package cures

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"sherd/proto"
	"sherd/test/harness"
	"sherd/test/notation"
)

func TestMain(m *testing.M) { harness.Main(m) }

func start(t *testing.T, args ...string) (*harness.Server, *harness.Client) {
	t.Helper()
	if harness.StandIn() {
		t.Skip("Redis lacks these commands")
	}
	server := harness.Sherd(t, harness.ManyShards).Start(t, args...)
	return server, server.Connect(t)
}

var (
	recipeBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	prompt      = regexp.MustCompile(`(?m)^([a-z]+)> (.*)\n`)
	placeholder = regexp.MustCompile(`<[a-z]+>`)
)

const waiting = "..."

func TestRecipes(t *testing.T) {
	page, err := os.ReadFile("../../docs/recipes.md")
	if err != nil {
		t.Fatal(err)
	}
	server, control := start(t)
	for _, section := range strings.Split(string(page), "\n## ")[1:] {
		title, _, _ := strings.Cut(section, "\n")
		t.Run(title, func(t *testing.T) {
			blocks := recipeBlock.FindAllStringSubmatch(section, -1)
			if len(blocks) == 0 {
				t.Error("there is no recipe")
			}
			for _, block := range blocks {
				follow(t, server, block[1])
			}
		})
		control.Expect("FLUSHALL", "+OK")
	}
}

func follow(t *testing.T, server *harness.Server, recipe string) {
	control, clients, values := server.Connect(t), map[string]*harness.Client{}, map[string]string{}
	outputs := prompt.Split(recipe, -1)[1:]
	for i, step := range prompt.FindAllStringSubmatch(recipe, -1) {
		name, line, want := step[1], step[2], strings.TrimSuffix(outputs[i], "\n")
		if clients[name] == nil {
			clients[name] = server.Connect(t)
		}
		if line != waiting {
			send(t, clients[name], placeholder.ReplaceAllStringFunc(line, func(name string) string { return values[name] }))
		}
		if want == waiting {
			control.AwaitInfo("clients", "blocked_clients", 1)
			continue
		}
		got := asRedisCLI(clients[name].Next())
		found := regexp.MustCompile("^" + placeholder.ReplaceAllString(regexp.QuoteMeta(want), `(\w+)`) + "$").FindStringSubmatch(got)
		if found == nil {
			t.Fatalf("%s gave\n%s\nwant\n%s", line, got, want)
		}
		for at, name := range placeholder.FindAllString(want, -1) {
			values[name] = found[1+at]
		}
	}
}

func send(t *testing.T, client *harness.Client, line string) {
	t.Helper()
	args, err := notation.Split(line)
	if err == nil {
		err = client.Send(args)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func asRedisCLI(reply proto.Reply) string {
	switch text := notation.Format(reply); {
	case text == "$-1":
		return "(nil)"
	case reply.Kind == '+':
		return string(reply.Text)
	case reply.Kind == ':':
		return "(integer) " + string(reply.Text)
	case reply.Kind != '*':
		return text
	}
	var lines []string
	for i, item := range reply.Items {
		label := fmt.Sprintf("%*d) ", len(strconv.Itoa(len(reply.Items))), i+1)
		lines = append(lines, label+strings.ReplaceAll(asRedisCLI(item), "\n", "\n"+strings.Repeat(" ", len(label))))
	}
	return strings.Join(lines, "\n")
}

// expectAll checks lines of the form "command => reply", written as in transcripts.
func expectAll(t *testing.T, client *harness.Client, script string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(script)) {
		command, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		client.Expect(command, want)
	}
}

// block sends a command on a new connection, and waits until it is the nth that is blocked.
func block(t *testing.T, server *harness.Server, control *harness.Client, nth int, line string) *harness.Client {
	t.Helper()
	client := server.Connect(t)
	send(t, client, line)
	control.AwaitInfo("clients", "blocked_clients", nth)
	return client
}

func integer(t *testing.T, reply proto.Reply) int64 {
	t.Helper()
	n, err := strconv.ParseInt(string(reply.Text), 10, 64)
	if err != nil {
		t.Fatal(notation.Format(reply), err)
	}
	return n
}
