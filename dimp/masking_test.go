package dimp_test

import (
	"testing"

	"github.com/dimp/dimp/migrations"
)

func TestUpgradeMasksTheKeysInTheLog(t *testing.T) {
	t.Parallel()
	const (
		key     = "select key from dimp.import_message where message = 'UPD of an unknown customer was skipped'"
		orphans = "new orphans: employees in an unknown store: 2, such as "
	)
	s := releasedStore(t)
	s.Exec("insert into dimp.import_message values (1, null, true, 2, 0, '', '" + orphans + "E1, which names 00008', 1)")
	s.Expect(key, "2")
	if err := migrations.Apply(t.Context(), s.Conn); err != nil {
		t.Fatal(err)
	}
	s.Expect(key, "•••")
	s.Expect("select message from dimp.import_message where message like 'new orphans%'", orphans+"•••, which names 00008")
}
