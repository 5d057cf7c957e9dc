package rdb

// writePairs is writePairsByWords. Neither out nor there may be shorter than follow makes them.
//
//go:noescape
func writePairs(out, here, there []byte, distance int) (written, taken int)
