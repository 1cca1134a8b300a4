// The manual's requests that need no cluster.
package main

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"strings"

	"example/client"
)

func example(name string) string {
	text, err := os.ReadFile(filepath.Join(os.Getenv("EXAMPLES_DIR"), name))
	if err != nil {
		log.Fatal(err)
	}
	return string(text)
}

func main() {
	config := client.NewConfiguration()
	config.Servers = client.ServerConfigurations{{URL: os.Getenv("CAPI_CHECK_URL")}}
	api, ctx := client.NewAPIClient(config), context.Background()
	before := example("class.yaml") + "---\n" + example("cluster.yaml")
	after := strings.Replace(before, "value: small", "value: large", 1)

	options := client.NewOptions()
	options.SetCapiVersion("v1.13")
	options.SetServerSide(true)
	request := client.CheckRequest{
		Files:   []client.InputFile{{Name: "clusters/shop.yaml", Content: after}},
		Base:    []client.InputFile{{Name: "clusters/shop.yaml", Content: before}},
		Options: options,
	}
	report, _, err := api.ChecksAPI.Plan(ctx).CheckRequest(request).MaxReplace("0").Execute()
	if err != nil {
		log.Fatal(err)
	}
	if report.Summary.Replace != 3 || !report.Gates[0].Crossed || report.Machines[0].Action != client.ACTION_REPLACE {
		log.Fatalf("the plan is %+v", report)
	}

	_, response, err := api.ChecksAPI.Validate(ctx).CheckRequest(client.CheckRequest{}).Execute()
	if err == nil || response == nil || response.StatusCode != 422 {
		log.Fatalf("an empty request gave %v", err)
	}
}
