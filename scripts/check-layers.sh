#!/bin/sh
# Folders depend one way: a file may include its own folder, and those on earlier rows.
# Folders that share a row may not include each other. A folder covers its subfolders.
set -eu
cd "$(dirname "$0")/.."

LAYERS='
common/base
common/media common/settings
common/hosts
common/scan common/store
common/s3
common/message
common/engine
hook/shared
hook/plugin
hook/claude hook/codex hook/gemini hook/copilot
hook/hook.h
hook/hook.c hook/main.c lib
cli/shared
cli/net cli/imaging cli/rpc
cli/s3 cli/vision cli/scrub cli/web cli/install cli/manual
cli/doctor cli/mcp
cli/proxy
cli/commands
cli/main.c
'
export LAYERS

find common hook cli lib -name '*.[ch]' -exec awk '
    function folder_of(path,    folder) {
        for (folder in row)
            if (path == folder || index(path, folder "/") == 1)
                return folder
    }
    function complain(message) {
        print FILENAME ":" FNR ": " message
        status = 1
    }
    BEGIN {
        rows = split(ENVIRON["LAYERS"], lines, "\n")
        for (i = 1; i <= rows; i++)
            for (j = split(lines[i], folders, " "); j > 0; j--)
                row[folders[j]] = i
    }
    FNR == 1 && !(own = folder_of(FILENAME)) {
        complain("this file is in no folder that scripts/check-layers.sh lists")
    }
    /^#include ".*\// && own {
        split($0, parts, "\"")
        used = folder_of(parts[2])
        if (used != own && row[used] >= row[own] || own ~ /^(lib|cli\/[^c])/ && used ~ /^hook/)
            complain(own " may not include " used)
    }
    END { exit status }
' {} +
