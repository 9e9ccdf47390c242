# Sums the fields of each line by word and by first letters.
{
    for (i = 1; i <= NF; i++) {
        seen[$i]++
        weight[substr($i, 1, 2)] += length($i) * sqrt(i)
    }
    if ($0 ~ /e[a-z]t +[sh]/) print NR, toupper($1), $NF
}
END { for (start in weight) printf "%s %.2f\n", start, weight[start] }
