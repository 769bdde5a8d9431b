#!/usr/bin/env bash
# Installs what is missing for `make play`, `make test` or `make lint`: Debian packages, then .venv.
set -euo pipefail
cd "$(dirname "$0")/.."
job=${1:-play}

has() { command -v "$1" >/dev/null; }
missing=()
python3 -c 'import ensurepip' 2>/dev/null || missing+=(python3 python3-venv)
if [ "$job" != lint ] && [ "$(uname)" = Linux ]; then
  if [ "$job" = test ] || ! { has google-chrome || has google-chrome-stable; }; then
    has chromium || has chromium-browser || missing+=(chromium)
    has chromedriver || missing+=(chromium-driver)
  fi
  if [ "$job" = test ] || [ -z "${DISPLAY:-}${WAYLAND_DISPLAY:-}" ]; then
    has Xvfb || missing+=(xvfb)
  fi
  if [ "$job" = test ]; then
    for program in git openbox xdotool; do has $program || missing+=($program); done
    if has dpkg && ! dpkg -s chromium-l10n >/dev/null 2>&1; then missing+=(chromium-l10n); fi
  fi
fi

if [ ${#missing[@]} -gt 0 ]; then
  if ! has apt-get; then
    echo "Missing: ${missing[*]}. Install them with your system's package manager, then run make again." >&2
    exit 1
  fi
  as_root=()
  if [ "$(id -u)" != 0 ]; then
    read -r -p "Install ${missing[*]} with sudo apt-get? [y/N] " answer || answer=
    if [[ $answer != [yY]* ]]; then
      echo "Nothing was installed. As root, run: apt-get install ${missing[*]}" >&2
      exit 1
    fi
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}"
fi

if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
  echo "dinobot needs Python 3.11 or newer as python3, and this is $(python3 -V)." >&2
  exit 1
fi

package='.[dev]' stamp=.venv/installed-dev
if [ "$job" = play ]; then package=. stamp=.venv/installed; fi
wanted=$({ pwd; cat pyproject.toml constraints.txt; } | cksum)
if [ "$(cat $stamp 2>/dev/null)" != "$wanted" ]; then
  echo "Setting up .venv. This takes a few minutes, once."
  python3 -m venv .venv
  pip=(.venv/bin/python -m pip install --quiet --disable-pip-version-check)
  # The usual Linux build of torch brings gigabytes of CUDA. If no CPU build is to be had, that one comes below.
  cpu_torch="$(grep '^torch==' constraints.txt)+cpu"
  if [ "$(uname)" = Linux ] && ! .venv/bin/python -c 'import torch' 2>/dev/null; then
    "${pip[@]}" --no-deps "$cpu_torch" 2>/dev/null ||
      "${pip[@]}" --no-deps --retries 1 --index-url https://download.pytorch.org/whl/cpu "$cpu_torch" || true
  fi
  "${pip[@]}" --constraint constraints.txt --editable "$package"
  echo "$wanted" | tee $stamp >.venv/installed
fi
