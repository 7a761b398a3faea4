package ledger

// Every topic is named here, and the names are part of the format.
// The package that owns a topic declares it once more, with the type of its notes.
//
// A topic may go on after a #: with what it is about or, if every account writes to it, with one of 16 shards.
// A position is a time and a change's id.

// Of the ledger as a whole.
const (
	// Status has the format, the rules and configs behind the conclusions, and how far an upgrade or a rejudge has got.
	Status = "status"
	// Configs has the config that judges the ledger now and, by time, each earlier one.
	Configs = "config"
	// Tasks has the revisions that are not finished, and how far each has got.
	Tasks = "chores"
	// LogsRead has a mark for each folder: digests of the logs in it that were read to the end.
	LogsRead = "marks"
	// Loading has the loads that have not ended.
	Loading = "loading"
	// Coverage has, by place and year, the days on which an account or a cluster was seen.
	Coverage = "covered"
)

// Of resources.
const (
	// Resources lists the subjects that the ledger knows of.
	Resources = "resources"
	// Heads has a subject's latest values and open drift, and when each field was last touched.
	Heads = "head"
	// Moments has, by time, what was done to a subject and the values that it had just before.
	Moments = "moments"
	// Timelines has the earlier times at which a field was touched.
	Timelines = "timeline"
	// Drifted lists the subjects that have, or have had, drift.
	Drifted = "drifted"
	// Parts lists what a cluster or a namespace holds.
	Parts = "parts"
	// Deletions has the changes that deleted a cluster or a namespace.
	Deletions = "deletions"
	// Ties has what depends on a resource, or the name behind an id; and, by position, the changes that looked this up.
	Ties = "ties"
	// Namesakes has where the clusters of one name are and, by position, the changes that know only the name.
	Namesakes = "namesakes"
)

// Of changes and decisions.
const (
	// Uses has, by hour and session, that an access key or an address made changes, or that they concerned a second resource.
	Uses = "uses"
	// Resolved has the decisions that reviewed a change, or closed its drift.
	Resolved = "resolved"
	// Granted has every exception.
	Granted = "granted"
	// Exceptions is a copy of those that end last, since every change must read them.
	Exceptions = "exceptions"
	// Owned has the acknowledgements that own drift until a time.
	Owned = "owned"
	// Versions has the first use of an unapproved version in a group of accounts.
	Versions = "version"
)

// Of sessions and stack operations.
const (
	// TraceRecords has, by position, the redacted record of each.
	TraceRecords = "traced"
	// AccessKeys has who was granted the session with a key and, by position, the changes that await that.
	AccessKeys = "key"
	// Sessions has the same for a session that is known by its ARN and its start.
	Sessions = "session"
	// StackTraces has the changes that await a stack operation in an account.
	StackTraces = "stacks"
	// Operations has an account's stack operations, by position.
	Operations = "operations"
	// StackAccounts lists the accounts that have any.
	StackAccounts = "stack-accounts"
	// Stacks has the operations on one stack.
	Stacks = "stack"
	// ChangeSets has the operations on one change set.
	ChangeSets = "change-set"
	// Executed has the execution of a change set that did not name its stack.
	Executed = "executed"
)

// Of scans.
const (
	// Scopes lists each kind, in each place, that has been scanned.
	Scopes = "scopes"
	// Scans has a scope's first and last scan and, by position, each one.
	Scans = "scans"
	// Listed has a page of a scan, by digest.
	Listed = "listed"
	// Seen has one resource's content, by digest.
	Seen = "seen"
	// Scanning has how far the scan function has got.
	Scanning = "scanning"
	// Accounts has the organization's accounts, with their names.
	Accounts = "accounts"
	// Unjudged has the scans that are stored and not yet judged.
	Unjudged = "unjudged"
	// FirstScans has when each place was first scanned.
	FirstScans = "first-scan"
)

// Of alerts and of a deployment's own work.
const (
	// Outbox has the alerts that are not yet published.
	Outbox = "outbox"
	// Unweighed has the live changes by hand, until sweep has asked what access they opened.
	Unweighed = "unweighed"
	// Bursts paces the alerts of a session. Its notes expire.
	Bursts = "burst"
	// Criticals paces the gravest alerts about a subject. Its notes expire.
	Criticals = "critical"
	// Schedule has when a periodic job last ran.
	Schedule = "schedule"
	// Problems has when a lasting problem was last told of.
	Problems = "findings"
	// Heartbeats has each site's last one.
	Heartbeats = "pulses"
	// Resumed has the gaps that a heartbeat ended.
	Resumed = "resumed"
	// Unheard has since when the first heartbeat has been awaited.
	Unheard = "unheard"
	// Checkpoints has how far a log has been compared with the ledger.
	Checkpoints = "checkpoint"
	// Round has how far the visiting of other accounts has got.
	Round = "round"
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
