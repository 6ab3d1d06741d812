#!/usr/bin/env bash
# Removes what ./install recorded. It is installed beside that record, and needs no checkout.
set -euo pipefail

record=$(dirname "$0")/installed
[[ -f $record ]] || { echo "cruller: $record is missing; run ./install --uninstall PREFIX" >&2; exit 1; }
mapfile -t paths <"$record"
for ((index = ${#paths[@]} - 1; index >= 0; index--)); do
    path=${paths[index]}
    if [[ -d $path ]]; then
        # Other software may have moved in since.
        rmdir --ignore-fail-on-non-empty -- "$path"
    else
        rm -f -- "$path"
    fi
done
echo "cruller: uninstalled" >&2
