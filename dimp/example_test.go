package dimp_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func ExampleImport() {
	url, err := storetest.NewURL("template0") // any PostgreSQL URL will do
	if err != nil {
		log.Fatal(err)
	}

	result, err := dimp.Import(context.Background(), url, "../examples/first-night", dimp.Options{StoreID: "04241"})
	if err != nil {
		log.Fatal(err) // not the bundle's fault; it is safe to import it again
	}
	fmt.Println(result.Bundle, result.Status)
	for _, file := range result.Files {
		fmt.Println(file.Name, file.Applied)
	}
	// Output:
	// first-night processed
	// Tax.xml 4
	// Merchandise.xml 2
	// Store.xml 1
	// Item.xml 5
	// Pricing.xml 2
}
