package cures

import (
	"fmt"
	"testing"
	"time"

	"sherd/test/harness"
)

func TestDueJobsGoToWorkersInOrderAndNeverEarly(t *testing.T) {
	server, control := start(t)
	control.Expect("ZADD jobs inf never 4102444800000 distant", ":2")
	var workers []*harness.Client
	for i := range 5 {
		workers = append(workers, block(t, server, control, i+1, fmt.Sprintf("BZPOPDUE own%d jobs 0", i)))
	}
	add, first := "ZADD jobs", time.Now().UnixMilli()+30
	for i := range workers {
		add += fmt.Sprintf(" %d job%d", first+int64(i/2*10), i)
	}
	control.Expect(add, ":5")
	for i, worker := range workers {
		due := first + int64(i/2*10)
		if worker.ExpectReply(fmt.Sprintf(`["jobs" "job%d" "%d"]`, i, due)); time.Now().UnixMilli() < due {
			t.Errorf("job %d came early", i)
		}
	}
	control.Expect("ZCARD jobs", ":2")
}

func TestTheNextWorkerTakesOverTheClock(t *testing.T) {
	for name, leave := range map[string]func(leader, control *harness.Client){
		"disconnect": func(leader, _ *harness.Client) { leader.Close() },
		"other key":  func(_, control *harness.Client) { control.Expect("ZADD urgent 1 now", ":1") },
	} {
		t.Run(name, func(t *testing.T) {
			server, control := start(t)
			leader := block(t, server, control, 1, "BZPOPDUE urgent jobs 0")
			next := block(t, server, control, 2, "BZPOPDUE jobs 0")
			due := time.Now().UnixMilli() + 200
			control.Expect(fmt.Sprintf("ZADD jobs %d a %d b", due, due), ":2")
			leave(leader, control)
			if reply := next.Next(); len(reply.Items) != 3 || integer(t, reply.Items[2]) != due {
				t.Errorf("got %v", reply)
			}
		})
	}
}

func TestBZPOPDUE(t *testing.T) {
	server, client := start(t)
	expectAll(t, client, `
		BZPOPDUE a x => -ERR timeout is not a float or out of range
		BZPOPDUE a 0.005 => *-1
		ZADD a 4102444800000 later => :1
		ZADD b 7 second -inf first => :2
		ZADD c 1 third => :1
		BZPOPDUE a 0.005 => *-1
		BZPOPDUE a b c 0 => ["b" "first" "-inf"]
		MULTI => +OK
		BZPOPDUE a b c 0 => +QUEUED
		BZPOPDUE a b 0 => +QUEUED
		EXEC => [["b" "second" "7"] *-1]
		SET text v => +OK
		BZPOPDUE a text 0 => -WRONGTYPE Operation against a key holding the wrong kind of value`)
	patient := block(t, server, client, 1, "BZPOPDUE d 0")
	block(t, server, client, 2, "BZPOPDUE d 0")
	eager := block(t, server, client, 3, "BZPOPMIN d 0")
	client.Expect("RENAME a d", "+OK")
	eager.ExpectReply(`["d" "later" "4102444800000"]`)
	client.Expect("RENAME c d", "+OK")
	patient.ExpectReply(`["d" "third" "1"]`)
}

func TestNothingIsPoppedWhileWritesArePaused(t *testing.T) {
	server, control := start(t)
	worker := block(t, server, control, 1, "BZPOPDUE jobs 0")
	due := time.Now().UnixMilli() + 50
	expectAll(t, control, fmt.Sprintf(`
		MULTI => +OK
		ZADD jobs %d job => +QUEUED
		CLIENT PAUSE 60000 WRITE => +QUEUED`, due))
	if control.Do("EXEC"); integer(t, control.Do("ZCARD", "jobs")) == 0 {
		t.Skip("the job was due before the pause began")
	}
	harness.Eventually(t, "the job is overdue", func() bool { return time.Now().UnixMilli() > due+50 })
	control.Expect("ZCARD jobs", ":1")
	control.Expect("CLIENT UNPAUSE", "+OK")
	worker.ExpectReply(fmt.Sprintf(`["jobs" "job" "%d"]`, due))
}
