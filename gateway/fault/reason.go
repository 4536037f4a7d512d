package fault

import "net/http"

// Reason is a kind of error. A2A routes send it as X-Portico-Error.
type Reason string

// The reasons are part of the public contract.
const (
	InvalidInput           Reason = "INVALID_INPUT"
	Conflict               Reason = "CONFLICT"
	Stale                  Reason = "PRECONDITION_FAILED"
	Unauthenticated        Reason = "UNAUTHENTICATED"
	ScopeMissing           Reason = "SCOPE_MISSING"
	PermissionDenied       Reason = "PERMISSION_DENIED"
	NotFound               Reason = "NOT_FOUND"
	AgentInactive          Reason = "AGENT_INACTIVE"
	ConnectionAuthRequired Reason = "CONNECTION_AUTH_REQUIRED"
	GuardrailBlocked       Reason = "GUARDRAIL_BLOCKED"
	TooLarge               Reason = "TOO_LARGE"
	RateLimited            Reason = "RATE_LIMITED"
	CredentialUnavailable  Reason = "CREDENTIAL_UNAVAILABLE"
	AddressBlocked         Reason = "ADDRESS_BLOCKED"
	RelayOffline           Reason = "RELAY_OFFLINE"
	AgentUnreachable       Reason = "AGENT_UNREACHABLE"
	AgentBadResponse       Reason = "AGENT_BAD_RESPONSE"
	Overloaded             Reason = "OVERLOADED"
	GuardrailUnavailable   Reason = "GUARDRAIL_UNAVAILABLE"
	StorageUnavailable     Reason = "STORAGE_UNAVAILABLE"
	AgentTimeout           Reason = "AGENT_TIMEOUT"
	LoopDetected           Reason = "LOOP_DETECTED"
	Internal               Reason = "INTERNAL"
)

// Status is the HTTP status that goes with the reason.
func (r Reason) Status() int {
	switch r {
	case InvalidInput:
		return http.StatusUnprocessableEntity
	case Conflict:
		return http.StatusConflict
	case Stale:
		return http.StatusPreconditionFailed
	case Unauthenticated:
		return http.StatusUnauthorized
	case ScopeMissing, PermissionDenied, ConnectionAuthRequired, GuardrailBlocked:
		return http.StatusForbidden
	case NotFound:
		return http.StatusNotFound
	case AgentInactive:
		return http.StatusBadRequest
	case TooLarge:
		return http.StatusRequestEntityTooLarge
	case RateLimited:
		return http.StatusTooManyRequests
	case CredentialUnavailable, AddressBlocked, RelayOffline, AgentUnreachable, AgentBadResponse:
		return http.StatusBadGateway
	case Overloaded, GuardrailUnavailable, StorageUnavailable:
		return http.StatusServiceUnavailable
	case AgentTimeout:
		return http.StatusGatewayTimeout
	case LoopDetected:
		return http.StatusLoopDetected
	default:
		return http.StatusInternalServerError
	}
}
