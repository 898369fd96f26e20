word: hello
blank: ""
zero: 0
count: 3
big: 12345678
half: 0.5
"yes": true
"no": false
lines: "one\n  two\n"
words: [b, a, b, ""]
numbers: [3, 1, 2]
none: []
hollow: {}
items: [{name: a, port: 80}, {name: b}]
map: {b: 2, a: 1, deep: {x: 1, list: [1, 2]}}
other: {a: 0, c: false, b: "", deep: {z: 9, list: [3]}}
ambiguous: ["yes", "1.10", "1:30", "null", "~", "", " x", "x ", "a: b", "a #b", "- x", "0x1F", "1e3", "2024-01-02", "=", "é", "a\tb", "*x", "it's", '"']
long: a sentence that is long enough to pass the eightieth column, where the writer folds it at a space and goes on to another line
global: {region: eu}
