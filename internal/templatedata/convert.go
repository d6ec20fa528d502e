// Package templatedata reads, normalizes, hashes and redacts EC2's LaunchTemplateData.
package templatedata

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/drover/drover/pkg/eksconfig"
)

// FromResponse converts EC2's response type to its request type. The two share field names, and
// response-only fields are dropped. A nil response returns empty data.
func FromResponse(response *ec2types.ResponseLaunchTemplateData) (*eksconfig.TemplateData, error) {
	var data eksconfig.TemplateData
	text, err := json.Marshal(response)
	if err == nil {
		err = json.Unmarshal(text, &data)
	}
	if err != nil {
		return nil, fmt.Errorf("reading launch template data: %w", err)
	}
	return &data, nil
}

// ToRequest returns a shallow copy of data with user data in unwrapped, padded base64, as EC2 expects.
func ToRequest(data *eksconfig.TemplateData) *eksconfig.TemplateData {
	request := *data
	if text, err := UserData(data); err == nil && text != "" {
		request.UserData = new(base64.StdEncoding.EncodeToString([]byte(text)))
	}
	return &request
}

// UserData returns the decoded user data, or "". The base64 may be wrapped and may lack its padding.
func UserData(data *eksconfig.TemplateData) (string, error) {
	if data == nil || data.UserData == nil {
		return "", nil
	}
	return decodeUserData(*data.UserData)
}

func decodeUserData(encoded string) (string, error) {
	text, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(encoded), ""), "="))
	if err != nil {
		return "", errors.New("UserData is not valid base64: EC2 expects it base64-encoded")
	}
	return string(text), nil
}
