//! The prefixes that Terragrunt has put on its own and Terraform's lines over the years.

use memchr::{memchr, memmem};

use super::{Line, Speaker};

/// Takes off `STDOUT [unit] terraform: `, which follows a time of day since Terragrunt 0.67.
pub(super) fn strip_current(line: &mut Line<'_>) -> bool {
    const LEVELS: [&[u8]; 7] = [b"STDOUT ", b"STDERR ", b"INFO   ", b"WARN   ", b"ERROR  ", b"DEBUG  ", b"TRACE  "];
    let Some((level, mut rest)) = line.text.split_at_checked(7).filter(|(level, _)| LEVELS.contains(level)) else {
        return false;
    };
    if let Some((unit, after)) = bracketed(rest) {
        (line.unit, rest) = (unit, after);
    }
    let program = memchr(b':', rest).filter(|&end| is_terraform(&rest[..end]));
    (line.text, line.speaker) = match (program, level) {
        (Some(end), _) => (after_space(&rest[end + 1..]), Speaker::Program),
        (None, b"STDOUT " | b"STDERR ") => (rest, Speaker::Program),
        (None, b"ERROR  ") => (rest, Speaker::TerragruntError),
        (None, _) => (rest, Speaker::Terragrunt),
    };
    true
}

/// Takes off `time=… level=… prefix=unit msg=`, `ERRO[0041] ` and `[terragrunt] `.
pub(super) fn strip_older(line: &mut Line<'_>) -> bool {
    (line.text, line.speaker) = match line.text {
        [b'E', b'R', b'R', b'O', b'[', _, _, _, _, b']', b' ', rest @ ..] => (rest, Speaker::TerragruntError),
        text if text.starts_with(b"[terragrunt] ") => (text, Speaker::Terragrunt),
        text if text.starts_with(b"time=") => {
            let Some(at) = memmem::find(text, b" msg=") else { return false };
            let field = |name: &[u8]| text[..at].split(|&byte| byte == b' ').find_map(|pair| pair.strip_prefix(name));
            line.unit = field(b"prefix=").unwrap_or_default();
            let speaker = match field(b"level=") {
                Some(b"stdout" | b"stderr") => Speaker::Program,
                _ if field(b"tf-path=").or(field(b"binary=")).is_some() => Speaker::Program,
                Some(b"error") => Speaker::TerragruntError,
                _ => Speaker::Terragrunt,
            };
            (&text[at + 5..], speaker)
        }
        _ => return false,
    };
    true
}

/// Splits `[live/app] text`.
pub(super) fn bracketed(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let inside = text.strip_prefix(b"[")?;
    let (name, rest) = inside.split_at(memchr(b']', inside)?);
    matches!(rest, [_] | [_, b' ', ..]).then(|| (name, after_space(&rest[1..])))
}

pub(super) fn is_terraform(program: &[u8]) -> bool {
    let name = program.rsplit(|&byte| byte == b'/' || byte == b'\\').next().unwrap_or_default();
    !program.contains(&b' ') && (name.starts_with(b"terraform") || name.starts_with(b"tofu"))
}

fn after_space(text: &[u8]) -> &[u8] {
    text.strip_prefix(b" ").unwrap_or(text)
}
