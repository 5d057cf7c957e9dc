package rdb

import "github.com/klauspost/cpuid/v2"

// laneBytes is the width of a vector register, and foldBytes that of four.
const laneBytes, foldBytes = 16, 64

var canFold = cpuid.CPU.Supports(cpuid.CLMUL)

// foldFactors move the two halves of a register foldBytes along, and laneBytes along. A carry-less
// product of these bit-reversed polynomials has one power of x too many, so each has one fewer.
var foldFactors = [4]uint64{powerOfX(8*foldBytes + 64 - 1), powerOfX(8*foldBytes - 1), powerOfX(8*laneBytes + 64 - 1), powerOfX(8*laneBytes - 1)}

func powerOfX(n int) uint64 {
	const one, x = 1 << 63, 1 << 62
	power := uint64(one)
	for range n {
		power = multiply(power, x)
	}
	return power
}

// fold takes a multiple of laneBytes, at least foldBytes. It leaves in residue bytes whose
// checksum from zero is that of data from sum.
//
//go:noescape
func fold(residue *[laneBytes]byte, factors *[4]uint64, sum uint64, data []byte)

// checksum continues a CRC-64.
func checksum(sum uint64, data []byte) uint64 {
	if whole := len(data) &^ (laneBytes - 1); whole >= foldBytes && canFold {
		var residue [laneBytes]byte
		fold(&residue, &foldFactors, sum, data[:whole])
		sum, data = checksumWords(0, residue[:]), data[whole:]
	}
	return checksumWords(sum, data)
}
