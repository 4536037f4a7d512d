//go:build linux

package bench

import (
	"context"
	"crypto/rand"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	a2apb "github.com/a2aproject/a2a-go/v2/a2apb/v1"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"portico/e2e/harness"
	"portico/e2e/sdk"
)

var kibibyteOfText = []*a2apb.Part{{Content: &a2apb.Part_Text{Text: strings.Repeat(prose, 10)[:850]}}}

// BenchmarkGRPC compares by Portico's CPU time, since grpc-go's client and server may fill the load's core first.
func BenchmarkGRPC(b *testing.B) {
	prepare(b)
	portico := startPortico(b, startUpstream(b).url, "")
	private, door := portico.agent("private tasks"), portico.throughGRPC()
	rates := callRates(b, []*contender{private, door})
	for _, c := range []*contender{private, door} {
		row(c.name, "%7.0f calls/s  %3.0f µs of CPU a call  %.2f × private tasks, by CPU",
			rates[c.name], c.cpuPerCall(), private.cpuPerCall()/c.cpuPerCall())
	}
	portico.checkTraces()
}

func (i *installation) throughGRPC() *contender {
	upstream := sdk.GRPCAgent{Version: "1.0", Address: sdk.ServeGRPC(i.b, func(server *grpc.Server) {
		a2apb.RegisterA2AServiceServer(server, fastAgent{})
	})}
	c := i.agent("gRPC, private tasks", harness.JSON{
		"cardJson": upstream.Card(), "headers": []harness.JSON{{"name": sdk.KeyHeader, "value": sdk.Key}},
	})
	c.overGRPC = true
	return c
}

type fastAgent struct {
	a2apb.UnimplementedA2AServiceServer
}

func (fastAgent) SendMessage(context.Context, *a2apb.SendMessageRequest) (*a2apb.SendMessageResponse, error) {
	return &a2apb.SendMessageResponse{Payload: &a2apb.SendMessageResponse_Task{Task: &a2apb.Task{
		Id: rand.Text(), ContextId: rand.Text(), Status: &a2apb.TaskStatus{State: a2apb.TaskState_TASK_STATE_COMPLETED},
		Artifacts: []*a2apb.Artifact{{ArtifactId: "a1", Parts: kibibyteOfText}},
	}}}, nil
}

// loadGRPC keeps 32 calls going on one connection, and returns the calls a second.
func (c *contender) loadGRPC(b *testing.B, duration time.Duration) float64 {
	address, tenant, _ := strings.Cut(strings.TrimPrefix(c.url, "http://"), "/")
	conn, err := grpc.NewClient(address, grpc.WithNoProxy(),
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithPerRPCCredentials(sdk.Bearer(c.token)))
	harness.Check(b, err)
	defer conn.Close()
	client, message := a2apb.NewA2AServiceClient(conn), &a2apb.Message{MessageId: "m1", Role: a2apb.Role_ROLE_USER, Parts: kibibyteOfText}
	var calls atomic.Int64
	var callers errgroup.Group
	began, end := c.cpuTime(b), time.Now().Add(duration)
	for range 32 {
		callers.Go(func() error {
			for ; time.Now().Before(end); calls.Add(1) {
				if _, err := client.SendMessage(b.Context(), &a2apb.SendMessageRequest{Tenant: tenant, Message: message}); err != nil {
					return err
				}
			}
			return nil
		})
	}
	harness.Check(b, callers.Wait())
	c.settle(b)
	c.calls += int(calls.Load())
	c.cpu += c.cpuTime(b) - began
	return float64(calls.Load()) / duration.Seconds()
}
