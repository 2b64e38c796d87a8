package links

import "github.com/dimp/dimp/internal/store/erasure"

// HoldersOfPeople returns the links that store customers or employees. Such a link
// implements erasure.Holder, whose methods may be called before SetUp.
func HoldersOfPeople(all []Link) (holders []erasure.Holder) {
	for _, link := range all {
		if holder, holdsPeople := link.(erasure.Holder); holdsPeople {
			holders = append(holders, holder)
		}
	}
	return holders
}
