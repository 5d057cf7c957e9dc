package rdb

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"sherd/internal/command"
	"sherd/internal/command/hash"
	"sherd/internal/command/list"
	"sherd/internal/command/set"
	"sherd/internal/command/str"
	"sherd/internal/command/zset"
	"sherd/internal/config"
	"sherd/internal/number"
	"sherd/shard"
	"sherd/structures/listpack"
)

// errEmpty is a collection without elements, which old versions of Redis could leave in a file.
var errEmpty = errors.New("a collection is empty")

// decoder reads a value and checks it, after which storing it cannot fail. While
// its input is skimming it only finds where the value ends.
type decoder struct {
	input
	version    version
	settings   *config.Config
	extensions *Extensions

	// The value. A hash's elements are fields and values, and deadlines too if stride is three.
	kind     command.Type
	string   []byte
	elements elements
	stride   int
	scores   []float64
	stream   streamValue
	module   StoreFunc

	distinct distinct
}

func newDecoder(v version, settings *config.Config, extensions *Extensions) *decoder {
	return &decoder{input: input{maxTextBytes: maxTextBytes(settings)}, version: v, settings: settings, extensions: extensions}
}

func maxTextBytes(settings *config.Config) int64 {
	// A stream's node holds up to a gigabyte, whatever the settings.
	const nodeBytes = 1<<30 + 1<<20
	return max(settings.ProtoMaxBulkLen, nodeBytes)
}

func (d *decoder) value(form byte) {
	if d.module = nil; form == typeString {
		d.kind, d.string = command.String, d.text()
		return
	}
	d.elements.reset()
	d.scores, d.stride = d.scores[:0], 1
	switch {
	case d.version == versionValkey && form > typeValkeyHashExpiring:
		d.fail(unknownType(form))
	case form == typeModule:
		d.moduleValue()
	case form == typeStream1 || form == typeStream2 || form == typeStream3 || form == typeStream4 || form == typeStream5:
		d.kind = command.Stream
		d.streamValue(form)
	default:
		if d.collection(form); d.ok() && !d.skimming {
			d.checkCollection()
		}
	}
}

func unknownType(form byte) error { return fmt.Errorf("the type %d is unknown", form) }

func (d *decoder) collection(form byte) {
	switch form {
	case typeList, typeListZiplist, typeListQuicklist, typeListQuicklist2:
		d.kind = command.List
		d.list(form)
	case typeSet, typeSetIntset, typeSetListpack:
		d.kind = command.Set
		d.set(form)
	case typeSortedSet, typeSortedSetText, typeSortedSetZiplist, typeSortedSetListpack:
		d.kind = command.SortedSet
		d.sortedSet(form)
	case typeHash, typeHashZipmap, typeHashZiplist, typeHashListpack:
		d.kind, d.stride = command.Hash, 2
		d.hash(form)
	case typeEarlyHashExpiring, typeHashExpiring, typeEarlyHashListpackExpiring, typeHashListpackExpiring:
		d.kind, d.stride = command.Hash, 3
		d.expiringHash(form)
	case typeArray:
		d.fail(errors.New("the value is an array, a type that Sherd lacks"))
	case typeEarlyModule:
		d.fail(errors.New("the value belongs to a module of a Redis 4 release candidate"))
	default:
		d.fail(unknownType(form))
	}
}

// element adds a string as one element.
func (d *decoder) element() {
	if len(d.rest) > 0 && encodedInt8 <= d.rest[0] && d.rest[0] <= encodedInt32 && !d.skimming {
		d.elements.addInteger(d.signed(1 << (d.byte() - encodedInt8)))
	} else if text := d.text(); !d.skimming {
		d.elements.add(text)
		d.room = d.room[:0]
	}
}

// plainElements reads a count, and adds so many groups of strings as elements.
func (d *decoder) plainElements(stride uint64) {
	for left := min(d.length(), math.MaxInt64) * stride; left > 0 && d.ok(); {
		left -= d.someElements(left)
	}
}

// someElements adds at least one string as an element, and returns how many.
func (d *decoder) someElements(most uint64) uint64 {
	count, size := shortTexts(d.rest, most)
	if count == 0 {
		d.element()
		return 1
	}
	if texts := d.take(uint64(size)); !d.skimming {
		d.elements.addPacked(texts, count)
	}
	return uint64(count)
}

// shortTexts measures up to most strings at the start of data that have the same bytes as elements:
// those with a length of one byte, which cannot be integers.
func shortTexts(data []byte, most uint64) (count, size int) {
	for uint64(count) < most && size+1 < len(data) {
		n := int(data[size])
		if n >= length14 || size+1+n > len(data) || data[size+1] <= '9' {
			break
		}
		count, size = count+1, size+1+n
	}
	return count, size
}

// packed adds the elements that a string holds.
func (d *decoder) packed(read func(*elements, []byte) error) {
	if pack := d.text(); d.ok() && !d.skimming {
		d.fail(read(&d.elements, pack))
		d.room = d.room[:0]
	}
}

func (d *decoder) list(form byte) {
	switch form {
	case typeList:
		d.plainElements(1)
	case typeListZiplist:
		d.packed((*elements).readZiplist)
	case typeListQuicklist:
		for range d.counted {
			d.packed((*elements).readZiplist)
		}
	default:
		for range d.counted {
			if container := d.length(); container == nodePacked {
				d.packed((*elements).readListpack)
			} else {
				d.require(container == nodePlain, "a list's node is of an unknown kind")
				d.element()
			}
		}
	}
}

func (d *decoder) set(form byte) {
	switch form {
	case typeSetIntset:
		d.packed((*elements).readIntset)
	case typeSetListpack:
		d.packed((*elements).readListpack)
	default:
		d.plainElements(1)
	}
}

func (d *decoder) sortedSet(form byte) {
	switch form {
	case typeSortedSetZiplist:
		d.packed((*elements).readZiplist)
		d.packedScores()
	case typeSortedSetListpack:
		d.packed((*elements).readListpack)
		d.packedScores()
	default:
		for range d.counted {
			if d.someElements(1); form == typeSortedSet {
				d.addScore(math.Float64frombits(d.littleEndian(8)))
			} else {
				d.addScore(d.textScore())
			}
		}
	}
}

const errScore damage = "a score is not a number"

func (d *decoder) addScore(score float64) {
	if !d.skimming {
		d.require(!math.IsNaN(score), errScore)
		d.scores = append(d.scores, score)
	}
}

func (d *decoder) textScore() float64 {
	const notANumber, infinity, minusInfinity = 253, 254, 255
	switch length := d.byte(); length {
	case notANumber:
		return math.NaN()
	case infinity:
		return math.Inf(1)
	case minusInfinity:
		return math.Inf(-1)
	default:
		return parseScore(d.take(uint64(length)))
	}
}

func parseScore(text []byte) float64 {
	if score, ok := number.ParseBound(text); ok {
		return score
	}
	return math.NaN()
}

// packedScores parses every second element, and leaves them in place.
func (d *decoder) packedScores() {
	d.stride = 2
	for r := run(d.elements.pack); d.ok() && r.next() != nil && len(r) > 0; {
		score := r.next()
		if n, ok := score.Int(); ok {
			d.addScore(float64(n))
		} else {
			d.addScore(parseScore(score.Text(nil)))
		}
	}
}

func (d *decoder) hash(form byte) {
	switch form {
	case typeHashZipmap:
		d.packed((*elements).readZipmap)
	case typeHashZiplist:
		d.packed((*elements).readZiplist)
	case typeHashListpack:
		d.packed((*elements).readListpack)
	default:
		d.plainElements(2)
	}
}

const errFieldDeadline damage = "a field's deadline is out of range"

func (d *decoder) expiringHash(form byte) {
	// The deadlines in a table count from this one.
	earliest := int64(1)
	if form == typeHashExpiring || form == typeHashListpackExpiring {
		earliest = d.millis()
	}
	if form == typeEarlyHashListpackExpiring || form == typeHashListpackExpiring {
		d.packed((*elements).readListpack)
		return
	}
	for range d.counted {
		var deadline int64
		if d.version != versionValkey {
			if after := d.natural(); after != 0 {
				d.require(earliest >= 0 && earliest+after > 0, errFieldDeadline)
				deadline = max(earliest+after-1, 1)
			}
		}
		d.element()
		d.element()
		if d.version == versionValkey {
			deadline = d.valkeyDeadline()
		}
		if !d.skimming {
			d.elements.addInteger(deadline)
		}
	}
}

// valkeyDeadline brings one past the year 4199, which only Valkey allows, forward to that.
func (d *decoder) valkeyDeadline() int64 {
	const none = -1
	deadline := d.millis()
	if deadline == none {
		return 0
	}
	d.require(deadline >= 0, errFieldDeadline)
	return min(max(deadline, 1), hash.MaxDeadline)
}

func (d *decoder) checkCollection() {
	switch {
	case d.elements.count == 0:
		d.fail(errEmpty)
	case d.elements.count%d.stride != 0:
		d.fail(damage("a collection ends within a member"))
	case d.kind != command.List && !d.distinct.check(d.elements.pack, d.elements.count/d.stride, d.stride):
		d.fail(damage("a member or field is repeated"))
	case d.stride == 3:
		for r := run(d.elements.pack); len(r) > 0; {
			_, _ = r.next(), r.next()
			deadline, ok := r.next().Int()
			d.require(ok && 0 <= deadline && deadline <= hash.MaxDeadline, errFieldDeadline)
		}
	}
}

// store gives the value to e, a missing key whose name is name. A zero deadline is none.
func (d *decoder) store(e *shard.Entry, name []byte, deadline int64) {
	switch {
	case d.module != nil:
		d.module(e, name, deadline)
	case d.kind == command.String:
		str.Store(e, name, d.string, deadline)
	case d.kind == command.Stream:
		d.storeStream(e, name, deadline)
	case d.kind == command.Hash:
		d.storeHash(e, name, deadline)
	default:
		d.storeMembers(e, name, deadline)
	}
}

func (d *decoder) storeMembers(e *shard.Entry, name []byte, deadline int64) {
	var buffer listpack.Buffer
	switch r := run(d.elements.pack); d.kind {
	case command.List:
		v := list.Create(*e, name, deadline, d.settings)
		v.Fill(r, d.elements.count)
		*e = v.Entry()
	case command.Set:
		set.StorePacked(e, name, deadline, r, d.elements.count, d.settings)
	default:
		b := zset.NewBuilder(len(d.scores))
		defer b.Release()
		for _, score := range d.scores {
			if b.Add(r.next().Text(&buffer), score); d.stride == 2 {
				r.next()
			}
		}
		b.Put(e, name, deadline, d.scoreLimits())
	}
}

// scoreLimits keeps a negative zero out of a listpack, which would drop its sign.
func (d *decoder) scoreLimits() *config.Config {
	if !slices.ContainsFunc(d.scores, func(score float64) bool { return score == 0 && math.Signbit(score) }) {
		return d.settings
	}
	limits := *d.settings
	limits.ZsetMaxListpackEntries = 0
	return &limits
}

func (d *decoder) storeHash(e *shard.Entry, name []byte, deadline int64) {
	if d.stride == 2 && hash.StorePacked(e, name, deadline, d.elements.pack, d.elements.count/2, d.settings) {
		return
	}
	var buffers [2]listpack.Buffer
	v := hash.Of(*e)
	v.Expect(name, d.elements.count/d.stride, d.settings)
	for r := run(d.elements.pack); len(r) > 0; {
		f := hash.Field{Name: r.next().Text(&buffers[0]), Value: r.next().Text(&buffers[1])}
		if d.stride == 3 {
			f.Deadline, _ = r.next().Int()
		}
		v.Append(f, d.settings)
	}
	if *e = v.Entry(); deadline != 0 {
		e.SetDeadline(deadline)
	}
}
