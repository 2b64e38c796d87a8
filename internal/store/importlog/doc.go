// Package importlog reads and writes the log of imports: their files, statuses,
// messages, rejects and progress. It also says which import must wait for which.
package importlog
