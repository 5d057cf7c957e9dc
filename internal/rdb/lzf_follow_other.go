//go:build !amd64

package rdb

func writePairs(out, here, there []byte, distance int) (written, taken int) {
	return writePairsByWords(out, here, there, distance)
}
