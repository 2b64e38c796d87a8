package database

// The keys of dimp's advisory locks. Each starts with "dimp" in ASCII, or as much
// of it as fits. They must never change: during an upgrade, two releases may share a database.

// These are whole keys.
const (
	ImportLock    = 0x64696d70_01 // one import, undo or restore at a time
	MigrationLock = 0x64696d70_02
	AlarmLock     = 0x64696d70_05 // so that one cause raises one alarm
	NameIndexLock = 0x64696d70_06 // one build of the index of items' names
)

// These are first halves. The second half is the hash of a name, or 0.
const (
	JobLock     = 0x64696d03 // a job never overlaps itself
	ServingLock = 0x64696d04 // shared by all servers, to show that one is up
	LinkLock    = 0x64696d07 // a piece of a link's work
)

// TillLock is SQL for the key that guards changes to the role till.
const TillLock = "hashtext('dimp.till')"
