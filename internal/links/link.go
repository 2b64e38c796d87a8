package links

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/console/web"
)

// Link is one of the store's exchanges with another system. It is all that the
// settings, dimp serve, the console and the command line know of that exchange.
// To add one, implement Link in a folder below this one, and list it in package all.
//
// A process makes each link once, and calls its methods in this order:
//
//  1. DeclareSettings and Commands, before the command line is read.
//  2. CompleteSettings, once the settings have been read.
//  3. SetUp and then Jobs, if the command needs the database.
//  4. Mount and Serve, in dimp serve only.
type Link interface {
	// About may be called at any time.
	About() About

	// DeclareSettings adds the link's settings as flags, which fill the link's own
	// fields. Each is also a DIMP_ variable and a key of dimp.yaml.
	DeclareSettings(*pflag.FlagSet)

	// Commands returns the commands that go directly below dimp.
	Commands(*cli.Terminal) []*cobra.Command

	// CompleteSettings checks the settings, and works out those that depend on others.
	CompleteSettings(SharedSettings) error

	// SetUp gives the link its surroundings. It is called for links that are off
	// too, so it must not reach out to another system.
	SetUp(Env) error

	// Jobs returns the jobs that the settings call for.
	Jobs() []jobs.Job

	// Mount adds the link's routes to the API, and its pages to the console. The
	// page "Links" leads to /links/NAME.
	Mount(*web.Site)

	// Serve does work that cannot wait for a schedule, until ctx ends. A link
	// that has none returns nil at once. An error stops dimp serve.
	Serve(ctx context.Context) error
}

// About describes a link.
type About struct {
	// Name is one word in small letters. It is the topic of the link's settings,
	// and the end of its page's path.
	Name string
	// Title is how the page "Links" lists it. Note, if any, follows in grey.
	Title, Note string
	// Folders are those that the link keeps in the data directory. After a run as
	// root they are handed to that directory's owner.
	Folders []string
}

// SharedSettings are those of dimp's own settings that links go by.
type SharedSettings struct {
	Strict          bool
	Token           string
	TLSCert, TLSKey string
}

// Receiver is a Link to which other applications send data with a token of their
// own. Package access says what that token allows.
type Receiver interface {
	Link
	// SenderToken returns the token, which may be "", and the name of its setting.
	SenderToken() (token, setting string)
}
