package core

import (
	"context"
	"fmt"
)

// silent is the status of a node whose lease has run out.
const silent = "silent"

// nodeReply is one of the servers that share the store.
type nodeReply struct {
	ID        string `json:"id"`
	Host      string `json:"host"`
	PID       int    `json:"pid"`
	Version   string `json:"version"`
	Status    string `json:"status"`
	Runs      int    `json:"runs"`
	Leader    bool   `json:"leader,omitzero"`
	Self      bool   `json:"self,omitzero"`
	StartedAt string `json:"started_at"`
	SeenAt    string `json:"seen_at"`
}

// nodes is empty unless several machines may share the store.
func (a *WorkflowApi) nodes(ctx context.Context) (replies []nodeReply, err error) {
	if a.store.Cluster == nil {
		return nil, nil
	}
	nodes, err := a.store.Cluster.Nodes(ctx)
	for _, n := range nodes {
		status := silent
		if n.Alive {
			status = "alive"
		}
		replies = append(replies, nodeReply{n.ID, n.Host, n.PID, n.Version, status, n.Runs, n.Leader && n.Alive, n.Self, stamp(n.StartedAt), stamp(n.SeenAt)})
	}
	return replies, err
}

func (s survey) silentNodes(context.Context) (concerns []concern, _ error) {
	for _, n := range s.reply.Nodes {
		if n.Status == silent {
			concerns = append(concerns, concern{ID: n.ID, At: n.SeenAt, Message: fmt.Sprintf("the server on %s (process %d) has gone silent; its runs go to the others", n.Host, n.PID)})
		}
	}
	return concerns, nil
}
