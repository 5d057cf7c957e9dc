package hash

import (
	"encoding/binary"

	"sherd/internal/command"
	"sherd/internal/config"
	"sherd/shard"
	"sherd/structures/decimal"
	"sherd/structures/listpack"
)

// The methods here are for the two listpack kinds. Offsets count from the start of the payload.

const (
	countBytes    = 4
	earliestBytes = 6
	maxPackBytes  = 1 << 30
)

func (v *Value) setPackLen(n int) { binary.LittleEndian.PutUint32(v.payload, uint32(n)) }

func earliestPacked(payload []byte) []byte { return payload[countBytes:][:earliestBytes] }

func (v *Value) packStart() int {
	if v.kind == command.KindHashPackExpiring {
		return countBytes + earliestBytes
	}
	return countBytes
}

// Packed returns the fields and values as listpack elements, or nil if v has another encoding or may have deadlines.
func (v *Value) Packed() []byte {
	if v.kind != command.KindHashPack {
		return nil
	}
	return v.payload[countBytes:]
}

// StorePacked gives e, a missing key whose name is name, so many distinct fields with their values, which
// are listpack elements. It reports false, and does nothing, if they are too large for that encoding.
func StorePacked(e *shard.Entry, name []byte, deadline int64, pack []byte, count int, limits *config.Config) bool {
	if count > limits.HashMaxListpackEntries || len(pack) > maxPackBytes/2 {
		return false
	}
	var buffer listpack.Buffer
	for rest := pack; len(rest) > 0; {
		element := listpack.At(rest, 0)
		if rest = rest[len(element):]; len(element.Text(&buffer)) > limits.HashMaxListpackValue {
			return false
		}
	}
	v := Value{payload: e.Put(name, command.KindHashPack, countBytes+len(pack), deadline)}
	v.setPackLen(count)
	copy(v.payload[countBytes:], pack)
	return true
}

// findPacked returns the offset of a field's value, or zero.
func (v *Value) findPacked(name []byte) int {
	start, stride := countBytes, 2
	if v.kind == command.KindHashPackExpiring {
		start, stride = countBytes+earliestBytes, 3
	}
	offset := listpack.Find(v.payload[start:], name, stride)
	if offset < 0 {
		return 0
	}
	return listpack.Skip(v.payload, start+offset)
}

// packedEnd returns the end of the field whose value is at offset.
func (v *Value) packedEnd(offset int) int {
	if offset = listpack.Skip(v.payload, offset); v.kind == command.KindHashPackExpiring {
		return listpack.Skip(v.payload, offset)
	}
	return offset
}

// packedAt returns the field that starts at offset, and its end.
func (v *Value) packedAt(offset int, buffers *[2]listpack.Buffer) (f Field, end int) {
	name := listpack.At(v.payload, offset)
	offset += len(name)
	f.Name = name.Text(&buffers[0])
	f.Value, f.Deadline = v.read(place{at: command.Handle(offset)}, &buffers[1])
	return f, v.packedEnd(offset)
}

func (v *Value) fitsPack(p place, f *Field, limits *config.Config) bool {
	count := v.Len()
	if !p.found() {
		count++
	}
	return count <= limits.HashMaxListpackEntries && max(len(f.Name), len(f.Value)) <= limits.HashMaxListpackValue &&
		len(v.payload)+len(f.Name)+len(f.Value) <= maxPackBytes
}

// writePacked replaces the value at offset and its deadline, or appends the field if offset is zero.
func (v *Value) writePacked(offset int, f *Field) {
	size := listpack.Size(f.Value)
	if v.expiring() {
		size += listpack.IntSize(f.Deadline)
	}
	if offset == 0 {
		offset = len(v.payload)
		v.payload = v.entry.Resize(offset + listpack.Size(f.Name) + size)
		offset += listpack.Put(v.payload[offset:], f.Name)
		v.setPackLen(v.Len() + 1)
	} else if old := v.packedEnd(offset) - offset; old != size {
		v.payload = v.entry.Splice(offset, old, size)
	}
	if offset += listpack.Put(v.payload[offset:], f.Value); v.expiring() {
		listpack.PutInt(v.payload[offset:], f.Deadline)
	}
}

// setPackedDeadline replaces the deadline that follows the value at offset.
func (v *Value) setPackedDeadline(offset int, deadline int64) {
	offset = listpack.Skip(v.payload, offset)
	v.payload = v.entry.Splice(offset, len(listpack.At(v.payload, offset)), listpack.IntSize(deadline))
	listpack.PutInt(v.payload[offset:], deadline)
}

// addPackedDeadlines turns a plain listpack into one in which each field has a zero deadline.
func (v *Value) addPackedDeadlines() {
	// The fields move to the far end first, and come back one at a time with room behind each.
	added := earliestBytes + v.Len()*listpack.IntSize(0)
	v.reshape(command.KindHashPackExpiring, len(v.payload)+added)
	copy(v.payload[countBytes+added:], v.payload[countBytes:])
	for from, to := countBytes+added, v.packStart(); from < len(v.payload); {
		end := listpack.Skip(v.payload, listpack.Skip(v.payload, from))
		to += copy(v.payload[to:], v.payload[from:end])
		to += listpack.PutInt(v.payload[to:], 0)
		from = end
	}
	decimal.Pack(earliestPacked(v.payload), MaxDeadline)
}

// purgePack removes every expired field.
func (v *Value) purgePack(s site) {
	kept, count, earliest := v.packStart(), 0, int64(MaxDeadline)
	for offset := kept; offset < len(v.payload); {
		at := listpack.Skip(v.payload, listpack.Skip(v.payload, offset))
		deadline, _ := listpack.At(v.payload, at).Int()
		end := listpack.Skip(v.payload, at)
		if s.passed(deadline) {
			var buffer listpack.Buffer
			s.recordRemoval(listpack.At(v.payload, offset).Text(&buffer))
		} else {
			kept += copy(v.payload[kept:], v.payload[offset:end])
			if count++; deadline != 0 {
				earliest = min(earliest, deadline)
			}
		}
		offset = end
	}
	decimal.Pack(earliestPacked(v.payload), earliest)
	if count < v.Len() {
		v.setPackLen(count)
		v.payload = v.entry.Resize(kept)
	}
}
