package outline_test

// The engines that we did not write. Each gives the lines that gen.Trace gives.

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"wasm-outline/internal/testing/gen"
	"wasm-outline/ir"
)

// An engine traces a module, given as bytes and decoded. It serves one goroutine.
type engine func(data []byte, m *ir.Module) ([]string, error)

func newWazero(t *testing.T) engine {
	ctx := context.Background()
	config := wazero.NewRuntimeConfigInterpreter().WithDebugInfoEnabled(false).
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesThreads | experimental.CoreFeaturesTailCall)
	runtime := wazero.NewRuntimeWithConfig(ctx, config)
	t.Cleanup(func() { _ = runtime.Close(ctx) })

	var answer int32
	host, i32 := runtime.NewHostModuleBuilder("env"), []api.ValueType{api.ValueTypeI32}
	for _, name := range []string{"trace", gen.FrameCounter} {
		host.NewFunctionBuilder().WithGoFunction(api.GoFunc(func(_ context.Context, stack []uint64) {
			answer = gen.Answer(answer, api.DecodeI32(stack[0]))
			stack[0] = api.EncodeI32(answer)
		}), i32, i32).Export(name)
	}
	_, err := host.Instantiate(ctx)
	require.NoError(t, err)

	return func(data []byte, m *ir.Module) (lines []string, err error) {
		answer = 0
		inst, err := runtime.Instantiate(ctx, data)
		if err != nil {
			return nil, err
		}
		defer inst.Close(ctx)
		for _, argument := range gen.Arguments() {
			for _, e := range m.Exports {
				if e.Kind != ir.ExternFunc {
					continue
				}
				args := []uint64{api.EncodeI32(argument)}[:len(m.FuncType(e.Index).Params)]
				end, cause := "trap", ""
				if results, err := inst.ExportedFunction(e.Name).Call(ctx, args...); err != nil {
					cause, _, _ = strings.Cut(" # "+err.Error(), "\n")
				} else {
					end = fmt.Sprint(api.DecodeI32(results[0]))
				}
				lines = append(lines, fmt.Sprintf("%s(%d): %s, imports %d%s", e.Name, argument, end, answer, cause))
			}
		}
		for _, e := range m.Exports {
			switch e.Kind {
			case ir.ExternGlobal:
				lines = append(lines, fmt.Sprintf("%s: %d", e.Name, api.DecodeI32(inst.ExportedGlobal(e.Name).Get())))
			case ir.ExternMemory:
				memory := inst.ExportedMemory(e.Name)
				content, _ := memory.Read(0, memory.Size())
				lines = append(lines, fmt.Sprintf("%s: %d", e.Name, crc32.ChecksumIEEE(content)))
			}
		}
		return lines, nil
	}
}

// nodeBatch is the number of modules for one process, which is slow to free them.
const nodeBatch = 2000

// A nodeProcess runs testdata/trace.js.
type nodeProcess struct {
	cmd     *exec.Cmd
	modules io.WriteCloser
	replies *json.Decoder
	served  int
}

func newNode(t *testing.T, path string) engine {
	p := new(nodeProcess)
	t.Cleanup(p.stop)
	return func(data []byte, _ *ir.Module) ([]string, error) {
		if p.served++; p.cmd == nil || p.served%nodeBatch == 0 {
			p.stop()
			if err := p.start(path); err != nil {
				return nil, err
			}
		}
		return p.trace(data)
	}
}

func (p *nodeProcess) start(path string) error {
	// Each module runs once, so compile it cheaply and reserve no guard pages for it.
	args := []string{"--liftoff-only", "--no-wasm-lazy-compilation", "--single-threaded", "--disable-wasm-trap-handler",
		"testdata/trace.js"}
	for _, argument := range gen.Arguments() {
		args = append(args, fmt.Sprint(argument))
	}
	cmd := exec.Command(path, args...)
	cmd.Stderr = os.Stderr
	modules, inErr := cmd.StdinPipe()
	replies, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return err
	}
	p.cmd, p.modules, p.replies = cmd, modules, json.NewDecoder(replies)
	return nil
}

func (p *nodeProcess) stop() {
	if p.cmd != nil {
		_ = p.cmd.Process.Kill()
		_ = p.cmd.Wait()
		p.cmd = nil
	}
}

func (p *nodeProcess) trace(data []byte) ([]string, error) {
	process := p.cmd.Process
	defer time.AfterFunc(patience, func() { _ = process.Kill() }).Stop()
	var reply struct {
		Lines []string
		Error string
	}
	_, err := p.modules.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(data))), data...))
	if err == nil {
		err = p.replies.Decode(&reply)
	}
	if err != nil {
		p.stop()
		return nil, fmt.Errorf("node hung or crashed: %w", err)
	}
	if reply.Error != "" {
		return nil, errors.New(reply.Error)
	}
	return reply.Lines, nil
}
