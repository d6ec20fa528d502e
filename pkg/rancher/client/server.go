package client

import (
	"context"
	"errors"
)

// GetVersion returns Rancher's version, such as v2.15.0. It is requested once.
func (c *Client) GetVersion(ctx context.Context) (string, error) {
	if cached := c.version.Load(); cached != nil {
		return *cached, nil
	}
	var response struct{ Version string }
	if err := c.getJSON(ctx, "/rancherversion", &response); err != nil {
		return "", err
	}
	c.version.Store(&response.Version)
	return response.Version, nil
}

// SupportsField reports whether the server knows a key of eksConfig. /v3 silently drops the others.
func (c *Client) SupportsField(ctx context.Context, key string) (bool, error) {
	var schema struct{ ResourceFields map[string]struct{} }
	err := c.getJSON(ctx, "/v3/schemas/eksClusterConfigSpec", &schema)
	_, ok := schema.ResourceFields[key]
	return ok, err
}

// GetUserID returns the id of the token's user.
func (c *Client) GetUserID(ctx context.Context) (string, error) {
	var users struct{ Data []struct{ ID string } }
	if err := c.getJSON(ctx, "/v3/users?me=true", &users); err != nil {
		return "", err
	}
	if len(users.Data) != 1 {
		return "", errors.New("expected one user from /v3/users?me=true")
	}
	return users.Data[0].ID, nil
}
