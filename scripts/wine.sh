#!/usr/bin/env bash
# Runs pytest with Windows's Python under Wine, passing its arguments on. All that it fetches goes into build/wine.
set -euo pipefail
cd "$(dirname "$0")/.."
for program in wine micromamba x86_64-w64-mingw32-gcc; do
  if ! command -v $program >/dev/null; then
    echo "$program is missing. Install micromamba, and Debian's wine, wine64 and gcc-mingw-w64-x86-64." >&2
    exit 1
  fi
done

home=$PWD/build/wine
export WINEPREFIX=$home/prefix WINEDEBUG=-all KMP_AFFINITY=disabled
# Use Microsoft's C and C++ runtime. With Wine's, an exception inside torch damages the heap.
export WINEDLLOVERRIDES="ucrtbase,vcruntime140,vcruntime140_1,msvcp140=n,b;winedbg.exe=d;mscoree,mshtml="
wanted=$(cat pyproject.toml scripts/wine.sh | cksum)
if [ "$(cat "$home/installed" 2>/dev/null)" != "$wanted" ]; then
  rm -rf "$home" && mkdir -p "$home"
  micromamba create --quiet --yes --prefix "$home/python" --channel conda-forge --platform win-64 python=3.14
  python3 -m venv "$home/tools" && "$home/tools/bin/pip" install --quiet uv
  # uv, unlike pip, also picks the dependencies that are for Windows alone. Ray's tests are not run there.
  "$home/tools/bin/uv" pip install --quiet --python "$home/tools" --python-platform windows --python-version 3.14 \
    --only-binary :all: --target "$home/python/Lib/site-packages" --constraint constraints.txt \
    --requirement pyproject.toml --extra gym --extra onnx --extra pettingzoo --extra tensorboard \
    ipykernel nbclient open-spiel pytest stable-baselines3
  echo "Z:${PWD//\//\\}" >"$home/python/Lib/site-packages/dinobot.pth"
  wine winecfg -v win10
  # Rust extensions load this library for its one function, and Wine 8 lacks it.
  x86_64-w64-mingw32-gcc -shared -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" -x c - -ladvapi32 <<'C'
unsigned char __stdcall SystemFunction036(void *, unsigned long);  /* RtlGenRandom */
__declspec(dllexport) int ProcessPrng(void *data, unsigned long long size) { return SystemFunction036(data, size); }
C
  echo "$wanted" >"$home/installed"
fi
export WINEPATH="Z:${home//\//\\}\\python\\Library\\bin"
wine "$home/python/python.exe" -m pytest "$@" </dev/null 2>&1 | cat  # Wine's Python needs pipes, not a terminal or a file
