package database

import (
	"fmt"
	"strings"
)

// sessionDefaults hold unless the URL sets them. They are set after the start of a session, since PgBouncer refuses them in it.
var sessionDefaults = map[string]string{
	// Without these, the server would for hours keep the locks of a client whose cable is cut.
	"tcp_keepalives_idle":              "60",
	"tcp_keepalives_interval":          "10",
	"client_connection_check_interval": "5s",
	// A server's own limits are meant for its applications, and would cancel an import, a migration or a restore.
	"statement_timeout":                   "0",
	"lock_timeout":                        "0",
	"transaction_timeout":                 "0",
	"idle_in_transaction_session_timeout": "0",
	"idle_session_timeout":                "0",
	// Compiling dimp's statements takes longer than running them.
	"jit": "off",
}

// DefaultsSQL sets the defaults that a URL's parameters do not. It passes over those that an older server does not have.
func DefaultsSQL(fromURL map[string]string) string {
	var rows []string
	for name, value := range sessionDefaults {
		if fromURL[name] == "" && !strings.Contains(fromURL["options"], name+"=") {
			rows = append(rows, fmt.Sprintf("('%s', '%s')", name, value))
		}
	}
	if rows == nil {
		return ""
	}
	return "select set_config(name, value, false) from (values " + strings.Join(rows, ", ") +
		") s (name, value) where current_setting(name, true) is not null"
}
