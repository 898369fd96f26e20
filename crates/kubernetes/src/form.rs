//! The forms that the server demands of names, labels, ports and the like, and that its schemas do not state.

use std::net::IpAddr;

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};

use values_why_base::yaml::Node;

use crate::quantity;
use crate::schema::number;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    /// One word of a host name.
    DnsLabel,
    DnsName,
    CronJobName,
    /// An Ingress's host, which may start with `*.`.
    Host,
    LabelKey,
    AnnotationKey,
    LabelValue,
    /// A key of a ConfigMap or a Secret.
    DataKey,
    Base64,
    Quantity,
    PortName,
    /// A number, or the name of a container's port.
    PortOrName,
    CountOrPercent,
    Ip,
    ClusterIp,
    Cidr,
    AbsolutePath,
    RelativePath,
    Schedule,
    FileMode,
    Between(i64, i64),
}

pub(super) const PORT: Form = Form::Between(1, 65535);
/// Zero leaves such a port unset.
pub(super) const OPTIONAL_PORT: Form = Form::Between(0, 65535);
pub(super) const NOT_NEGATIVE: Form = Form::Between(0, i32::MAX as i64);
pub(super) const POSITIVE: Form = Form::Between(1, i32::MAX as i64);

const LONGEST_LABEL: usize = 63;
const LONGEST_NAME: usize = 253;
/// A Job's name is the CronJob's with 11 more characters, and must fit in a label.
const LONGEST_CRON_JOB_NAME: usize = 52;
const LONGEST_PORT_NAME: usize = 15;

impl Form {
    pub(crate) fn takes(self, node: &Node) -> bool {
        let Some(number) = number(node) else { return node.as_str().is_none_or(|text| self.takes_text(text)) };
        match self {
            Self::Between(least, most) => (least as f64..=most as f64).contains(&number),
            Self::FileMode => Self::Between(0, 0o777).takes(node),
            Self::PortOrName => OPTIONAL_PORT.takes(node),
            Self::CountOrPercent => NOT_NEGATIVE.takes(node),
            _ => true,
        }
    }

    pub(crate) fn takes_text(self, text: &str) -> bool {
        match self {
            Self::DnsLabel => is_dns_word(text) && text.len() <= LONGEST_LABEL,
            Self::DnsName => is_dns_name(text),
            Self::CronJobName => is_dns_name(text) && text.len() <= LONGEST_CRON_JOB_NAME,
            Self::Host => is_dns_name(text.strip_prefix("*.").unwrap_or(text)),
            Self::LabelKey => match text.split_once('/') {
                Some((prefix, name)) => is_dns_name(prefix) && is_label_word(name),
                None => is_label_word(text),
            },
            Self::AnnotationKey => Self::LabelKey.takes_text(&text.to_ascii_lowercase()),
            Self::LabelValue => text.is_empty() || is_label_word(text),
            Self::DataKey => !text.is_empty() && text.len() <= LONGEST_NAME && text.bytes().all(is_label_byte),
            Self::Base64 => is_base64(text),
            Self::Quantity => quantity::parse(text).is_some(),
            Self::PortName | Self::PortOrName => is_port_name(text),
            Self::CountOrPercent => text.strip_suffix('%').is_some_and(|digits| digits.parse::<u32>().is_ok()),
            Self::Ip => is_ip(text),
            Self::ClusterIp => text == "None" || is_ip(text),
            Self::Cidr => text.trim().split_once('/').is_some_and(|(ip, bits)| is_ip(ip) && bits.parse::<u8>().is_ok()),
            Self::AbsolutePath => text.starts_with('/'),
            Self::RelativePath => !text.starts_with('/') && text.split('/').all(|step| step != ".."),
            Self::Schedule => text.starts_with('@') || text.contains("TZ=") || text.split_whitespace().count() == 5,
            Self::FileMode | Self::Between(..) => true,
        }
    }

    /// What a value must be, to follow "must be".
    pub(crate) fn demand(self) -> String {
        let text = match self {
            Self::DnsLabel => "at most 63 lower-case letters, digits and inner hyphens",
            Self::DnsName => "a name of lower-case letters, digits, and inner hyphens and dots",
            Self::CronJobName => "at most 52 lower-case letters, digits, and inner hyphens and dots",
            Self::Host => "a host name in lower case, with no scheme, port or path",
            Self::LabelKey | Self::AnnotationKey => {
                "at most 63 letters, digits and inner `-`, `_` or `.`, after an optional `domain/`"
            }
            Self::LabelValue => "at most 63 letters, digits and inner `-`, `_` or `.`",
            Self::DataKey => "made of letters, digits, `-`, `_` and `.`",
            Self::Base64 => "in base64",
            Self::Quantity => "a quantity",
            Self::PortName => "at most 15 lower-case letters, digits and inner hyphens, with a letter among them",
            Self::PortOrName => {
                "a port's number, or a port's name of at most 15 lower-case letters, digits and hyphens"
            }
            Self::CountOrPercent => "a whole number, or a percentage such as 25%",
            Self::Ip => "an IP address",
            Self::ClusterIp => "an IP address, or None",
            Self::Cidr => "a range of addresses, such as 10.0.0.0/8",
            Self::AbsolutePath => "a path that starts with /",
            Self::RelativePath => "a path that does not start with / and has no `..`",
            Self::Schedule => "a schedule of five fields, such as `0 3 * * *`",
            Self::FileMode => "a file mode from 0 to 0777, which is 511 in decimal",
            Self::Between(least, most) if most == i64::from(i32::MAX) => return format!("from {least} to 2^31 - 1"),
            Self::Between(least, most) => return format!("from {least} to {most}"),
        };
        text.to_owned()
    }

    /// Whether `node` is a number in quotes, such as `"80"`, where this form would take the bare number.
    pub(crate) fn is_quoted_number(self, node: &Node) -> bool {
        matches!(self, Self::PortOrName | Self::CountOrPercent)
            && node.as_str().is_some_and(|text| text.parse::<u32>().is_ok())
    }

    /// The fix for a common mistake in this form.
    pub(crate) fn advice(self, node: &Node) -> Option<&'static str> {
        let text = node.as_str().unwrap_or_default();
        match self {
            Self::FileMode => Some("write the mode with a zero in front, such as 0644"),
            Self::Host if text.contains("://") => Some("leave out the scheme"),
            Self::Cidr if is_ip(text) => Some("add /32 for a single address"),
            Self::Base64 => Some("encode it, as `base64` does"),
            _ if self.takes_text(&text.to_ascii_lowercase()) && !text.is_empty() => Some("write it in lower case"),
            _ => None,
        }
    }
}

fn is_dns_word(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    !text.is_empty() && text.bytes().all(is_allowed) && !text.starts_with('-') && !text.ends_with('-')
}

fn is_dns_name(text: &str) -> bool {
    text.len() <= LONGEST_NAME && text.split('.').all(is_dns_word)
}

fn is_label_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.')
}

fn is_label_word(text: &str) -> bool {
    let is_edge = |c: char| c.is_ascii_alphanumeric();
    text.len() <= LONGEST_LABEL
        && text.bytes().all(is_label_byte)
        && text.starts_with(is_edge)
        && text.ends_with(is_edge)
}

fn is_port_name(text: &str) -> bool {
    text.len() <= LONGEST_PORT_NAME
        && is_dns_word(text)
        && !text.contains("--")
        && text.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// Kubernetes also takes zeros in front of the numbers.
fn is_ip(text: &str) -> bool {
    text.parse::<IpAddr>().is_ok() || text.split('.').map(|part| part.parse::<u8>().is_ok()).eq([true; 4])
}

/// As Go reads it: line ends are skipped, and the last character's spare bits are not checked.
fn is_base64(text: &str) -> bool {
    const GO: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
    );
    GO.decode(text.replace(['\r', '\n'], "")).is_ok()
}
