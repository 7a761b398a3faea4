// Command functions compiles every Lambda function into a folder, for a deployment archive. Run it in the repository's root.
package main

import (
	"context"
	"log"
	"os"

	"offtrail/infra/bundle"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: functions FOLDER")
	}
	functions, err := os.ReadDir("functions")
	if err != nil {
		log.Fatal(err)
	}
	for _, function := range functions {
		if err := bundle.Compile(context.Background(), function.Name(), os.Args[1]); err != nil {
			log.Fatal(err)
		}
	}
}
