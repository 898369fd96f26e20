# Helm prints all three values, through a glob with nested braces. None may be called ignored.
$BIN demo chart -f values.yaml --no-render --strict
