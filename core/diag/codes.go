package diag

// The codes of the workflow check.
const (
	InvalidDocument      = "invalid_document"
	DuplicateStep        = "duplicate_step"
	UnknownCapability    = "unknown_capability"
	AmbiguousCapability  = "ambiguous_capability"
	UnknownWorkflow      = "unknown_workflow"
	UnknownDeployment    = "unknown_deployment"
	UnknownStep          = "unknown_step"
	UnknownOutcome       = "unknown_outcome"
	OutcomeUnrouted      = "outcome_unrouted"
	NoExit               = "no_exit"
	ExpressionSyntax     = "expression_syntax"
	CodeSyntax           = "code_syntax"
	UnknownField         = "unknown_field"
	MissingInput         = "missing_input"
	TypeMismatch         = "type_mismatch"
	InvalidValue         = "invalid_value"
	StepNotReached       = "step_not_reached"
	StateConflict        = "state_conflict"
	MaybeMissing         = "maybe_missing"
	UnescapedAddress     = "unescaped_address"
	UnreachableStep      = "unreachable_step"
	IgnoredOutcome       = "ignored_outcome"
	LinkUnused           = "link_unused"
	LiteralReference     = "literal_reference"
	PagesUnread          = "pages_unread"
	PersistRepeatsEffect = "persist_repeats_effect"
	RetryRepeatsEffect   = "retry_repeats_effect"
	UndoneOutput         = "undone_output"
	UndoneTwice          = "undone_twice"
)

// SettingRemoved is the code of the warning that a trigger or a source had a setting which its replacement leaves out.
const SettingRemoved = "setting_removed"

// MockUnused is the code of draft.test's warning of a mock that no step has taken.
const MockUnused = "mock_unused"

// ReplayOutdated is the code of draft.test's warning that it has replayed the failure of a call whose input has changed.
const ReplayOutdated = "replay_outdated"

// NotReproduced is the code of run.export's warning that its test doesn't repeat the run.
const NotReproduced = "not_reproduced"

// NewerVersion is the code of a warning that a rerun, or the parent of a subworkflow, doesn't use the later version.
const NewerVersion = "newer_version"

// NoServer is the code of a warning that no server is running to fire a schedule.
const NoServer = "no_server"

// CapabilityUnsupported is the code of a warning that a step uses a capability which wf can't call.
const CapabilityUnsupported = "capability_unsupported"

// The codes of a deployment's check, and of sources.
const (
	SourceChanged     = "source_changed"
	SourceEdited      = "source_edited"
	SourceDrift       = "source_drift"
	BindingMissing    = "binding_missing"
	BindingUnused     = "binding_unused"
	SourceUnavailable = "source_unavailable"
	CapabilityMissing = "capability_missing"
	AuthMissing       = "auth_missing"
	SchemaRelaxed     = "schema_relaxed"
	InvalidConfig     = "invalid_config"
)
