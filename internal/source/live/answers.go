package live

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"offtrail/internal/model/laxjson"
	"offtrail/internal/rules/survey"
)

const wanted = "give the JSON of 'aws iam get-account-authorization-details', of one of 'aws eks describe-…', or of 'kubectl get -o json'"

// ReadAnswers gives a survey each JSON document of a file that the AWS CLI or kubectl printed.
func ReadAnswers(into *survey.Survey, file []byte) error {
	file, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(file))
	line, counted := 1, 0
	for read := 0; ; read++ {
		start := len(file) - len(bytes.TrimLeft(file[decoder.InputOffset():], " \t\r\n"))
		line, counted = line+bytes.Count(file[counted:start], []byte("\n")), start
		var answer json.RawMessage
		switch err := decoder.Decode(&answer); {
		case errors.Is(err, io.EOF) && read > 0:
			return nil
		case errors.Is(err, io.EOF):
			return errors.New("it is empty; " + wanted)
		case errors.Is(err, io.ErrUnexpectedEOF):
			return fmt.Errorf("line %d: the answer that starts here is cut short; print it again", line)
		case err != nil:
			return fmt.Errorf("line %d: what starts here is not JSON (%w); %s", line, err, wanted)
		}
		if err := into.Add(laxjson.Parse(string(answer))); errors.Is(err, survey.ErrUnknownAnswer) {
			return fmt.Errorf("line %d: %w; %s", line, err, wanted)
		} else if err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
	}
}
