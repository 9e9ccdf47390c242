# Copies into the results the source and the binary of each benchmark that was picked, with a listing of
# its timed functions where there is an objdump.
set -eu
raw=$1

cp build/compiler.txt "$raw/compiler.txt"
for name in $(sed 1d "$raw/runs.tsv" | cut -f 1 | sort -u); do
    cp "benchmarks/$name.c" "$raw/$name.c"
    if [ ! -f "build/bin/$name" ]; then
        cp "build/log/$name" "$raw/$name.log"
        continue
    fi
    cp "build/bin/$name" "$raw/$name.elf"
    command -v objdump >/dev/null || continue
    timed=$(grep "^$name " functions.txt)
    objdump -d --no-show-raw-insn $(grep -q x86_64 build/compiler.txt && echo -M intel) "$raw/$name.elf" |
        awk -v timed="$timed " '/^[0-9a-f]+ <.*>:$/ { keep = index(timed, " " substr($2, 2, length($2) - 3) " ") } keep' \
        >"$raw/$name.lst"
    [ -s "$raw/$name.lst" ] || rm "$raw/$name.lst"
done
