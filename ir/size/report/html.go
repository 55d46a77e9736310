package report

// The page: its markup, style and scripts from the folder page, and its rows as
// JSON. The scripts put text in only as text nodes, and the page's policy lets
// no other script run and nothing be fetched.

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"strings"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
)

var (
	//go:embed page/body.html
	pageBody string
	//go:embed page/style.css
	pageStyle string
	//go:embed page/*.js
	pageScripts embed.FS
)

// joinScripts makes one script of the page's. Each may use, as it loads, what
// those before it define.
func joinScripts() string {
	var script strings.Builder
	script.WriteString("\n\"use strict\";\n")
	for _, name := range []string{
		"dom", "figures", "rows", "names", "tree", "treemap", "colours", "views",
		"state", "map", "table", "details", "overview", "header", "main",
	} {
		text, _ := pageScripts.ReadFile("page/" + name + ".js") // The tests of the page need each.
		script.Write(text)
	}
	// A browser hashes a script after it has dropped the CRs of a Windows checkout.
	return strings.ReplaceAll(script.String(), "\r", "")
}

func writeHTML(w io.Writer, p page) error {
	script := joinScripts()
	hash := sha256.Sum256([]byte(script))
	policy := "default-src 'none'; style-src 'unsafe-inline'; " +
		"script-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'"
	fmt.Fprintf(w, `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="%s">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s</title>
<style>
%s</style>
%s<script id="data" type="application/json">`,
		policy, html.EscapeString(p.Title), pageStyle, pageBody)
	p.Strings = slice.Map(p.texts.Keys, ir.Printable)
	// The encoder escapes < and >, so no name can end the element.
	if err := json.NewEncoder(w).Encode(p); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w, "</script>\n<script>%s</script>\n</html>\n", script)
	return err
}
