package live

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"offtrail/internal/model/bounded"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/rules/survey"
	"offtrail/internal/source"
)

const wanted = "give the JSON or YAML of 'aws iam get-account-authorization-details', of one of 'aws eks describe-…', or of 'kubectl get'"

// maxListing is several times the largest that IAM or kubectl can comfortably make.
const maxListing bounded.MiB = 512

// ReadAnswers gives a survey what the AWS CLI or kubectl printed. The file may be compressed, or an archive of such files.
func ReadAnswers(into *survey.Survey, name string, file io.Reader) error {
	var problems []error
	reader := source.Reader{
		Problem: func(err error) { problems = append(problems, err) },
		Text: func(plain io.Reader) error {
			content, err := maxListing.ReadAll("it", plain)
			if err != nil {
				return err
			}
			if trimmed := bytes.TrimSpace(content); len(trimmed) == 0 || trimmed[0] == '{' || trimmed[0] == '[' {
				return readJSON(into, content)
			}
			return readYAML(into, string(content))
		},
	}
	reader.Read(name, file)
	return errors.Join(problems...)
}

func readYAML(into *survey.Survey, file string) error {
	documents, err := bounded.YAMLToJSON(file)
	if err != nil {
		return fmt.Errorf("this is not JSON, nor YAML (%w); %s", err, wanted)
	}
	for i, document := range documents {
		if document == "null" { // A separator may come last.
			continue
		}
		if err := add(into, document); err != nil {
			return fmt.Errorf("document %d: %w", i+1, err)
		}
	}
	return nil
}

func add(into *survey.Survey, answer string) error {
	err := into.Add(laxjson.Parse(answer))
	if errors.Is(err, survey.ErrUnknownAnswer) {
		return fmt.Errorf("%w; %s", err, wanted)
	}
	return err
}

func readJSON(into *survey.Survey, file []byte) error {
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
		if err := add(into, string(answer)); err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
	}
}
