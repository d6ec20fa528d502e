package eksconfig

// The codes of problems in reading input files.
const (
	// A file cannot be opened, or is not UTF-8 or UTF-16 text.
	CodeUnreadable Code = "unreadable"
	// A file is not valid YAML, JSON or HCL.
	CodeSyntax Code = "syntax"
	// The input exceeds a limit on size, nesting, expansion or evaluation.
	CodeTooLarge Code = "too-large"
	// The input contains no EKS cluster, or not the expected kind of object.
	CodeNoCluster Code = "no-cluster"
	// The input contains several clusters, and the selection does not match exactly one.
	CodeWhichCluster Code = "which-cluster"
	// The input is one page of a longer list of clusters.
	CodePartialList Code = "partial-list"
)

// The codes of problems in Terraform input.
const (
	// A Terraform expression or block has an error that Terraform also reports.
	CodeExpression Code = "expression"
	// A Terraform variable is not declared, or its value does not match its type.
	CodeVariable Code = "variable"
	// The rancher2 provider does not have this argument, or does not send the configured value.
	CodeRancher2 Code = "rancher2"
	// A heredoc has CRLF line endings, which Terraform sends as part of the string.
	CodeLineEnds Code = "line-ends"
	// Terraform will or may destroy or replace the cluster.
	CodeClusterDestroyed Code = "cluster-destroyed"
)
