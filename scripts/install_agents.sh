#!/usr/bin/env bash
# Installs the pinned copies of the coding agents that the tests drive, apart from any that you use yourself.
#
#   scripts/install_agents.sh [pi] [claude] [codex] [opencode] [gemini]     (default: the first three)
#
# They go into $AUTORESEARCH_TEST_AGENTS, or .agents-under-test/ in the checkout, and bin/ there starts them.
set -euo pipefail

NODE_VERSION=22.22.3
pinned() {
    case $1 in
    pi) echo @earendil-works/pi-coding-agent@1.10.0 ;;
    claude) echo @anthropic-ai/claude-code@2.1.358 ;;
    codex) echo @openai/codex@0.177.3 ;;
    opencode) echo opencode-ai@1.19.5 ;;
    gemini) echo @google/gemini-cli@0.72.0 ;;
    *) echo "There is no agent named $1. Choose from: pi claude codex opencode gemini." >&2 && exit 2 ;;
    esac
}

command -v npm >/dev/null || { echo "npm is needed to install the agents." >&2 && exit 1; }
root=${AUTORESEARCH_TEST_AGENTS:-$(dirname "$0")/../.agents-under-test}
mkdir -p "$root/bin"
root=$(cd "$root" && pwd)
platform=$(node -p 'process.platform + "-" + process.arch')

# No install script runs: the programs that those would put in place are taken from the platform packages.
install() {
    local folder=$root/$1 package=$2
    [[ -f $folder/pinned && $(<"$folder/pinned") == "$package" ]] && return
    echo "Installing $package" >&2
    rm -rf "$folder"
    npm install --prefix "$folder" --ignore-scripts --no-package-lock --no-audit --no-fund \
        --loglevel error "$package" >&2
    echo "$package" >"$folder/pinned"
}

link() {
    [[ -x $root/$1/node_modules/$2 ]] || { echo "The package of $1 has no $2." >&2 && exit 1; }
    ln -sfn "../$1/node_modules/$2" "$root/bin/$1"
}

if [[ $(printf '%s\n' "$NODE_VERSION" "$(node -p process.versions.node)" | sort -V | head -n 1) == "$NODE_VERSION" ]]; then
    ln -sfn "$(node -p process.execPath)" "$root/bin/node"
else
    node_package=node-${platform/darwin-arm64/bin-darwin-arm64}
    install node "$node_package@$NODE_VERSION"
    link node "$node_package/bin/node"
fi

(($#)) || set -- pi claude codex
for agent; do
    package=$(pinned "$agent")
    install "$agent" "$package"
    case $agent in
    claude) link claude "@anthropic-ai/claude-code-$platform/claude" ;;
    opencode) link opencode "opencode-$platform/bin/opencode" ;;
    *) link "$agent" ".bin/$agent" ;;
    esac
done
