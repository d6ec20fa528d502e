// Command load measures /v1/plan on a drover serve that it starts on loopback.
//
//	go run ./hack/load -drover ./drover
package main

import (
	"bufio"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/workload/requests"
)

const (
	// Memory is read after each round.
	rounds         = 10
	distinctBodies = 100
)

var (
	drover      = flag.String("drover", "./drover", "the binary to measure")
	total       = flag.Int("requests", 100_000, "number of requests")
	connections = flag.Int("connections", 8, "number of concurrent requests")
	groups      = flag.Int("groups", 10, "number of groups in each cluster")
	withLive    = flag.Bool("live", false, "send a spec and a live cluster, rather than the UI's one object")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	// The load shares the machine with the server, so it uses one core at most.
	runtime.GOMAXPROCS(1)
	if err := run(); err != nil {
		log.Fatal("load: ", err)
	}
}

func run() error {
	if *total < rounds || *connections < 1 || *groups < 1 {
		return fmt.Errorf("expected -requests of at least %d, and -connections and -groups of at least 1", rounds)
	}
	generate := requests.FromUI
	if *withLive {
		generate = requests.SpecAndLive
	}
	bodies := make([][]byte, distinctBodies)
	for i := range bodies {
		var err error
		if bodies[i], err = generate(*groups); err != nil {
			return err
		}
	}
	server, url, err := startServer()
	if err != nil {
		return err
	}
	sent, err := measureLoad(server.Process.Pid, url+"v1/plan", bodies)
	if err = errors.Join(err, server.Process.Signal(os.Interrupt), server.Wait()); err != nil {
		return err
	}
	cpu := server.ProcessState.UserTime() + server.ProcessState.SystemTime()
	fmt.Printf("server CPU:  %v a request\n", (cpu / time.Duration(sent)).Round(time.Microsecond))
	return nil
}

// startServer runs the server with its request log enabled and discarded.
func startServer() (server *exec.Cmd, url string, err error) {
	server = exec.Command(*drover, "serve", "--listen", "127.0.0.1:0")
	stdout, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return nil, "", err
	}
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		return nil, "", fmt.Errorf("%s serve ended: %w", *drover, errors.Join(err, server.Wait()))
	}
	return server, strings.TrimSpace(strings.TrimPrefix(line, "Serving on ")), nil
}

func measureLoad(pid int, url string, bodies [][]byte) (sent int, err error) {
	client := &http.Client{Timeout: time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: *connections, WriteBufferSize: 64 << 10}}
	var latencies []time.Duration
	var elapsed time.Duration
	var memory []string
	for range rounds {
		startTime := time.Now()
		round, err := sendRequests(client, url, bodies, *total/rounds)
		if err != nil {
			return 0, err
		}
		elapsed, latencies = elapsed+time.Since(startTime), append(latencies, round...)
		mebibytes, err := readResidentMiB(pid)
		if err != nil {
			return 0, err
		}
		memory = append(memory, strconv.Itoa(mebibytes))
	}
	slices.Sort(latencies)
	sent = len(latencies)
	percentile := func(p int) time.Duration { return latencies[(sent-1)*p/100].Round(10 * time.Microsecond) }
	fmt.Printf("requests:    %d of %d bytes, %d groups, %d connections\n", sent, len(bodies[0]), *groups, *connections)
	fmt.Printf("rate:        %.0f a second\n", float64(sent)/elapsed.Seconds())
	fmt.Printf("latency:     p50 %v, p99 %v, maximum %v\n", percentile(50), percentile(99), percentile(100))
	fmt.Printf("memory, MiB: %s (resident, after each tenth)\n", strings.Join(memory, " "))
	return sent, nil
}

func sendRequests(client *http.Client, url string, bodies [][]byte, count int) ([]time.Duration, error) {
	latencies := make([]time.Duration, count)
	var nextIndex atomic.Int64
	var senders errgroup.Group
	for range *connections {
		senders.Go(func() error {
			for i := int(nextIndex.Add(1)) - 1; i < count; i = int(nextIndex.Add(1)) - 1 {
				startTime := time.Now()
				if err := requestPlan(client, url, bodies[i%len(bodies)]); err != nil {
					return err
				}
				latencies[i] = time.Since(startTime)
			}
			return nil
		})
	}
	return latencies, senders.Wait()
}

func requestPlan(client *http.Client, url string, body []byte) error {
	response, err := client.Post(url, "application/json", bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	responseBody, err := io.ReadAll(response.Body)
	if err == nil && (response.StatusCode != http.StatusOK || !bytes.Contains(responseBody, []byte(`"action":"roll"`))) {
		return fmt.Errorf("expected a plan with a roll, got %s: %.500s", response.Status, responseBody)
	}
	return err
}

func readResidentMiB(pid int) (int, error) {
	output, err := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(pid)).Output()
	if err != nil {
		return 0, fmt.Errorf("reading the server's memory with ps: %w", err)
	}
	kibibytes, err := strconv.Atoi(string(bytes.TrimSpace(output)))
	return kibibytes >> 10, err
}
