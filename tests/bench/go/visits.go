// Prints the nanoseconds that a call takes in the quickest batch, since noise only ever adds.
package main

import (
	"fmt"
	"time"
)

const batches, calls = 9, 2_000_000

var served int

//go:noinline
func serve(status int) {
	served = served*3 + status
}

func main() {
	best := time.Hour
	for batch := 0; batch < batches; batch++ {
		began := time.Now()
		for call := 0; call < calls; call++ {
			serve(200)
		}
		if took := time.Since(began); took < best {
			best = took
		}
	}
	fmt.Printf("ns %.2f\n", float64(best)/calls)
}
