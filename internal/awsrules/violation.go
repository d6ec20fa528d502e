// Package awsrules has the one implementation of each rule that AWS, the kubelet or nodeadm applies
// to a value. Group fields, launch template contents and pools all use it.
//
// A violation is an error where AWS's documentation or a quoted error message says that the value
// fails, and a warning otherwise. A message contains a user's value verbatim or not at all, so
// that a front end can redact it, and never contains user data.
//
// Package eksconfig imports this package, so the rules take plain values.
package awsrules

// The values of the diagnostic codes that these rules report. Packages eksconfig and launchtemplate declare them.
const (
	codeArchitecture   = "architecture"
	codeConflict       = "conflict"
	codeCreateOnly     = "create-only"
	codeForbidden      = "template-forbidden"
	codeSecurityGroups = "template-security-groups"
	codeDuplicate      = "duplicate"
	codeInvalid        = "invalid"
	codeNoBootstrap    = "no-bootstrap"
	codeNoEffect       = "no-effect"
	codeOutOfRange     = "out-of-range"
	codeRequired       = "required"
	codeReserved       = "reserved"
	codeSizeOrder      = "size-order"
	codeUnrecognized   = "unrecognized"
	codeUserData       = "user-data"
	codeVersionSkew    = "version-skew"
)

// Violation is a diagnostic with a path relative to the checked value.
type Violation struct {
	IsWarning bool
	Code      string
	// Field is a field below the checked value, and Item a map key or list element. Either may be "".
	Field, Item string
	Message     string
}

// Violations is the result of a check, and nil for a valid value.
type Violations []Violation

func errorf(code, format string, args ...any) Violations {
	return Violations{{Code: code, Message: FormatMessage(format, args...)}}
}

func warnf(code, format string, args ...any) Violations {
	return errorf(code, format, args...).AsWarnings()
}

func (vs *Violations) add(more Violations) { *vs = append(*vs, more...) }

// AsWarnings changes every violation to a warning, in place, and returns vs.
func (vs Violations) AsWarnings() Violations {
	for i := range vs {
		vs[i].IsWarning = true
	}
	return vs
}

// inField prepends field to the Field of every violation.
func (vs Violations) inField(field string) Violations {
	for i := range vs {
		if vs[i].Field == "" {
			vs[i].Field = field
		} else {
			vs[i].Field = field + "." + vs[i].Field
		}
	}
	return vs
}

func (vs Violations) forItem(item string) Violations {
	for i := range vs {
		vs[i].Item = item
	}
	return vs
}

// Path is eksconfig.Path.
type Path[P any] interface {
	Child(field string) P
	WithItem(item string) P
}

// Report passes each violation of the value at path to addf, which is eksconfig.Diagnostics.Addf.
func Report[Severity, Code ~string, P Path[P]](addf func(Severity, Code, P, string, ...any), path P, violations Violations) {
	for _, violation := range violations {
		severity, violationPath := Severity("error"), path
		if violation.IsWarning {
			severity = "warning"
		}
		if violation.Field != "" {
			violationPath = violationPath.Child(violation.Field)
		}
		if violation.Item != "" {
			violationPath = violationPath.WithItem(violation.Item)
		}
		addf(severity, Code(violation.Code), violationPath, "%s", violation.Message)
	}
}

// Optional is an eksconfig.Value. A rule skips a value that is unset or unknown.
type Optional[T any] interface{ Get() (T, bool) }
