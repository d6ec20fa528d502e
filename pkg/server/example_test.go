package server_test

import (
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/drover/drover/pkg/server"
)

func Example() {
	mux := http.NewServeMux()
	mux.Handle("/eks/", http.StripPrefix("/eks", server.New(server.Options{})))

	body := `{"config": {"name": "shop", "cloud_credential_id": "cattle-global-data:cc-abcde", "kubernetes_version": "1.33",
		"node_groups": [{"name": "web", "disk_size": "large"}]}}`
	response := httptest.NewRecorder()
	mux.ServeHTTP(response, httptest.NewRequest(http.MethodPost, "/eks/v1/validate", strings.NewReader(body)))

	var responseBody struct {
		Diagnostics []struct{ Code, Pointer string }
	}
	if err := json.NewDecoder(response.Body).Decode(&responseBody); err != nil {
		log.Fatal(err)
	}
	fmt.Println(response.Code, responseBody.Diagnostics)
	// Output: 200 [{wrong-type /node_groups/0/disk_size}]
}
