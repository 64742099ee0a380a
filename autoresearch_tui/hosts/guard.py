"""The pre-tool hook for every agent host: `python -P -m autoresearch_tui.hosts.guard [SECONDS]`.

The call arrives as JSON on stdin. Exit 2 blocks it, and the agent reads stderr. Hosts let a call through on
any other exit, so whatever can fail, imports included, happens inside `main`'s one `try`.
SECONDS is how long the host lets it hold an edit during a pause.
"""

import sys

BLOCK = 2


def main() -> int:
    try:
        from autoresearch_tui.hosts.tool_calls import judge

        why = judge(sys.stdin.buffer.read(), *map(float, sys.argv[1:]))
    except BaseException as error:
        why = f"Its guard could not judge the call, so tell the user: {str(error) or repr(error)}"
    if why is None:
        return 0
    try:
        print(f"autoresearch-tui refused this. {why}", file=sys.stderr, flush=True)
    except OSError:
        sys.stderr = None  # Or the flush at exit fails too, and changes the exit code.
    return BLOCK


if __name__ == "__main__":
    sys.exit(main())
