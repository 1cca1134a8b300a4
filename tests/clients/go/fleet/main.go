// What the manual's dashboard asks of a live server that has the example's Cluster.
package main

import (
	"context"
	"log"
	"os"

	"example/client"
)

func main() {
	config := client.NewConfiguration()
	config.Servers = client.ServerConfigurations{{URL: os.Getenv("CAPI_CHECK_URL")}}
	api := client.NewAPIClient(config).ClustersAPI
	ctx := context.WithValue(context.Background(), client.ContextAccessToken, os.Getenv("CAPI_CHECK_TOKEN"))

	list := api.ListClusters(ctx).Namespace("retail").Verdict([]client.Verdict{client.VERDICT_HELD, client.VERDICT_ROLLING})
	page, response, err := list.Execute()
	if err != nil || len(page.Items) != 1 || page.Items[0].Reason.Code != "version-changed" {
		log.Fatalf("the list is %+v: %v", page, err)
	}
	if _, again, _ := list.IfNoneMatch(response.Header.Get("ETag")).Execute(); again == nil || again.StatusCode != 304 {
		log.Fatalf("asking again gave %+v", again)
	}

	fleet, _, err := api.FleetTotals(ctx).Namespace("retail").Execute()
	if err != nil || fleet.Totals.Verdicts.Rolling != 1 {
		log.Fatalf("the totals are %+v: %v", fleet, err)
	}
}
