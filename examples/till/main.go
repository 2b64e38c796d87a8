// Command till is a small till. It reads a code from each line of its input, and prints what that rings up.
//
//	PGPASSWORD=… go run ./examples/till 'postgres://till@127.0.0.1:5433/postgres' 04241
//
// It shows how to cache answers without ever charging an old price. docs/tills.md explains the functions that it calls.
package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"time"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: till DATABASE_URL STORE_ID")
	}
	ctx := context.Background()
	till, err := Open(ctx, os.Args[1], os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	// A till that cannot hear of changes must not trust its cache. A real one would connect again.
	go func() { log.Fatal(till.Follow(ctx)) }()

	scanner := bufio.NewScanner(os.Stdin)
	for scanner.Scan() {
		lines, err := till.Scan(ctx, scanner.Text(), time.Now())
		if err != nil {
			log.Fatal(err)
		}
		if len(lines) == 0 {
			fmt.Println("not found")
		}
		for _, line := range lines {
			fmt.Printf("%q %q: %s for %s\n", line.ItemID, line.Name, line.Quantity, line.Amount)
		}
	}
	if err := scanner.Err(); err != nil {
		log.Fatal(err)
	}
}
