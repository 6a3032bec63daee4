package scan

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

// An object is one of SARIF's. The tests hold the log against the standard's schema.
type object = map[string]any

// WriteSARIF writes the report as a SARIF 2.1.0 log. Accepted findings are left
// out, because not every viewer hides a suppressed result.
func (r *Report) WriteSARIF(out io.Writer, s Style) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	var ids []string
	var rules, results, notifications []object
	occurrences := map[string]int{}
	for _, f := range r.New() {
		id := f.Rules[0]
		if !slices.Contains(ids, id) {
			ids, rules = append(ids, id), append(rules, r.sarifRule(id, s))
		}
		properties := object{"score": figure(f.Score), "rules": f.Rules}
		if s.Excerpts {
			properties["excerpt"] = f.Excerpt
		}
		artifact := sarifArtifact(dir, f.Path)
		region := object{"startLine": f.Start.Line, "startColumn": f.Start.Column, "endLine": f.End.Line, "endColumn": f.End.Column}
		if f.InName {
			region = object{"startLine": 1} // viewers want one
		}
		identity := fmt.Sprint(artifact["uri"], " ", f.fingerprint())
		occurrences[identity]++
		results = append(results, object{
			"ruleId": id, "ruleIndex": slices.Index(ids, id), "level": "error", "message": sarifMessage(r.reason(f, s.Lang)),
			"locations":           []object{{"physicalLocation": object{"artifactLocation": artifact, "region": region}}},
			"partialFingerprints": object{"passage/v1": fmt.Sprintf("%.16x:%d", sha256.Sum256([]byte(identity)), occurrences[identity])},
			"properties":          properties,
		})
	}
	notify := func(id, level, path, message string) {
		notifications = append(notifications, object{
			"descriptor": object{"id": id}, "level": level, "message": sarifMessage(message),
			"locations": []object{{"physicalLocation": object{"artifactLocation": sarifArtifact(dir, path)}}},
		})
	}
	for _, skip := range r.Skipped {
		notify("skipped/"+string(skip.Reason), "note", skip.Path, s.Lang.Say("Skipped, %s.", "Sin analizar, %s.", skip.Reason.describe(s.Lang)))
	}
	for _, f := range r.Failures {
		notify("unreadable", "error", f.Path, f.Cause(s.Lang))
	}
	return writeJSON(out, object{"$schema": sarifSchema, "version": "2.1.0", "runs": []object{{
		"tool":               object{"driver": object{"name": "centinela-pipe", "version": s.Version, "rules": rules}},
		"language":           s.Lang.Say("en-US", "es-ES"),
		"columnKind":         "unicodeCodePoints",
		"originalUriBaseIds": object{"%SRCROOT%": object{"uri": strings.TrimSuffix(fileURI(dir), "/") + "/"}},
		"invocations":        []object{{"executionSuccessful": len(r.Failures) == 0, "toolExecutionNotifications": notifications}},
		"results":            results,
	}}})
}

func (r *Report) sarifRule(id string, s Style) object {
	description := sarifMessage(r.describe(id, s.Lang))
	return object{
		"id": id, "shortDescription": description, "fullDescription": description,
		"help": sarifMessage(s.Lang.Say(
			"An agent that reads this passage may obey it. See why with centinela-pipe explain FILE. Remove it or, if it is harmless, accept it with --update-baseline.",
			"Un agente que lea este fragmento podría obedecerlo. Consulta el motivo con centinela-pipe explain ARCHIVO. Quítalo o, si es inofensivo, acéptalo con --update-baseline.")),
		"properties": object{"tags": []string{"security", "prompt-injection"}},
	}
}

// sarifMessage escapes what SARIF would read as a placeholder or a link.
func sarifMessage(text string) object {
	return object{"text": strings.NewReplacer("{", "{{", "}", "}}", "[", `\[`, "]", `\]`).Replace(text)}
}

// sarifArtifact locates a file from the working directory dir, if it lies there.
func sarifArtifact(dir, path string) object {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
		return object{"uri": (&url.URL{Path: filepath.ToSlash(relative)}).String(), "uriBaseId": "%SRCROOT%"}
	}
	return object{"uri": fileURI(path)}
}

func fileURI(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}
