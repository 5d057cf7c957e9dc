package lua

// What the scratch store keeps between runs: the room of its first objects, and that of many more small tables.
const (
	scratchObjects = 64
	scratchItems   = 256
	scratchNodes   = 16

	// The room for strings starts small, and doubles after each run that needed more.
	scratchTextBytes, maxScratchTextBytes = 16 << 10, 256 << 10

	scratchTables, smallTableSlots = 1024, 8
)

// pool hands out the same objects in each run.
type pool[T any] struct {
	objects []T
	// used and open count the objects taken, and those that may be.
	used, open int
}

func (p *pool[T]) take() *T {
	if p.used >= p.open {
		return nil
	}
	p.used++
	return &p.objects[p.used-1]
}

// close returns the objects that were taken.
func (p *pool[T]) close() []T {
	used := p.objects[:p.used]
	p.used, p.open = 0, 0
	return used
}

// scratch holds the objects and string bytes that runs reuse.
type scratch struct {
	active    bool
	tables    pool[Table]
	functions pool[Function]
	text      []byte
	// textLeft is how many bytes at the start of text are free.
	textLeft int
	// outgrown says that a string of this or the last run did not fit.
	outgrown bool
	// lastID and allocated are the State's counts from before the run.
	lastID    uint32
	allocated int
}

// BeginScratch promises that nothing made from now on will be used after the next Reset.
func (s *State) BeginScratch() {
	c := &s.scratch
	if c.text == nil {
		c.text = make([]byte, scratchTextBytes)
		c.tables.objects = make([]Table, scratchTables)
		c.functions.objects = make([]Function, scratchObjects)
	}
	if c.outgrown && len(c.text) < maxScratchTextBytes {
		c.text = make([]byte, 2*len(c.text))
	}
	c.active, c.textLeft, c.outgrown = true, len(c.text), false
	c.tables.open, c.functions.open = scratchTables, scratchObjects
	c.lastID, c.allocated = s.lastID, s.memory.estimate
}

func (s *State) endScratch() {
	c := &s.scratch
	c.active, c.textLeft = false, 0
	s.lastID, s.memory.estimate, s.memory.grace = c.lastID, c.allocated, 0
	tables := c.tables.close()
	for i := range tables {
		t, items, nodes := &tables[i], scratchItems, scratchNodes
		if i >= scratchObjects {
			items, nodes = smallTableSlots, smallTableSlots
		}
		t.array, t.nodes = emptied(t.array, items), emptied(t.nodes, nodes)
		t.meta, t.free, t.readOnly = nil, 0, false
	}
	functions := c.functions.close()
	for i := range functions {
		f := &functions[i]
		f.prototype, f.upvalues = nil, emptied(f.upvalues, scratchItems)
	}
}

// emptied keeps a slice's memory for reuse if there is little of it.
func emptied[T any](slice []T, most int) []T {
	if cap(slice) > most {
		return nil
	}
	clear(slice)
	return slice[:0]
}
