package ledger

// Every topic is named here. The names are part of the format, and docs/ledger.md says what each holds.
// The package that owns a topic declares it once more, with the type of its notes.

// Of the ledger as a whole.
const (
	Status  = "status"
	Configs = "config"
	Tasks   = "chores"
	// LogsRead says which logs have been read, and Loading which loads have not ended.
	LogsRead = "marks"
	Loading  = "loading"
	Coverage = "covered"
)

// Of resources.
const (
	Resources = "resources"
	Heads     = "head"
	Moments   = "moments"
	Timelines = "timeline"
	Drifted   = "drifted"
	Parts     = "parts"
	Deletions = "deletions"
	Ties      = "ties"
	Namesakes = "namesakes"
)

// Of changes and decisions.
const (
	Uses       = "uses"
	Resolved   = "resolved"
	Exceptions = "exceptions"
	Granted    = "granted"

	Owned    = "owned"
	Versions = "version"
)

// Of sessions and stack operations.
const (
	TraceRecords  = "traced"
	AccessKeys    = "key"
	Sessions      = "session"
	StackTraces   = "stacks"
	Operations    = "operations"
	StackAccounts = "stack-accounts"
	Stacks        = "stack"
	ChangeSets    = "change-set"
	Executed      = "executed"
)

// Of scans.
const (
	Scopes   = "scopes"
	Scans    = "scans"
	Listed   = "listed"
	Seen     = "seen"
	Scanning = "scanning"

	Accounts = "accounts"
	// Unjudged has the scans that are stored and not yet judged, and FirstScans when each place was first scanned.
	Unjudged   = "unjudged"
	FirstScans = "first-scan"
)

// Of alerts and of a deployment's own work.
const (
	Outbox      = "outbox"
	Unweighed   = "unweighed"
	Bursts      = "burst"
	Criticals   = "critical"
	Schedule    = "schedule"
	Problems    = "findings"
	Heartbeats  = "pulses"
	Resumed     = "resumed"
	Unheard     = "unheard"
	Checkpoints = "checkpoint"
	Round       = "round"
)

// What only earlier formats have. An upgrade removes it.
const (
	Format1Drifted = "drift"
	Format1History = "history"
	Format2Passes  = "bookmark"
)

// Pieces has the parts of the notes that are too large for one of DynamoDB's items.
const Pieces = "pieces"

// Evidence is a topic that holds something which could not be worked out again.
type Evidence struct {
	Topic, What string
	// Fixed says that a note never changes. OnlyNamed and OnlyOwn leave out the topic's other notes, which are bookkeeping.
	Fixed, OnlyNamed, OnlyOwn bool
}

// EvidenceTopics lists them. The changes are evidence too.
var EvidenceTopics = []Evidence{
	{Topic: TraceRecords, What: "the record of a session or a stack operation", Fixed: true},
	{Topic: AccessKeys, What: "a session", OnlyOwn: true},
	{Topic: Sessions, What: "a session", OnlyOwn: true},
	{Topic: Operations, What: "a stack operation"},
	{Topic: ChangeSets, What: "a change set"},
	{Topic: Scans, What: "a scan", Fixed: true, OnlyNamed: true},
	{Topic: Listed, What: "a page of a scan", Fixed: true},
	{Topic: Seen, What: "a resource as a scan saw it", Fixed: true},
	{Topic: Resolved, What: "the decisions on a change"},
	{Topic: Granted, What: "an exception"},
	{Topic: Configs, What: "a config"},
	{Topic: Coverage, What: "the days on which a place was seen"},
	{Topic: Resumed, What: "a gap in heartbeats"},
}
