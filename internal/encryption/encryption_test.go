package encryption

import (
	"fmt"
	"strings"
	"testing"

	"filippo.io/age"
)

func TestKeysThatAgeCannotMix(t *testing.T) {
	classic, _ := age.GenerateX25519Identity()
	hybrid, _ := age.GenerateHybridIdentity()
	for keys, want := range map[string]string{
		fmt.Sprint(classic.Recipient(), ",", classic.Recipient()): "<nil>",
		fmt.Sprint(hybrid.Recipient()):                            "<nil>",
		fmt.Sprint(classic.Recipient(), ",", hybrid.Recipient()):  "cannot use together",
		classic.String(): "must be an age public key",
	} {
		if got := fmt.Sprint(Check("to", keys)); !strings.Contains(got, want) || strings.Contains(got, "SECRET") {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
