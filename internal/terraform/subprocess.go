package terraform

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
)

// A few hundred bytes of HCL can use any amount of time and memory, inside library calls that
// cannot be interrupted. Go can neither stop a goroutine nor recover from a failed allocation, so
// HCL is parsed and evaluated in a subprocess, which exits when it exceeds a limit.

// evalLimits limits one subprocess.
type evalLimits struct {
	// CPUTime, unlike elapsed time, does not depend on the load of the machine.
	CPUTime     time.Duration
	MemoryBytes int64
}

var defaultLimits = evalLimits{CPUTime: 4 * time.Second, MemoryBytes: 768 << 20}

// subprocessArgument as the only argument makes the program an evaluation subprocess.
const subprocessArgument = "__evaluate-hcl"

// The subprocess starts here instead of in main, so that every program that links this package,
// test binaries included, can be its own subprocess.
func init() {
	if len(os.Args) != 2 || os.Args[1] != subprocessArgument {
		return
	}
	if err := serveRequest(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func evaluateInSubprocess(request evalRequest) *evalResult {
	request.Limits = cmp.Or(request.Limits, defaultLimits)
	result, err := runSubprocess(request)
	if exitErr, ok := errors.AsType[*exec.ExitError](err); ok {
		// The subprocess recovers from panics, so this is a failed allocation, a stack overflow or a signal.
		err = tree.Position{File: request.Path}.Errorf(eksconfig.CodeTooLarge, "the subprocess that evaluates the module failed (%v), most likely because it ran out of memory: simplify its expressions, or pass the JSON of a plan", exitErr)
	} else if err != nil {
		err = fmt.Errorf("cannot run the subprocess that evaluates HCL: %w", err)
	}
	if err != nil {
		return newFailedResult(err, request.Path)
	}
	return result
}

func runSubprocess(request evalRequest) (*evalResult, error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	var input bytes.Buffer
	if err := gob.NewEncoder(&input).Encode(request); err != nil {
		return nil, err
	}
	// Standard error is never printed, because a crash dump can contain sensitive values.
	cmd := exec.Command(executable, subprocessArgument) //nolint:gosec,noctx // it runs this program, which limits its own time
	cmd.Stdin = &input
	output, err := cmd.Output()
	if err != nil {
		return nil, err
	}
	var result evalResult
	return &result, gob.NewDecoder(bytes.NewReader(output)).Decode(&result)
}

func newFailedResult(err error, path string) *evalResult {
	return &evalResult{Diagnostics: gobDiagnostics(tree.Diagnose(err, path))}
}

// serveRequest evaluates the request on standard input, and writes the result to standard output.
func serveRequest() error {
	var request evalRequest
	if err := gob.NewDecoder(os.Stdin).Decode(&request); err != nil {
		return err
	}
	runtime.GOMAXPROCS(2) // more threads would only add the garbage collector's CPU time
	debug.SetMemoryLimit(request.Limits.MemoryBytes * 3 / 4)
	debug.SetGCPercent(400)

	e := newEvaluator(request)
	// Encoding is limited too: it copies a string for each value that shares it.
	outputs, failures := make(chan []byte, 1), make(chan error, 1)
	go func() {
		defer func() {
			if recover() != nil {
				failures <- e.getPosition().Errorf(eksconfig.CodeExpression, "internal error while evaluating this expression: pass the JSON of a plan instead")
			}
		}()
		var output bytes.Buffer
		if err := gob.NewEncoder(&output).Encode(e.evaluateRequest()); err != nil {
			failures <- err
			return
		}
		outputs <- output.Bytes()
	}()

	var failure error
	for ticks := time.Tick(5 * time.Millisecond); failure == nil; {
		select {
		case output := <-outputs:
			_, err := os.Stdout.Write(output)
			return err
		case failure = <-failures:
		case <-ticks:
			failure = request.Limits.checkUsage(e.getPosition())
		}
	}
	return gob.NewEncoder(os.Stdout).Encode(newFailedResult(failure, request.Path))
}

// checkUsage returns an error at position if this process has exceeded a limit.
func (l evalLimits) checkUsage(position tree.Position) error {
	const format = "evaluating the module exceeded the limit of %s here: simplify the expression, or pass the JSON of a plan"
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	if samples[0].Value.Uint64()-samples[1].Value.Uint64() > uint64(l.MemoryBytes) { //nolint:gosec // the limit is positive
		return position.Errorf(eksconfig.CodeTooLarge, format, fmt.Sprintf("%d MiB of memory", l.MemoryBytes>>20))
	}
	cpuTime, err := getCPUTime()
	if cpuTime > l.CPUTime {
		return position.Errorf(eksconfig.CodeTooLarge, format, fmt.Sprintf("%v of CPU time", l.CPUTime))
	}
	return err
}

// gobDiagnostics encodes as JSON, because gob cannot encode the unexported fields of a path.
type gobDiagnostics eksconfig.Diagnostics

func (d gobDiagnostics) GobEncode() ([]byte, error)   { return json.Marshal(d) }
func (d *gobDiagnostics) GobDecode(data []byte) error { return json.Unmarshal(data, d) }
