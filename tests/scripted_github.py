"""As much of GitHub as `gh pr list`, `create` and `edit` need, on loopback, beside a bare repository.

`gh` speaks plain HTTP to the host github.localhost, and this server is its proxy, so no request leaves the machine.
"""

import json
import os
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

GH = Path(__file__).parents[1] / ".gh-under-test/bin/gh"
_REPOSITORY = {
    "id": "R1",
    "name": "project",
    "owner": {"login": "owner"},
    "defaultBranchRef": {"name": "main"},
    "viewerPermission": "WRITE",
}
_NO_MORE = {"hasNextPage": False, "endCursor": ""}


class ScriptedGitHub(ThreadingHTTPServer):
    def __init__(self, bare: Path):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.bare = bare
        self.pulls = []
        """With GitHub's own field names. A test may change them, as a maintainer would."""
        subprocess.run(["git", "init", "-q", "--bare", "-b", "main", bare], check=True)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def environment(self, home):
        proxy = f"http://127.0.0.1:{self.server_port}"
        return {
            **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), proxy),
            **dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1"),
            "PATH": f"{GH.parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(home),
            "GH_HOST": "github.localhost",
            "GH_REPO": "github.localhost/owner/project",
            "GH_TOKEN": "dummy",
            "GH_NO_UPDATE_NOTIFIER": "1",
            "DO_NOT_TRACK": "1",
        }

    def git(self, *args):
        done = subprocess.run(["git", "-C", self.bare, *args], capture_output=True, text=True, check=True)
        return done.stdout.strip()

    def answer(self, query, given):
        """Raises LookupError for what GitHub would refuse, or is not scripted."""
        name = re.match(r"\s*(?:fragment.*?)?(?:query|mutation) (\w+)", query, re.DOTALL)[1]
        if name == "RepositoryInfo":
            return {"repository": _REPOSITORY}
        if name in ("PullRequestList", "PullRequestForBranch"):
            states, head = (
                given.get("state") or given.get("states"),
                given.get("headRefName") or given.get("headBranch"),
            )
            nodes = [
                pull
                for pull in reversed(self.pulls)
                if (not states or pull["state"] in states) and head in (None, pull["headRefName"])
            ]
            return {
                "repository": {
                    "pullRequests": {"totalCount": len(nodes), "nodes": nodes, "pageInfo": _NO_MORE}
                }
            }
        if name == "PullRequestByNumber":
            return {"repository": {"pullRequest": self.pulls[given["pr_number"] - 1]}}
        if name == "PullRequestProjectItems":
            return {"repository": {"pullRequest": {"projectItems": {"nodes": [], "pageInfo": _NO_MORE}}}}
        if name == "PullRequestCreate":
            pull = self._create(given["input"])
            return {"createPullRequest": {"pullRequest": {"id": pull["id"], "url": pull["url"]}}}
        if name == "PullRequestUpdate":
            change = given["input"]
            self.pulls[int(change.pop("pullRequestId")) - 1].update(change)
            return {"updatePullRequest": {"__typename": "UpdatePullRequestPayload"}}
        raise LookupError(f"{name} is not scripted: {query}")

    def _create(self, given):
        for branch in (given["headRefName"], given["baseRefName"]):
            if not self.git("branch", "--list", branch):
                raise LookupError(f"There is no branch {branch}.")
        number = len(self.pulls) + 1
        pull = {key: given[key] for key in ("title", "body", "headRefName", "baseRefName")}
        pull |= {
            "id": str(number),
            "number": number,
            "url": f"http://github.localhost/owner/project/pull/{number}",
        }
        self.pulls.append(
            pull | {"state": "OPEN", "isDraft": given.get("draft", False), "isCrossRepository": False}
        )
        return pull


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        try:
            answer = {"data": self.server.answer(request["query"], request.get("variables") or {})}
        except LookupError as error:
            answer = {"errors": [{"message": str(error)}]}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass
