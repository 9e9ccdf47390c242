# Counts words and pairs of words, and prints the commonest.
while (<>) {
    my $last = "";
    for my $word (map { lc } /\w+/g) {
        $words{$word}++;
        $pairs{"$last $word"}++ if length $word < 5;
        $last = $word =~ s/[aeiou]+/_/gr;
    }
}
for my $seen (\%words, \%pairs) {
    my ($most) = sort { $seen->{$b} <=> $seen->{$a} or $a cmp $b } keys %$seen;
    printf "%s: %d\n", $most, $seen->{$most};
}
