// Package decide stores people's decisions in a deployed ledger, so that they need no right to write to it.
package decide

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"

	"github.com/aws/aws-sdk-go-v2/aws"

	"offtrail/internal/engine"
)

// Submission is a request for a decision, with the proof of who makes it.
type Submission struct {
	// Request is an [engine.Request] in JSON. It is text, since the proof is of its very bytes.
	Request string `json:"request"`
	Proof   Proof  `json:"proof"`
}

// Receipt says what became of a request.
type Receipt struct {
	// ID is that of the decision's record, and By who made it.
	ID string `json:"id,omitempty"`
	By string `json:"by,omitempty"`
	// Refusal says why there is no record.
	Refusal string `json:"refusal,omitempty"`
}

// Handler is the function's.
type Handler struct {
	Engine *engine.Engine
	AWS    aws.Config
	Table  string
	Log    *slog.Logger
}

// Handle records a decision as that of whoever signed for it.
func (h *Handler) Handle(ctx context.Context, s Submission) (Receipt, error) {
	receipt, err := h.decide(ctx, s)
	if err != nil {
		h.Log.Warn("refused", "by", receipt.By, "error", err)
		return Receipt{Refusal: err.Error()}, nil
	}
	h.Log.Info("decided", "id", receipt.ID, "by", receipt.By)
	return receipt, nil
}

func (h *Handler) decide(ctx context.Context, s Submission) (r Receipt, err error) {
	if r.By, err = s.Proof.signer(ctx, h.AWS, digestOf(h.Table, s.Request)); err != nil {
		return r, fmt.Errorf("AWS does not vouch for the caller: %w", err)
	}
	var request engine.Request
	if err := json.Unmarshal([]byte(s.Request), &request); err != nil {
		return r, fmt.Errorf("reading the request: %w", err)
	}
	r.ID, err = h.Engine.Decide(ctx, r.By, request)
	return r, err
}
