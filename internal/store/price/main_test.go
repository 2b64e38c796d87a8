package price

import (
	"os"
	"testing"

	"github.com/dimp/dimp/internal/testkit/seeded"
)

func TestMain(m *testing.M) {
	seeded.Fix()
	os.Exit(m.Run())
}
