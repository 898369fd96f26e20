//! Texts before and after their moves.

use super::*;

/// Moves are written `from>to`, or `root:from>to` where the values lie deeper. They apply to the last document.
fn edit(text: &str, moves: &str) -> Edited {
    let source = source(text);
    let document = parse_all(&source).unwrap().pop().unwrap();
    let read = |spelled: &str| {
        let (root, paths) = spelled.split_once(':').unwrap_or(("", spelled));
        let (from, to) = paths.split_once('>').unwrap();
        let from = KeyPath::parse(from);
        let to = KeyPath::parse(to);
        Change::moving(&place_of(&document, &KeyPath::parse(root).join(&from)).unwrap(), &from, &to)
    };
    apply(&source, &moves.split(' ').map(read).collect::<Vec<_>>())
}

/// Checks each row as it is, with CRLF, and without its final newline.
fn check(rows: &[(&str, &str, &str)]) {
    let variants: [fn(&str) -> String; 3] =
        [str::to_owned, |text| text.replace('\n', "\r\n"), |text| text.trim_end().into()];
    let mut failures = Vec::new();
    for (before, moves, after) in rows {
        let variants = &variants[..if before.contains('|') { 2 } else { 3 }];
        for vary in variants.iter().filter(|vary| vary(before).contains('\n')) {
            let edited = edit(&vary(before), moves);
            if edited.text != vary(after) || !edited.refused.is_empty() {
                failures.push(format!("{moves} in {:?} gave {edited:?}", vary(before)));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn renames_are_in_place() {
    check(&[
        ("a: 1\n\n# why\nreplica:   2 # two\nz: 3\n", "replica>replicas", "a: 1\n\n# why\nreplicas:   2 # two\nz: 3\n"),
        ("'A': 1\n\"B\": 2\nC: 3\n", "A>a B>b C>on", "'a': 1\n\"b\": 2\n\"on\": 3\n"),
        (
            "Img: # i\n  a: 1\n\n  b: [2]\nz: 1\n",
            "Img.a>img.a Img.b[0]>img.b[0]",
            "img: # i\n  a: 1\n\n  b: [2]\nz: 1\n",
        ),
        ("Img:\n  a: 1\n  B: 2\n", "Img.a>img.a Img.B>img.b", "img:\n  a: 1\n  b: 2\n"),
        ("env:\n- nam: a\n  v: 1\n", "env[0].nam>env[0].name", "env:\n- name: a\n  v: 1\n"),
        ("l:\n  - - A: 1\n      b: 2\n", "l[0][0].A>l[0][0].a", "l:\n  - - a: 1\n      b: 2\n"),
        ("a: 1\nb: 2\n", "a>b b>c", "b: 1\nc: 2\n"),
        ("größe: 1\nß: ü # é\n", "ß>ss", "größe: 1\nss: ü # é\n"),
    ]);
}

#[test]
fn keys_nest_and_unwrap() {
    check(&[
        (
            "x:\n    k: 1\n\"a.b\": 1\na.c: 2\nz: 3\n",
            r"a\.b>a.b a\.c>a.c",
            "x:\n    k: 1\na:\n    b: 1\n    c: 2\nz: 3\n",
        ),
        ("# pin\nimage: x # old\nz: 1\n", "image>image.name", "image:\n  # pin\n  name: x # old\nz: 1\n"),
        ("a: 1\nb:\n- 2\n", "a>sub.a b[0]>sub.b[0]", "sub:\n  a: 1\n  b:\n  - 2\n"),
        (
            "k: 0\n\n# all\nw: # of it\n  a: 1\n\n  b: 2\nz: 3\n",
            "w.a>a w.b>b",
            "k: 0\n\n# all\n# of it\na: 1\n\nb: 2\nz: 3\n",
        ),
        ("a:\n  a: 1\nz: 2\n", "a.a>a", "a: 1\nz: 2\n"),
        ("s:\n  s:\n    p: 1\n  t: 2\n", "s.s.p>s.p", "s:\n  p: 1\n  t: 2\n"),
        ("l:\n  - a: 1 # c\n    b: 2\n", "l[0].a>l[0].x.a", "l:\n  - x:\n      a: 1 # c\n    b: 2\n"),
        ("l:\n- w:\n    # c\n    a: 1\n  b: 2\n", "l[0].w.a>l[0].a", "l:\n# c\n- a: 1\n  b: 2\n"),
        ("# values-why: chart=x\na: 1\n", "a>b.a", "# values-why: chart=x\nb:\n  a: 1\n"),
        ("# yaml-language-server: x\na: 1\n", "a>b.a", "# yaml-language-server: x\nb:\n  a: 1\n"),
    ]);
}

#[test]
fn keys_merge_into_what_is_there() {
    check(&[
        ("a:\n  x: 1\n\n# up\nk: 2 # side\n\nz: 3\n", "k>a.k", "a:\n  x: 1\n  # up\n  k: 2 # side\n\nz: 3\n"),
        ("# head\n\nk: 2\n\na:\n  x: 1\n", "k>a.k", "# head\n\na:\n  x: 1\n  k: 2\n"),
        ("a:\n  m:\n    x: 1\n# old\nA:\n  m:\n    k: 2\n", "A>a", "a:\n  m:\n    x: 1\n    # old\n    k: 2\n"),
        ("a: {} # none\n  # k: 0\nk: 1\n", "k>a.k", "a: # none\n  # k: 0\n  k: 1\n"),
        ("a: ~\nb:\nj: 1\nk: 2\n", "j>a.j k>b.k", "a:\n  j: 1\nb:\n  k: 2\n"),
        ("a: null # unset\nz: 0\nk: [1]\n", "k>a", "# unset\na: [1]\nz: 0\n"),
        ("p: # kept\n  j: 1\n  k: 2\na:\n  x: 0\n", "p.j>a.j p.k>k", "# kept\nk: 2\na:\n  x: 0\n  j: 1\n"),
        (
            "a:\n  x: 1\ns: |+ # h\n  t\n\n   # u\n\nz: 1\n",
            "s>a.s",
            "a:\n  x: 1\n  s: |+ # h\n    t\n\n     # u\n\nz: 1\n",
        ),
        ("a:\n  s: |2\n      t\n  k: 'u\n    v'\n", "a.s>s a.k>k", "s: |2\n    t\nk: 'u\n  v'\n"),
    ]);
}

#[test]
fn flow_maps_stay_as_they_are_where_they_can() {
    check(&[
        ("a: { x: 1, K: 2 }\n", "a.K>a.k", "a: { x: 1, k: 2 }\n"),
        ("a: { x: 1, k: 2 }\n", "a.x>x", "a: { k: 2 }\nx: 1\n"),
        ("a: {x: 1}\nk: 2\n", "k>a.b.k", "a: {x: 1, b: {k: 2}}\n"),
        ("a: {x: 1} # c\nk:\n  - 2\n", "k>a.k", "a: # c\n  x: 1\n  k:\n    - 2\n"),
        ("a: {x: 1}\nk: p,q\n", "k>a.k", "a:\n  x: 1\n  k: p,q\n"),
        ("{\"a\":{\"x\":1},\"k\":2}\n", "k>b.k", "{\"a\":{\"x\":1},\"b\":{\"k\":2}}\n"),
        (
            "{\n\t\"a\": {\n\t\t\"x\": 1\n\t},\n\t\"k\": [\n\t\t2\n\t]\n}\n",
            "k>a.b.k",
            "{\n\t\"a\": {\n\t\t\"x\": 1,\n\t\t\"b\": {\n\t\t\t\"k\": [\n\t\t\t\t2\n\t\t\t]\n\t\t}\n\t}\n}\n",
        ),
        ("a: {\n  x: 1, # one\n  # two\n  k: 2,\n}\n", "a.k>k", "a: {\n  x: 1, # one\n}\n# two\nk: 2\n"),
    ]);
}

#[test]
fn anchors_and_aliases_are_kept() {
    check(&[
        ("A: &d\n  x: 1\nb: *d\n", "A.x>a.x", "a: &d\n  x: 1\nb: *d\n"),
        ("a: &d {x: 1}\nB: *d\n", "B.x>b.x", "a: &d {x: 1}\nb: *d\n"),
        ("a: &d {x: 1}\nb:\n  <<: *d\n  K: 2\n", "b.K>b.k", "a: &d {x: 1}\nb:\n  <<: *d\n  k: 2\n"),
        ("a: &unused\n  K: 1\n", "a.K>a.k", "a: &unused\n  k: 1\n"),
    ]);
}

#[test]
fn values_are_found_deep_in_a_file() {
    check(&[
        (
            "k: 1\n---\nspec:\n  values:\n    k: 1\n",
            "spec.values:k>a.k",
            "k: 1\n---\nspec:\n  values:\n    a:\n      k: 1\n",
        ),
        ("h:\n  v: |\n    w:\n      k: 1 # c\n\n  z: 1\n", "h.v:w.k>k", "h:\n  v: |\n    k: 1 # c\n\n  z: 1\n"),
        ("v: |-\n  ---\n  k: 1\n  a:\n    x: 2\n", "v:k>a.k", "v: |-\n  ---\n  a:\n    x: 2\n    k: 1\n"),
        ("- v: |\n    K: 1\n  o:\n    K: 2\n", "[0].v:K>k [0].o:K>k", "- v: |\n    k: 1\n  o:\n    k: 2\n"),
    ]);
}

#[test]
fn unsafe_moves_are_refused_and_the_others_made() {
    let rows = [
        ("a: 1\nb: 2\n", "a>b", "already has a value"),
        ("a: 1\nb: 2\n", "a>b.a", "not a map"),
        ("a:\n  x: 1\n  k: 1\nb:\n  k: 2\n", "a>b", "already has a value"),
        ("a: 1\na: 2\n", "a>b", "overrides another"),
        ("a: &d {x: 1, k: 2}\nb: *d\n", "a.x>x", "an alias shares"),
        ("a: &d {x: 1, k: 2}\nb: *d\n", "b.x>x", "comes from an alias"),
        ("a: &d {x: 1}\nb:\n  <<: *d\n  X: 2\n", "b.X>b.x", "clash"),
        ("a: &d 1\nb: *d\nc:\n  x: 1\n", "a>c.a", "before its anchor"),
        ("l:\n- a: 1\n  b: 2\n", "l[0].a>m[0].a", "list"),
        ("v: \"a: 1\"\n", "v:a>b", "not written out"),
        ("s: |+\n  t\nk: 1\n\na:\n  x: 1\n", "k>a.k", "another value"),
    ];
    for (text, moves, reason) in rows {
        let edited = edit(&format!("OK: 1\n{text}"), &format!("OK>ok {moves}"));
        assert_eq!(edited.text, format!("ok: 1\n{text}"));
        assert!(matches!(&edited.refused[..], [(1, given)] if given.contains(reason)), "{text}: {edited:?}");
    }
}

#[test]
fn a_clash_leaves_only_its_own_leaf() {
    let edited = edit("a:\n  x: 1\nA:\n  x: 2\n  k: 3\n", "A.x>a.x A.k>a.k");
    assert_eq!((edited.text.as_str(), edited.refused.len()), ("a:\n  x: 1\n  k: 3\nA:\n  x: 2\n", 1));
}

#[test]
fn a_block_that_comes_to_end_the_file_keeps_its_newline() {
    assert_eq!(edit("a:\n  x: 1\ns: |\n  t\nk: 2", "k>a.k").text, "a:\n  x: 1\n  k: 2\ns: |\n  t\n");
}
