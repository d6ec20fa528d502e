package awsrules

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/textproto"
	"strings"
)

// CheckMultipart checks that text is a MIME multipart document, the format in which EKS merges
// user data with its own.
func CheckMultipart(text string) Violations {
	if _, err := parseMultipart(text); err != nil {
		return errorf(codeUserData, "%v", err)
	}
	return nil
}

// mimePart is a top-level part of a multipart document.
type mimePart struct {
	// number starts at 1.
	number    int
	mediaType string
	body      string
	// isEncoded is true if body has a transfer encoding such as base64.
	isEncoded bool
}

type mimeDocument struct {
	parts []mimePart
	// hasEpilogue is true if there is text after the closing delimiter.
	hasEpilogue bool
}

// parseMultipart returns the parts of text. The standard parsers' errors quote the input, so none
// is wrapped.
func parseMultipart(text string) (mimeDocument, error) {
	body := bufio.NewReader(strings.NewReader(text))
	header, err := textproto.NewReader(body).ReadMIMEHeader()
	if err != nil {
		return mimeDocument{}, errors.New("expected the user data to start with unindented MIME headers, followed by an empty line")
	}
	mediaType, params, err := mime.ParseMediaType(header.Get("Content-Type"))
	if err != nil || mediaType != "multipart/mixed" || params["boundary"] == "" {
		return mimeDocument{}, errors.New(`expected the header Content-Type: multipart/mixed; boundary="B" before the first empty line of the user data`)
	}
	reader := multipart.NewReader(body, params["boundary"])
	var parts []mimePart
	for {
		part := mimePart{number: len(parts) + 1}
		rawPart, err := reader.NextRawPart()
		// Only a bare EOF is the closing delimiter. A wrapped one is a truncated document.
		if errors.Is(err, io.EOF) && errors.Unwrap(err) == nil && len(parts) > 0 {
			if _, epilogue, isClosed := strings.Cut(text, "\n--"+params["boundary"]+"--"); isClosed {
				return mimeDocument{parts, strings.TrimSpace(epilogue) != ""}, nil
			}
		}
		if err != nil {
			return mimeDocument{}, fmt.Errorf("part %d of the user data is missing or malformed: expected a line --BOUNDARY, the part's headers and an empty line", part.number)
		}
		if contentType := rawPart.Header.Get("Content-Type"); contentType != "" {
			if part.mediaType, _, err = mime.ParseMediaType(contentType); err != nil {
				return mimeDocument{}, fmt.Errorf("part %d of the user data has a malformed Content-Type: expected one such as text/x-shellscript", part.number)
			}
		}
		content, err := io.ReadAll(rawPart)
		if err != nil {
			return mimeDocument{}, fmt.Errorf("part %d of the user data is not terminated: expected a last line --BOUNDARY--", part.number)
		}
		encoding := strings.ToLower(rawPart.Header.Get("Content-Transfer-Encoding"))
		part.body, part.isEncoded = string(content), encoding == "base64" || encoding == "quoted-printable"
		parts = append(parts, part)
	}
}
