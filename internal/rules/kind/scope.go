package kind

import "offtrail/internal/model/config"

// Scope names the few resources that are watched in services that otherwise are not.
type Scope struct {
	// Own has the names and ids of offtrail's parts that do not start with its prefix.
	Own []string
	// Secrets has the names or ARNs of the secrets that the config declares.
	Secrets []string
	// Watch has the calls that the config adds, and Unwatched the families that it leaves out.
	Watch     config.Watches
	Unwatched []config.Family
	// Stored says that the record was once taken, and so still is.
	Stored bool
}

// Everything is the scope in which a stored record is read again.
var Everything = Scope{Own: []string{"*"}, Secrets: []string{"*"}, Stored: true}
