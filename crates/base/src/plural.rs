//! Numbers and lists of names, as a sentence has them.

/// Such as `1 value` or `2 values`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Such as `a, b, c and 12 more`.
pub fn listed(names: &[String]) -> String {
    listed_up_to(5, names)
}

/// Names `most` of them, or all if that would leave out only one.
pub fn listed_up_to(most: usize, names: &[String]) -> String {
    match names.split_at_checked(most) {
        Some((first, rest)) if rest.len() > 1 => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
