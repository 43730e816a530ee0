// Strains Go's runtime in every way at once, and checks itself. It makes as many rounds as its
// argument says, or else goes on until its input ends.
package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"runtime/pprof"
	"strconv"
	"sync"
	"syscall"
	"time"
)

var finished int

func must(holds bool, what string) {
	if !holds {
		panic(what)
	}
}

//go:noinline
func finishRound(round int) {
	finished += round & 1
}

// Its stack has to grow, so its entry is passed again.
//
//go:noinline
func descend(depth int) int {
	var room [64]int
	if room[depth%len(room)] = depth; depth == 0 {
		return 0
	}
	return descend(depth-1) + room[depth%len(room)]
}

// Only a signal can preempt it.
func sumHalves() {
	sum := 0.0
	for i := 0; i < 20_000_000; i++ {
		sum += 0.5
	}
	must(sum == 10_000_000, "a sum")
}

func faults() {
	defer func() { must(recover() != nil, "a fault") }()
	var nothing *int
	finished = *nothing
}

func collects() {
	var kept [][]int
	for i := 0; i < 200; i++ {
		kept = append(kept, append(make([]int, 500), i))
	}
	runtime.GC()
	for i, list := range kept {
		must(list[500] == i, "the heap")
	}
}

func signals() {
	for _, number := range []syscall.Signal{syscall.SIGWINCH, syscall.SIGUSR1} {
		got := make(chan os.Signal, 1)
		signal.Notify(got, number)
		select {
		case <-got:
			must(false, "a stray signal")
		case <-time.After(5 * time.Millisecond):
		}
		must(syscall.Kill(os.Getpid(), number) == nil && <-got == number, "a signal")
		signal.Stop(got)
	}
}

func spawns() {
	out, err := exec.Command("echo", "child").Output()
	must(err == nil && string(out) == "child\n", "a child")
}

func profilesItself() {
	must(pprof.StartCPUProfile(io.Discard) == nil, "pprof")
	time.Sleep(20 * time.Millisecond)
	pprof.StopCPUProfile()
}

func makeRound(round int) {
	var group sync.WaitGroup
	group.Add(1)
	go func() {
		defer group.Done()
		must(descend(100) == 5050, "a deep stack")
	}()
	group.Wait()
	finishRound(round)
}

func main() {
	var straining sync.RWMutex
	// GDB itself may crash if a program exits as it starts a thread.
	defer func() {
		straining.Lock()
		time.Sleep(100 * time.Millisecond)
	}()
	// A goroutine that ends while it is locked takes its thread along.
	for _, strain := range []func(){sumHalves, faults, collects, signals, spawns, profilesItself,
		runtime.LockOSThread} {
		go func(strain func()) {
			for done := make(chan bool); ; time.Sleep(5 * time.Millisecond) {
				straining.RLock()
				go func() { strain(); done <- true }()
				<-done
				straining.RUnlock()
			}
		}(strain)
	}
	if len(os.Args) > 1 {
		rounds, _ := strconv.Atoi(os.Args[1])
		for round := 0; round < rounds; round++ {
			makeRound(round)
		}
		return
	}
	go func() {
		for round := 0; ; round++ {
			makeRound(round)
		}
	}()
	fmt.Println("ready")
	io.Copy(io.Discard, os.Stdin)
}
