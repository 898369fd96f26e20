//! The parts of an address that charts come from: a URL, `oci://…` or `repo/name`.

/// The address without its login, its query and a final slash, and with its host in lower case.
pub fn bare(address: &str) -> String {
    let address = address.split(['?', '#']).next().unwrap_or_default().trim_end_matches('/');
    let Some((scheme, rest)) = address.split_once("://") else { return address.to_owned() };
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let host = authority.rsplit('@').next().unwrap_or_default();
    format!("{scheme}://{host}").to_lowercase() + path
}

/// The scheme, host and port of a URL, or the `repo` of `repo/name`.
pub fn server(address: &str) -> String {
    let mut address = bare(address);
    let host = address.find("://").map_or(0, |at| at + "://".len());
    if let Some(slash) = address[host..].find('/') {
        address.truncate(host + slash);
    }
    address
}

/// Whether a URL holds a login, or a query that may be a token.
pub fn holds_login(address: &str) -> bool {
    let Some((_, rest)) = address.split_once("://") else { return false };
    rest.contains('?') || rest.split('/').next().is_some_and(|authority| authority.contains('@'))
}

#[cfg(test)]
mod tests {
    use super::{holds_login, server};

    #[test]
    fn the_server_is_the_host_that_a_client_would_call() {
        assert_eq!(server("https://Charts.example:8443/stable/"), "https://charts.example:8443");
        assert_eq!(server("https://charts.example@other.example/stable"), "https://other.example");
        assert_eq!(server("https://other.example#@charts.example"), "https://other.example");
        assert_eq!(server("oci://registry.example/web@sha256:0a"), "oci://registry.example");
        assert_eq!(server("stable/web"), "stable");
        assert!(holds_login("https://me:word@charts.example") && !holds_login("oci://registry.example/web@sha256:0a"));
    }
}
