package nodeconfig

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/textproto"
	"strings"
)

const (
	// emptyDocument receives the generated parts if there is no user data.
	emptyDocument = "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"drover\"\n\n--drover--\n"
	markerHeader  = "X-Drover-Part"
)

// The errors of the standard parsers quote their input, so none is wrapped.
var (
	errNoDelimiter = errors.New("expected a MIME multipart document with a line --BOUNDARY before each part")
	errMissingPart = errors.New("the user data lacks a part that drover generated")
)

// Part is a generated part of a MIME multipart document.
type Part struct {
	ContentType string
	// marker, unless "", is written as a header that identifies the part.
	marker string
	Body   string
}

// InsertParts returns document with parts before its own, and all of its bytes unchanged. A
// document of "" is an empty one. Nesting document is not possible, because nodeadm reads only
// top-level parts.
func InsertParts(document string, parts ...Part) (string, error) {
	document = cmp.Or(document, emptyDocument)
	first, err := findFirstDelimiter(document)
	if err != nil {
		return "", err
	}
	var encoded strings.Builder
	for _, part := range parts {
		if strings.Contains("\n"+part.Body, "\n--"+first.boundary) {
			return "", errors.New("the user data's boundary occurs in a part that drover generates: use another boundary")
		}
		encoded.WriteString(first.encodePart(part))
	}
	return document[:first.offset] + encoded.String() + document[first.offset:], nil
}

// RemoveParts is the inverse of [InsertParts] with count parts. It ignores whether the final
// newline of document was trimmed, as Rancher does.
func RemoveParts(document string, count int) (rest string, removed []Part, err error) {
	first, err := findFirstDelimiter(document)
	if err != nil {
		return "", nil, err
	}
	rest = document[first.offset:]
	for reader := multipart.NewReader(strings.NewReader(rest), first.boundary); len(removed) < count; {
		raw, err := reader.NextRawPart()
		if err != nil {
			return "", nil, errMissingPart
		}
		body, err := io.ReadAll(raw)
		part := Part{ContentType: raw.Header.Get("Content-Type"), marker: raw.Header.Get(markerHeader), Body: string(body)}
		var isGenerated bool
		if rest, isGenerated = strings.CutPrefix(rest, first.encodePart(part)); err != nil || !isGenerated {
			return "", nil, errMissingPart
		}
		removed = append(removed, part)
	}
	if rest = document[:first.offset] + rest; strings.TrimSpace(rest) == strings.TrimSpace(emptyDocument) {
		return "", removed, nil
	}
	return rest, removed, nil
}

// delimiter is the line that opens the first part of a document, or closes an empty document.
type delimiter struct {
	offset            int
	boundary, newline string
}

func findFirstDelimiter(document string) (delimiter, error) {
	header, _ := textproto.NewReader(bufio.NewReader(strings.NewReader(document))).ReadMIMEHeader()
	_, params, _ := mime.ParseMediaType(header.Get("Content-Type")) // Either error leaves no boundary.
	d := delimiter{boundary: params["boundary"], newline: "\n"}
	isInBody := false
	for line := range strings.Lines(document) {
		content := strings.TrimRight(line, "\r\n")
		if trimmed := strings.TrimRight(content, " \t"); isInBody && d.boundary != "" && (trimmed == "--"+d.boundary || trimmed == "--"+d.boundary+"--") {
			if strings.HasSuffix(line, "\r\n") {
				d.newline = "\r\n"
			}
			return d, nil
		}
		isInBody = isInBody || content == ""
		d.offset += len(line)
	}
	return delimiter{}, errNoDelimiter
}

// encodePart returns part with the document's boundary and line ending. Readers expect all
// delimiters to end alike, and multipart.Writer supports only CRLF and a subset of the boundaries
// that they accept.
func (d delimiter) encodePart(part Part) string {
	header := textproto.MIMEHeader{"Content-Type": {part.ContentType}}
	if part.marker != "" {
		header.Set(markerHeader, part.marker)
	}
	var opening strings.Builder
	writer := multipart.NewWriter(&opening)
	_, _ = writer.CreatePart(header) // A strings.Builder returns no error.
	return strings.NewReplacer(writer.Boundary(), d.boundary, "\r\n", d.newline).Replace(opening.String()) + part.Body + d.newline
}
