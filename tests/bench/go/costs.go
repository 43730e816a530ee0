// For each line of its input, does the work that it names and prints the nanoseconds for a unit.
package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"time"
)

var served int

//go:noinline
func serve(status int) {
	served = served*3 + status
}

//go:noinline
func finishRound() {
	served++
}

//go:noinline
func compute(turns int) uint64 {
	x := uint64(1)
	for ; turns > 0; turns-- {
		x = x*6364136223846793005 + 1
	}
	return x
}

// Two goroutines take turns, and each computes for so many turns of a loop.
func handOn(rounds, turns int) {
	there, back := make(chan int), make(chan int)
	go func() {
		for range there {
			compute(turns)
			back <- 1
		}
	}()
	for ; rounds > 0; rounds-- {
		compute(turns)
		there <- 1
		<-back
	}
	close(there)
}

func request(url string, count int) {
	for ; count > 0; count-- {
		reply, err := http.Get(url)
		if err != nil {
			panic(err)
		}
		io.Copy(io.Discard, reply.Body)
		reply.Body.Close()
	}
}

func main() {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		compute(160_000)
	}))
	for input := bufio.NewScanner(os.Stdin); input.Scan(); finishRound() {
		began, units := time.Now(), 1
		switch input.Text() {
		case "visits":
			units = 5_000_000
			for i := 0; i < units; i++ {
				serve(200)
			}
		case "compute":
			compute(40_000_000)
		case "steps":
			handOn(400, 50_000)
		case "http":
			request(server.URL, 200)
		case "switches":
			units = 100_000
			handOn(units/2, 0)
		}
		fmt.Printf("ns %.2f\n", float64(time.Since(began))/float64(units))
	}
}
