# shellcheck shell=bash
# What the sweep's benchmarks share. Each runs in a scratch folder, with a cache of its own, and
# exits 1 if it misses a target. ALIGNSWEEP names the program; by default, the one built here.
set -euo pipefail
export LC_ALL=C

bench=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
alignsweep=$(realpath "$(command -v "${ALIGNSWEEP:-$bench/../alignsweep}")")
PATH=$PATH:${XDG_DATA_HOME:-$HOME/.local/share}/alignsweep/cuda/bin
scratch=$(mktemp -d)
missed=0
finish() {
    rm -rf "$scratch"
    exit $(($1 ? $1 : missed))
}
trap 'finish $?' EXIT
cd "$scratch"
export XDG_CACHE_HOME=$scratch/cache

# Prints the seconds that a command takes. Its own output goes to the files `stdout` and `stderr`.
seconds() {
    local start=$EPOCHREALTIME
    "$@" >stdout 2>stderr || { cat stderr >&2 && return 1; }
    calculate "$EPOCHREALTIME - $start"
}

cold_seconds() {
    rm -rf "$XDG_CACHE_HOME"
    seconds "$@"
}

# The median of three: median_of seconds COMMAND...
median_of() {
    for _ in 1 2 3; do "$@"; done | sort -g | sed -n 2p
}

# The largest sum of resident memory, in MB, over a command and all its children.
peak_megabytes() {
    local peak=0 now
    setsid "$@" >stdout 2>stderr &
    while kill -0 $! 2>/dev/null; do
        now=$({ ps -o rss= --sid $! || true; } | awk '{ sum += $1 } END { print int(sum / 1000) }')
        peak=$((now > peak ? now : peak))
        sleep 0.02
    done
    wait $!
    echo "$peak"
}

calculate() {
    awk "BEGIN { printf \"%.4g\n\", $1 }"
}

# target LABEL VALUE CONDITION, such as: target 'warm, s' 0.1 '< 0.3'
target() {
    local verdict=met
    awk "BEGIN { exit !($2 $3) }" || verdict=MISSED missed=1
    printf '%-58s %9s   %s: %s\n' "$1" "$2" "$3" "$verdict"
}

figure() {
    printf '%-58s %9s\n' "$1" "$2"
}

# Prints the named columns of a run's CSV, tab-separated: columns RESULTS NAME...
# The built-in studies' rows hold no commas unless a variant failed.
columns() {
    "$alignsweep" report "$1" --format csv | awk -F, -v OFS='\t' -v wanted="${*:2}" '
        NR == 1 { count = split(wanted, names, " "); for (i = 1; i <= NF; i++) place[$i] = i; next }
        { for (i = 1; i <= count; i++) printf "%s%s", $place[names[i]], i < count ? OFS : ORS }'
}
