// Keeps 10 × 5 in the daemon, and gets 500 from the handle's string.
// Given $GRAPHD_SESSION and $GRAPHD_HANDLE, it multiplies another client's handle instead.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"google.golang.org/grpc"
	pb "graphd/v1"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	ctx := context.Background()
	daemon := pb.NewMasterClient(must(grpc.Dial(os.Args[1], grpc.WithInsecure())))
	session := must(daemon.CreateSession(ctx, &pb.CreateSessionRequest{SessionId: os.Getenv("GRAPHD_SESSION")}))
	id := session.SessionId
	if session.Created {
		defer daemon.CloseSession(ctx, &pb.CloseSessionRequest{SessionId: id})
	}

	int32s := map[string]*pb.Attr{"dtype": {Value: &pb.Attr_Dtype{Dtype: pb.DataType_INT32}}}
	must(daemon.ExtendGraph(ctx, &pb.ExtendGraphRequest{SessionId: id, Graph: &pb.Graph{Nodes: []*pb.Node{
		{Name: "x", Op: "Placeholder", Attrs: int32s},
		{Name: "y", Op: "Placeholder", Attrs: int32s},
		{Name: "product", Op: "Mul", Inputs: []string{"x", "y"}}}}}))
	number := func(tensor string, n int64) *pb.Feed {
		return &pb.Feed{Tensor: tensor, Source: &pb.Feed_Value{Value: &pb.Tensor{Dtype: pb.DataType_INT32, Ints: []int64{n}}}}
	}
	multiply := func(keep bool, feeds ...*pb.Feed) *pb.Result {
		fetches := []*pb.Fetch{{Tensor: "product", Keep: keep}}
		return must(daemon.Run(ctx, &pb.RunRequest{SessionId: id, Feeds: feeds, Fetches: fetches, ValueLists: true})).Results[0]
	}

	handle := os.Getenv("GRAPHD_HANDLE")
	if handle == "" {
		handle = multiply(true, number("x", 10), number("y", 5)).GetHandle().Name
	}
	kept := &pb.Feed{Tensor: "x", Source: &pb.Feed_Handle{Handle: handle}}
	fmt.Println(multiply(false, kept, number("y", 10)).GetValue().Ints[0])
}
