# Prints the name in ./run's usage that is nearest to `typed`, if one is near. ./run may have nothing compiled yet.
# Nearness is the Dice coefficient of the two names' pairs of letters.
/^  / {
  shared = 0
  rest = " " $1 " "
  for (i = 0; i <= length(typed); i++) shared += index(rest, substr(" " typed " ", i + 1, 2)) > 0
  score = 2 * shared / (length(typed) + length($1) + 2)
  if (score > best) { best = score; nearest = $1 }
}
END { if (best >= 0.4) print nearest }
