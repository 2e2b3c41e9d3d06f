"""Makes the search of the built manual work from a disk, and find options such as --max-fpr."""

import json
from pathlib import Path

# A browser starts no worker from a file:// address, but does from a blob.
# The search reads a leading dash as "without this word" and splits at any other. So a query loses the first kind,
# and the second becomes a wildcard, with which max-fpr also finds max_fpr.
SCRIPT = r"""
window.Worker = class extends Worker {
  constructor() {
    super(URL.createObjectURL(new Blob([SOURCE], { type: "text/javascript" })));
  }
  postMessage(message) {
    const { data } = message;
    const whole = (query) => query.replace(/(^|\s)-+/g, "$1").replaceAll("-", "*");
    super.postMessage(typeof data === "string" ? { ...message, data: whole(data) } : message);
  }
};
"""


def on_post_build(config):
    site = Path(config.site_dir)
    (worker,) = site.glob("assets/javascripts/workers/search.*.min.js")
    (script,) = config.extra["polyfills"]
    (site / script).write_text(SCRIPT.replace("SOURCE", json.dumps(worker.read_text("utf-8"))), "utf-8")
