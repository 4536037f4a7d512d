package limit

import "portico/gateway/fault"

const maxRate = 1_000_000_000

// Rate bounds each caller's calls to one agent. The zero value is no limit.
type Rate struct {
	PerMinute int `json:"perMinute,omitempty" doc:"Calls a minute for each caller. 0 is no limit."`
	Burst     int `json:"burst,omitempty" doc:"Calls that may come at once. Default: perMinute."`
}

// Check refuses a limit that makes no sense, blaming the field rateLimit.
func (l Rate) Check() error {
	switch {
	case l.PerMinute < 0 || l.PerMinute > maxRate:
		return fault.Invalid("rateLimit.perMinute", "Enter a number of calls from 1 to %d, or 0 for no limit.", maxRate)
	case l.Burst < 0 || l.Burst > maxRate:
		return fault.Invalid("rateLimit.burst", "Enter a number of calls from 1 to %d, or 0 for a minute's worth.", maxRate)
	case l.PerMinute == 0 && l.Burst > 0:
		return fault.Invalid("rateLimit.perMinute", "A burst needs a number of calls a minute to go with it.")
	}
	return nil
}
