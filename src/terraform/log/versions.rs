//! The versions of Terraform and its providers, from what `init` and `version` print.

/// `("terraform", "1.9.8")` or `("hashicorp/aws", "5.70.0")`.
pub(super) fn named_in(line: &str) -> Option<(&str, &str)> {
    const BEFORE_PROVIDER: [&str; 4] = ["- Installed ", "- Using previously-installed ", "- Using ", "+ provider "];
    let (name, rest) = if let Some(rest) = line.strip_prefix("Terraform v").or_else(|| line.strip_prefix("OpenTofu v"))
    {
        ("terraform", rest)
    } else if let Some(rest) = line.strip_prefix("- Downloading plugin for provider ") {
        rest.split_once('(')?.1.split_once(") ")?
    } else {
        BEFORE_PROVIDER.iter().find_map(|words| line.strip_prefix(words))?.split_once(" v")?
    };
    let name = name.trim_start_matches("registry.terraform.io/").trim_start_matches("registry.opentofu.org/");
    let version = rest.split(' ').next()?.trim_end_matches('.');
    (version.starts_with(|c: char| c.is_ascii_digit()) && !name.contains(' ')).then_some((name, version))
}
