#!/usr/bin/env bash
# Installs the pinned peers into .peers/ in the checkout, and the pinned pi that one of them extends.
set -euo pipefail

PI_AUTORESEARCH=1.6.0
PILOOP=0.3.1

checkout=$(cd "$(dirname "$0")/../.." && pwd)
peers=$checkout/.peers
"$checkout/scripts/install_agents.sh" pi

pins="pi-autoresearch $PI_AUTORESEARCH, piloop $PILOOP"
[[ -f $peers/pinned && $(<"$peers/pinned") == "$pins" ]] && exit
echo "Installing $pins" >&2
mkdir -p "$peers/bin"

# piloop needs Python 3.14 and git 2.40. Every tool then gets that git.
python=$(command -v python3.14 || true)
git=$(command -v git)
oldest=$(printf '%s\n' 2.40 "$(git --version | cut -d ' ' -f 3)" | sort -V | head -n 1)
if [[ $oldest != 2.40 ]] || ! "$python" -c '' 2>/dev/null; then
    python=$peers/toolchain/bin/python
    git=$peers/toolchain/bin/git
    if [[ ! -x $python || ! -x $git ]]; then
        command -v micromamba >/dev/null ||
            { echo "piloop needs python3.14 and git 2.40 or later: install them, or micromamba." >&2 && exit 1; }
        micromamba create --quiet --yes --prefix "$peers/toolchain" --override-channels --channel conda-forge \
            python=3.14 'git>=2.40' >&2
    fi
fi
ln -sfn "$git" "$peers/bin/git"

"$python" -m venv "$peers/piloop"
"$peers/piloop/bin/pip" install --quiet --disable-pip-version-check "piloop==$PILOOP" >&2
# pi supplies the extension's peer dependencies.
npm install --prefix "$peers/pi-autoresearch" --legacy-peer-deps --ignore-scripts --no-package-lock --no-audit \
    --no-fund --loglevel error "pi-autoresearch@$PI_AUTORESEARCH" >&2
echo "$pins" >"$peers/pinned"
