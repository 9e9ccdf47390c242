# Copies into the results the source and the binary of each benchmark that was picked, with a listing of
# its timed functions where there is an objdump. Results are shared, so this machine's folders are left out.
set -eu
raw=$1
shift  # the rest are objdump's options

without_folders() { sed -E 's#(^|[^[:alnum:]_.:/])/[^:]*/#\1#g' "$1"; }

without_folders build/compiler.txt >"$raw/compiler.txt"
for name in $(sed 1d "$raw/runs.tsv" | cut -f 1 | sort -u); do
    cp "benchmarks/$name.c" "$raw/$name.c"
    if [ ! -f "build/bin/$name" ]; then
        without_folders "build/log/$name" >"$raw/$name.log"
        continue
    fi
    cp "build/bin/$name" "$raw/$name.elf"
    command -v objdump >/dev/null || continue
    # Debugging data and a path for libraries name folders. The proof needs only the code and its symbols.
    only=$(objdump -p "$raw/$name.elf" | awk '/^ *R(UN)?PATH/ { print "--only-section=.text"; exit }')
    objcopy --strip-debug $only "$raw/$name.elf" 2>/dev/null || true
    timed=$(grep "^$name " functions.txt)
    objdump -d --no-show-raw-insn "$@" "$raw/$name.elf" |
        awk -v timed="$timed " '/^[0-9a-f]+ <.*>:$/ { keep = index(timed, " " substr($2, 2, length($2) - 3) " ") } keep' \
        >"$raw/$name.lst"
    [ -s "$raw/$name.lst" ] || rm "$raw/$name.lst"
done
