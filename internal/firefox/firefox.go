// Package firefox sets up a headless Firefox for the benchmarks and for the tests of the size page.
package firefox

import (
	"os"
	"path/filepath"
)

// Program is the browser's name on the path.
const Program = "firefox-esr"

// settings keep it off the network, its start short, and its pages alike from run to run.
const settings = `user_pref("network.dns.disabled", true);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("browser.shell.checkDefaultBrowser", false);
user_pref("browser.newtabpage.enabled", false);
user_pref("dom.ipc.processPrelaunch.enabled", false);
user_pref("dom.max_script_run_time", 0);
user_pref("general.smoothScroll", false);
user_pref("layout.css.prefers-color-scheme.content-override", 1); // light
`

// Prepare makes an empty folder into a profile, and returns the arguments that open an address with it.
func Prepare(profile, address string) (args []string, _ error) {
	err := os.WriteFile(filepath.Join(profile, "user.js"), []byte(settings), 0o644)
	return []string{"--headless", "--no-remote", "--profile", profile, address}, err
}
