# Runs each named target, and seals its results in raw/TARGET. They get that name only once they are whole.
set -u
export LC_ALL=C
newline='
'

set_aside() {
    [ -e "$1" ] || return 0
    number=1
    while [ -e "earlier/$number" ]; do number=$((number + 1)); done
    mkdir -p "earlier/$number" || return
    if [ "$1" = raw ]; then
        mv raw "earlier/$number/raw"
    else
        mkdir "earlier/$number/raw" && cp raw/pack.json "earlier/$number/raw/" && mv "$1" "earlier/$number/raw/"
    fi || return
    echo "the earlier results in $1 are now in earlier/$number" >&2
}

# Prints the checksums that the target's packed files have now.
sources() (
    set -f
    IFS=$newline
    cd "targets/$1" && cksum $(cut -d ' ' -f 3- packed.cksum)
)

run_target() {
    results="raw/$1.unfinished.$(uname -n | cksum | cut -d ' ' -f 1).$$"
    set_aside "raw/$1" && mkdir "$results" || return
    sources "$1" >"$results/pack-sources.txt"
    cmp -s "$results/pack-sources.txt" "targets/$1/packed.cksum" ||
        echo "warning: targets/$1 has changed since it was packed, so calib will refuse these results" >&2
    cp "targets/$1/pack-contents.json" "$results" || return
    "${MAKE:-make}" --no-print-directory -C "targets/$1" run RAW="../../$results" || return
    printf 'format 1\ntarget %s\nmanifest %s\ndate %s\nkernel %s\n' \
        "$1" "$(cksum <pack.json)" "$(date -u +%Y-%m-%dT%H:%M:%S+00:00)" "$(uname -r)" >"$results/pack-run.txt" || return
    sums=$(cd "$results" && cksum ./*) || return
    printf '%s\nend %s\n' "$sums" "$(printf '%s\n' "$sums" | cksum)" >"$results/pack-checksums.txt" || return
    set_aside "raw/$1" && mv "$results" "raw/$1"
}

for target; do
    [ -f "targets/$target/packed.cksum" ] || { echo "error: this pack has no target $target" >&2; exit 2; }
done
if [ -f raw/pack.json ] && ! cmp -s pack.json raw/pack.json; then set_aside raw || exit; fi
[ -f raw/pack.json ] || { mkdir -p raw && cp pack.json "raw/pack.$$" && mv "raw/pack.$$" raw/pack.json; } || exit

failed=
for target; do
    run_target "$target" || failed="$failed $target"
done
if [ -n "$failed" ]; then
    echo "error: these targets have no results:$failed" >&2
    exit 1
fi
echo "done: copy raw/ back, and conclude with: calib build SPEC --from raw"
