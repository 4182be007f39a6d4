package manifest

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// scalarValue reads a scalar as kubectl does: by YAML 1.1, then through JSON.
func scalarValue(node *yaml.Node) (any, error) {
	value, err := scalar(node)
	switch number := value.(type) {
	case uint64:
		return float64(number), nil
	case float64:
		if math.IsInf(number, 0) || math.IsNaN(number) {
			return nil, errors.New("infinity and NaN are not valid in an object; quote the value")
		}
		// JSON writes 1.0 as 1, which is read back as an integer.
		if whole, err := strconv.ParseInt(strconv.FormatFloat(number, 'f', -1, 64), 10, 64); err == nil {
			return whole, nil
		}
	}
	return value, err
}

// scalarKey spells a key as kubectl does, so that "on" becomes "true".
func scalarKey(node *yaml.Node) (string, error) {
	if node.Kind != yaml.ScalarNode {
		return "", errors.New("a mapping or sequence cannot be a key")
	}
	if node.Style == 0 && strings.HasPrefix(node.Value, "\u00A0") {
		return "", errNoBreakSpace // as indentation it is valid YAML, of another shape
	}
	value, err := scalar(node)
	if err != nil {
		return "", err
	}
	switch key := value.(type) {
	case string:
		return key, nil
	case nil:
		return "", errors.New("the key is empty or null; quote it")
	case float64:
		if math.IsInf(key, 0) || math.IsNaN(key) {
			return node.Value, nil
		}
		return strconv.FormatFloat(key, 'g', -1, 32), nil
	default:
		return fmt.Sprint(key), nil
	}
}

func scalar(node *yaml.Node) (any, error) {
	tag := node.ShortTag()
	if unquoted := node.Style == 0; unquoted || tag == "!!bool" {
		switch node.Value {
		case "true", "True", "TRUE", "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
			return true, nil
		case "false", "False", "FALSE", "n", "N", "no", "No", "NO", "off", "Off", "OFF":
			return false, nil
		}
	}
	switch tag {
	case "!!null", "!!bool", "!!int", "!!float", "!!binary":
	default:
		return node.Value, nil // timestamps too
	}
	var value any
	if node.Decode(&value) != nil {
		return nil, fmt.Errorf("the value does not fit its tag %s", tag)
	}
	switch value := value.(type) {
	case int:
		return int64(value), nil
	case string:
		return string([]rune(value)), nil // as JSON does, replace bytes that are not UTF-8
	}
	return value, nil
}
