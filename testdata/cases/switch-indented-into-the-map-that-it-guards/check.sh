# The switch is indented into the free-form map beside it, and so keeps itself out. That must fail --strict.
$BIN demo chart -f values.yaml --strict --no-manifests; [ $? = 1 ]
