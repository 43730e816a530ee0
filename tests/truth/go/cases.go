// Go programs whose causal profile is known. They work as those of truth.h do.
package main

import (
	"fmt"
	"io"
	"math/rand"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

var (
	scale    = 1 - setting("TRUTH_FASTER", 0)/100
	grain    = setting("TRUTH_GRAIN", 1)
	began    = time.Now()
	deadline = began.Add(time.Duration(setting("TRUTH_SECONDS", 2) * float64(time.Second)))
	units    atomic.Int64
	ending   sync.Mutex
)

func setting(name string, otherwise float64) float64 {
	if value, err := strconv.ParseFloat(os.Getenv(name), 64); err == nil {
		return value
	}
	return otherwise
}

// Roughly that many microseconds, give or take a quarter.
//
//go:noinline
func work(us float64) uint64 {
	x := uint64(1)
	for left := int(us / grain * (600 + 400*rand.Float64())); left > 0; left-- {
		x = x*6364136223846793005 + 1
	}
	return x
}

//go:noinline
func finishUnit() {
	done := units.Add(1)
	if now := time.Now(); now.After(deadline) {
		ending.Lock()
		fmt.Println(now.Sub(began).Nanoseconds() / done)
		os.Exit(0)
	}
}

// Two stages, of which the second takes over once the first is halved.
func pipeline(isFirst bool) {
	items := make(chan int, 4)
	go func() {
		for {
			if isFirst {
				work(scale * 500) /* target: pipeline */
			} else {
				work(500)
			}
			items <- 1
		}
	}()
	for range items {
		if isFirst {
			work(350)
		} else {
			work(scale * 250) /* target: slack-stage */
		}
		finishUnit()
	}
}

func pingPong() {
	there, back := make(chan int), make(chan int)
	go func() {
		for range there {
			work(scale * 60) /* target: ping-pong */
			back <- 1
		}
	}()
	for {
		work(40)
		there <- 1
		<-back
		finishUnit()
	}
}

// More workers than cores.
func pool() {
	jobs, results := make(chan int, 16), make(chan int, 16)
	for i := 0; i < 8; i++ {
		go func() {
			for job := range jobs {
				work(scale * 300) /* target: pool */
				work(200)
				results <- job
			}
		}()
	}
	for {
		select {
		case jobs <- 1:
		case <-results:
			finishUnit()
		}
	}
}

// The mutex is held nearly all the time.
func contended(isInside bool) {
	var mutex sync.Mutex
	loop := func() {
		for {
			mutex.Lock()
			if isInside {
				work(scale * 200) /* target: inside-mutex */
			} else {
				work(200)
			}
			work(100)
			mutex.Unlock()
			if isInside {
				work(80)
			} else {
				work(scale * 80) /* target: outside-mutex */
			}
			finishUnit()
		}
	}
	for i := 0; i < 3; i++ {
		go loop()
	}
	loop()
}

// Each round starts a goroutine, and waits for it.
func fanOut(isLonger bool) {
	for {
		var group sync.WaitGroup
		group.Add(1)
		go func() {
			defer group.Done()
			if isLonger {
				work(400)
			} else {
				work(scale * 400) /* target: off-path */
			}
		}()
		if isLonger {
			work(scale * 1200) /* target: fan-out */
		} else {
			work(1200)
		}
		group.Wait()
		finishUnit()
	}
}

func serve() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	go http.Serve(listener, http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
		work(scale * 200) /* target: http */
		io.WriteString(out, "done")
	}))
	ask := func() {
		client := http.Client{Transport: &http.Transport{}}
		for {
			reply, err := client.Get("http://" + listener.Addr().String())
			if err != nil {
				panic(err)
			}
			io.Copy(io.Discard, reply.Body)
			reply.Body.Close()
			finishUnit()
		}
	}
	for i := 0; i < 3; i++ {
		go ask()
	}
	ask()
}

type tree struct{ left, right *tree }

func grow(depth int) *tree {
	if depth == 0 {
		return nil
	}
	return &tree{grow(depth - 1), grow(depth - 1)}
}

// Both cores make garbage beside a live heap, so the collector takes its time from them.
func garbage() {
	loop := func() {
		var kept [128]*tree
		for i := 0; ; i++ {
			kept[i%len(kept)] = grow(12)
			work(scale * 200) /* target: gc */
			finishUnit()
		}
	}
	go loop()
	loop()
}

func main() {
	switch name := os.Args[1]; name {
	case "pipeline", "slack-stage":
		pipeline(name == "pipeline")
	case "ping-pong":
		pingPong()
	case "pool":
		pool()
	case "inside-mutex", "outside-mutex":
		contended(name == "inside-mutex")
	case "fan-out", "off-path":
		fanOut(name == "fan-out")
	case "http":
		serve()
	case "gc":
		garbage()
	}
}
