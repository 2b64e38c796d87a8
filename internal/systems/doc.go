// Package systems has the tests against programs that operators run beside dimp. Run them with make test-systems.
package systems
