package lab

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// Store writes an encoded object straight to etcd, under a key such as "pods/shop/cart". The API
// server serves it like any other, status included, for a tenth of the work of creating it.
func (c *Cluster) Store(ctx context.Context, key string, value []byte) error {
	return c.callEtcd(ctx, "put", key, value)
}

// Erase deletes an object straight from etcd.
func (c *Cluster) Erase(ctx context.Context, key string) error {
	return c.callEtcd(ctx, "deleterange", key, nil)
}

func (c *Cluster) callEtcd(ctx context.Context, method, key string, value []byte) error {
	body, err := json.Marshal(struct {
		Key   []byte `json:"key"`
		Value []byte `json:"value,omitempty"`
	}{[]byte("/registry/" + key), value})
	if err != nil {
		return fmt.Errorf("encode %s: %w", key, err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+loopback(c.etcdPort)+"/v3/kv/"+method, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return fmt.Errorf("%s %s: %w", method, key, err)
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s %s: %s: %s", method, key, response.Status, reply)
	}
	return err
}
